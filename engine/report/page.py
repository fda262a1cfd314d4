"""An edition as one self-contained web page, built from its spec."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from engine.editions.edition import Edition
from engine.errors import count
from engine.report.charts import clock_face, clock_path
from engine.report.item_views import ItemViewer
from engine.report.terminal import number, printable
from engine.report.wording import rated_by
from engine.scoring.labels import FORMATTERS, band_label

_ASSETS = Path(__file__).parent / "assets"
_PAGE_SIZE = 100
"""This many items stand in the page as it loads. The rest wait as text until they are asked for."""


def page_pieces(edition: Edition) -> Iterator[str]:
    """The page, a piece at a time, so that a large one is never in memory whole."""
    rubric, environment = edition.methodology.spec, _environment(edition)
    parts: Any = environment.get_template("item.html.j2").module
    viewer = ItemViewer(edition.methodology, parts)
    views = [viewer.view(entry, position) for position, entry in enumerate(edition.entries)]
    views.sort(key=lambda view: (view.score is None, -(view.score or 0)))
    index = [{"position": view.position, "score": view.score, "title": view.title, "tags": view.tags} for view in views]
    script = (_ASSETS / "page.js").read_text("utf-8")
    pieces = environment.get_template("page.html.j2").generate(
        edition=edition,
        about=rubric.about,
        profile=edition.stamp.methodology_profile,
        reading=edition.clock_reading,
        face=clock_face(edition),
        path=clock_path(edition),
        tags=Counter(tag for view in views for tag in view.tags),
        raters=Counter(rated_by(entry.outcome) for entry, _ in edition.scored),
        scores=[view.score for view in views if view.score is not None],
        averages=_averages(edition),
        parts=parts,
        shown=views[:_PAGE_SIZE],
        waiting=views[_PAGE_SIZE:],
        data={"pageSize": _PAGE_SIZE, "items": index},
        style=(_ASSETS / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return map(printable, pieces)


def _environment(edition: Edition) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "band": band_label, **FORMATTERS}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    environment.globals |= {"rubric": edition.methodology.spec, "scoring": edition.methodology.scoring, "count": count}
    return environment


def _averages(edition: Edition) -> dict[str, float]:
    answers = [entry.outcome.answers for entry, _ in edition.scored]
    return {key: sum(each[key] for each in answers) / len(answers) for key in (answers[0] if answers else [])}
