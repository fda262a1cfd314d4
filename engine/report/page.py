"""An edition as one self-contained web page, built from its spec."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from msgspec import Struct

from engine.domain.criteria import answer_text
from engine.editions.edition import Edition
from engine.errors import count
from engine.report.change_wording import Grid, cause_grid, edition_grid, item_grid, movement, rules_note
from engine.report.charts import clock_face, clock_path
from engine.report.item_views import ItemViewer
from engine.report.tallies import Tally, averages, level_tallies, outcome_tallies
from engine.report.terminal import number, printable
from engine.report.wording import answer_name, band_heading, other_doubts, rated_by, value_label
from engine.scoring.derived import Bands
from engine.scoring.labels import FORMATTERS, band_label

_ASSETS = Path(__file__).parent / "assets"
_PAGE_SIZE = 100
"""This many items stand in the page as it loads. The rest wait as text until they are asked for."""


class _News(Struct, frozen=True):
    lede: str
    causes: Grid
    items: Grid
    total: int
    editions: Grid


def page_pieces(edition: Edition) -> Iterator[str]:
    """The page, a piece at a time, so that a large one is never in memory whole."""
    rubric, environment = edition.methodology.spec, _environment(edition)
    scoring = edition.methodology.scoring
    parts: Any = environment.get_template("item.html.j2").module
    viewer = ItemViewer(edition, parts)
    views = [viewer.view(entry, position) for position, entry in enumerate(edition.entries)]
    views.sort(key=lambda view: (view.height is None, -(view.height or 0)))
    index = [
        {"position": view.position, "score": view.height, "title": view.title, "tags": view.tags} for view in views
    ]
    script = (_ASSETS / "page.js").read_text("utf-8")
    pieces = environment.get_template("page.html.j2").generate(
        edition=edition,
        about=rubric.about,
        profile=edition.shown_profile,
        reading=edition.clock_reading,
        news=_news(edition),
        face=clock_face(edition),
        path=clock_path(edition),
        tags=Counter(tag for view in views for tag in view.tags),
        raters=Counter(rated_by(entry.outcome) for entry, _ in edition.scored),
        scores=[view.score for view in views if view.score is not None],
        averages=(means := averages(edition)),
        tallies=_tallies(edition, has_averages=bool(means)),
        band_sets={name: each for name, each in scoring.derived.items() if isinstance(each, Bands)},
        parts=parts,
        shown=views[:_PAGE_SIZE],
        waiting=views[_PAGE_SIZE:],
        data={"pageSize": _PAGE_SIZE, "items": index},
        style=(_ASSETS / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return map(printable, pieces)


def _news(edition: Edition) -> _News | None:
    rubric, history = edition.methodology.spec, edition.history
    if (changes := history.changes) is None:
        return None
    return _News(
        lede=f"{movement(changes, rubric)} {rules_note(changes)}",
        causes=cause_grid(changes, rubric),
        items=item_grid(changes, changes.items[:_PAGE_SIZE], rubric),
        total=len(changes.items),
        editions=edition_grid([*history.editions, changes.after], rubric),
    )


def _tallies(edition: Edition, *, has_averages: bool) -> list[Tally]:
    """The leading outcome has a chart of its own."""
    leading = edition.methodology.scoring.names.band
    outcomes = [tally for name, tally in outcome_tallies(edition).items() if name != leading]
    return outcomes if has_averages else [*outcomes, *level_tallies(edition)]


def _environment(edition: Edition) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "band": band_label,
        "answer": answer_text,
        "label": value_label,
        **FORMATTERS,
    }
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    scoring = edition.methodology.scoring
    environment.globals |= {
        "rubric": edition.methodology.spec,
        "scoring": scoring,
        "band_heading": band_heading(scoring),
    }
    environment.globals |= {"count": count, "answer_name": answer_name, "other_doubts": other_doubts}
    return environment
