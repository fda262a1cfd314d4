"""Lay out an edition's ratings for download, as CSV and JSON that a Frictionless data package describes."""

import json
from collections.abc import Iterable

from engine.domain.outcomes import Entry
from engine.domain.quotes import quoting_only
from engine.editions.edition import Edition
from engine.editions.merges import Merges
from engine.files.writing import json_text
from engine.operations.grouping.periods import clear_dates
from engine.report.evidence.values import heading_of
from engine.report.links import safe_source_url
from engine.report.sheets.result_sheet import plain_csv_text
from engine.report.site.addresses import CSV, JSON, PACKAGE
from engine.report.tidy import NEEDS_REVIEW, Tidy, of_one_type, rating_columns, value_columns
from engine.report.wording.items import rated_by
from engine.trees import Tree

_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", str: "string"}
_WITHDRAWN = {"retract": "retracted", "exclude": "excluded", "merge": "merged"}


def data_files(edition: Edition, number: int, address: str, citation: str) -> dict[str, str]:
    """Return the text of each data file by its name, for an edition that is ready for readers."""
    columns, meanings = _columns(edition)
    columns = {name: of_one_type(values) for name, values in columns.items()}
    rows = list(zip(*columns.values(), strict=True))
    fields = [
        {"name": name, "type": _type_of(values), "description": meanings[name]} for name, values in columns.items()
    ]
    about, schema = edition.methodology.spec.about, {"fields": fields, "primaryKey": [fields[0]["name"]]}
    escaping = "Text that a spreadsheet would run as a formula has an apostrophe before it. The JSON has it unchanged."
    package = {
        "name": f"edition-{number}",
        "title": f"{about.title}, edition {number}",
        "description": f"A row for each {edition.methodology.spec.items.singular}. Cite as: {citation}",
        "homepage": address,
        "created": edition.stamp.generated_at,
        "resources": [
            _resource("ratings", CSV, "text/csv", schema) | {"encoding": "utf-8-sig", "description": escaping},
            _resource("ratings-json", JSON, "application/json", schema) | {"dialect": {"json": {"keyed": True}}},
        ],
    }
    return {
        CSV: plain_csv_text([list(columns), *(map(_as_cell, row) for row in rows)]),
        JSON: json_text([dict(zip(columns, row, strict=True)) for row in rows]),
        PACKAGE: json_text(package),
    }


def _columns(edition: Edition) -> tuple[Tidy, dict[str, str]]:
    """Return the columns, and a description of each. Quotes are left to the page, apart from those of findings."""
    rubric, scoring, entries = edition.methodology.spec, edition.methodology.scoring, edition.entries
    roles, rated, derived = rubric.items, rating_columns(entries, rubric), value_columns(entries, rubric)
    meanings = {name: f"{scoring.label(name)}, worked out from the ratings." for name in derived}
    ratings = Tidy()
    for each in rubric.most_criteria(entry.item.fields for entry in entries):
        label = "An entry of the checklist, by position" if each.is_from_item else each.label
        ratings[each.key] = [
            quoting_only(entry.item.fields, own) for entry, own in zip(entries, rated[each.key], strict=True)
        ]
        ratings[f"{each.key}_rationale"] = rated[f"{each.key}_rationale"]
        meanings |= {each.key: f"The rating of: {label}.", f"{each.key}_rationale": "The reason for that rating."}
    first = Tidy()

    def add(name: str, meaning: str, values: Iterable[object]) -> None:
        while name in meanings:
            name = f"{roles.singular}_{name}"
        first[name], meanings[name] = list(values), meaning

    days, shown = clear_dates({each.item.id: each.item.fields for each in entries}, rubric), edition.methodology.shown
    dates = {item_id: day.isoformat() for item_id, day in days.items()}
    add("id", f"The {roles.singular}'s id.", (each.item.id for each in entries))
    add("title", "Its title.", (heading_of(each.item.fields, shown) for each in entries))
    add("date", "Its date, as YYYY-MM-DD.", (dates.get(each.item.id) for each in entries))
    add("source", "The address of its source.", (safe_source_url(each.item.fields, rubric) for each in entries))
    targets = Merges({entry.item.id: entry for entry in entries}).targets
    add("status", "One of counted, failed, excluded, retracted and merged.", map(_status_of, entries))
    add("merged_into", "The id of the one that counts in its place.", (targets.get(each.item.id) for each in entries))
    add(NEEDS_REVIEW, "Whether it was still flagged for an editor.", (each.outcome.needs_review for each in entries))
    add("rated_by", "Who rated it.", (rated_by(each.outcome) if each.outcome.calculation else None for each in entries))
    return first | derived | ratings, meanings


def _status_of(entry: Entry) -> str:
    """Return whether an item counts or, if it does not, why. One whose write-up alone failed still counts."""
    outcome = entry.outcome
    if withdrawal := outcome.current.withdrawal:
        return _WITHDRAWN[withdrawal.act]
    return "counted" if outcome.calculation else "failed" if outcome.failure else "excluded"


def _type_of(values: list[object]) -> str:
    """Return the Table Schema type of a column whose values have one type."""
    return next((_TYPES[type(value)] for value in values if value is not None), "string")


def _as_cell(value: object) -> object:
    """Return a list, or true or false, as its JSON. Any other value is unchanged."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list) else value


def _resource(name: str, path: str, media_type: str, schema: Tree) -> Tree:
    kind = path.rpartition(".")[2]
    return {"name": name, "type": "table", "path": path, "format": kind, "mediatype": media_type, "schema": schema}
