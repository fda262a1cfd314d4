"""A result as one self-contained web page, built from its spec."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from engine.errors import count
from engine.report.charts import clock_face, clock_path
from engine.report.terminal import number, printable
from engine.results.assembly import Result
from engine.results.entry import NO_RATIONALE, Entry
from engine.results.samples import split_ratings
from engine.scoring.labels import FORMATTERS, band_label
from engine.spec.rubric import Stage
from engine.trees import Tree

_ASSETS = Path(__file__).parent / "assets"
_INDEXED = ("position", "score", "title", "tags")
_PAGE_SIZE = 100
"""This many items stand in the page as it loads. The rest wait as text until they are asked for."""


def page_text(result: Result) -> str:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "band": band_label, **FORMATTERS}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    rubric, scoring = result.config.rubric, result.config.scoring
    environment.globals |= {"rubric": rubric, "scoring": scoring, "count": count}
    parts: Any = environment.get_template("item.html.j2").module
    reader = _Reader(result)
    views = [reader.view(entry, position) for position, entry in enumerate(result.entries)]
    views.sort(key=lambda view: (view["score"] is None, -(view["score"] or 0)))
    for view in views:
        view |= {"row": parts.row(view), "card": parts.card(view)}
    script = (_ASSETS / "page.js").read_text("utf-8")
    page = environment.get_template("page.html.j2").render(
        result=result,
        spec=rubric.data,
        reading=result.clock_reading(),
        face=clock_face(result) if result.config.clock else None,
        path=clock_path(result),
        tags=Counter(tag for view in views for tag in view["tags"]),
        raters=Counter(entry.rater() for entry, _ in result.scored),
        scores=[view["score"] for view in views if view["score"] is not None],
        averages=_averages(result),
        shown=views[:_PAGE_SIZE],
        waiting=views[_PAGE_SIZE:],
        data={"pageSize": _PAGE_SIZE, "items": [{key: view[key] for key in _INDEXED} for view in views]},
        style=(_ASSETS / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return printable(page)


def _averages(result: Result) -> dict[str, float]:
    ratings = [entry.ratings(result.config) for entry, _ in result.scored]
    return {key: sum(each[key] for each in ratings) / len(ratings) for key in (ratings[0] if ratings else [])}


class _Reader:
    """Picks from an entry what the page shows."""

    def __init__(self, result: Result) -> None:
        self._config = result.config
        self._rubric, self._scheme = result.config.rubric, result.config.scoring
        self._fields = {
            stage.name: self._rubric.schema(stage.schema_file)["properties"] for stage in self._rubric.stages
        }

    def view(self, entry: Entry, position: int) -> Tree:
        rubric, roles, calculation = self._rubric, self._rubric.items, entry.calculation or {}
        status, band = entry.status(rubric), calculation.get(self._scheme.band_field)
        url = str(entry.item.get(roles.url) or "")
        prose = [part for stage in rubric.later_stages for part in self._parts(entry, stage)]
        return {
            "position": position,
            "id": entry.item[roles.id],
            "title": entry.item[roles.title],
            "date": entry.item.get(roles.date),
            "url": url if url.startswith(("http://", "https://")) else None,
            "summary": entry.item.get(roles.summary),
            "status": status,
            "error": entry.error,
            "score": calculation.get(self._scheme.score_field),
            "band": band,
            "step": calculation.get("clock"),
            "headline": next((part["text"] for part in prose if part["is_headline"]), None),
            "prose": [part for part in prose if not part["is_headline"]],
            "stale": entry.stale(rubric),
            "remarks": [part for s in [*rubric.earlier_stages, rubric.rating_stage] for part in self._parts(entry, s)],
            "cells": {
                key: cell | {"rationale": "" if cell["rationale"] == NO_RATIONALE else cell["rationale"]}
                for key, cell in entry.cells(rubric).items()
            },
            "corrections": entry.latest_corrections,
            "rater": entry.rater(),
            "quotes": entry.notes.get("quotes", {}),
            "split": split_ratings(self._config, entry),
            "doubt": entry.notes["stability"] if entry.needs_review else None,
            "tags": [tag for tag in (band and f"band:{band}", status, entry.needs_review and "review") if tag],
        }

    def _parts(self, entry: Entry, stage: Stage) -> Iterator[Tree]:
        """A stage's own fields that say something."""
        output = entry.outputs.get(stage.output, {})
        for name, schema in self._fields[stage.name].items():
            if (value := output.get(name)) not in (None, "", []) and value is not False:
                yield {
                    "title": schema.get("title"),
                    "label": schema.get("title", name.replace("_", " ").capitalize()),
                    "text": "Yes"
                    if value is True
                    else ", ".join(map(str, value))
                    if isinstance(value, list)
                    else value,
                    "is_headline": name == stage.headline,
                }
