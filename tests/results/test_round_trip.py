"""Each kind of record comes back from a result as it went in."""

import json
from pathlib import Path

import pytest
from msgspec.structs import fields, replace

from engine.domain.failures import Failure, FailureKind
from engine.domain.items import Edit, Item, ReplacedOutput
from engine.domain.ratings import ExtraFields, Member, ModelRater, Round
from engine.domain.usage import Attempt
from engine.editions.changes import as_next_edition
from engine.results.reading import result_from
from engine.results.writing import result_document
from tests.editions.builders import (
    PROSE,
    basis_of,
    corrected,
    decided,
    decision,
    edition_of,
    person,
    rated,
    ratings,
    written,
)

CALM = {"is_urgent": False, "note": ""}
RATED = replace(rated(), extra_fields=(ExtraFields(CALM),))
BY_A_PANEL = tuple(
    replace(rating, sample=number)
    for number, member in enumerate("xy")
    for rating in ratings(ModelRater(member, member), harm=1, reach=1)
)

ITEMS = {
    "corrections": corrected(corrected(RATED, harm=2), person("cy"), harm=0),
    "changed evidence": replace(RATED, edited_evidence={"text": "0123456789ab"}),
    "reworded levels": replace(RATED, reworded={"harm": "0123456789ab"}),
    "a sign-off": decided(RATED, decision("sign_off")),
    "held ratings and prose": decided(written(RATED), decision("merge", into="b")),
    "fresh prose": written(RATED),
    "stale prose": corrected(written(RATED), harm=2),
    "prose for unknown numbers": replace(written(RATED), written_for={"writer": None}),
    "an edit": replace(RATED, edits=(Edit("writer", person(), {"body": "Ours."}, {"body": "Its."}, basis_of(RATED)),)),
    "a replaced output": replace(RATED, replaced=(ReplacedOutput("writer", PROSE),)),
    "a failure": replace(RATED, failure=Failure("writer", FailureKind.PROVIDER, "no reply came.", "Try again.")),
    "replies": replace(RATED, runs={"rater": [{"model": "m"}]}, attempts=(Attempt("rater", 10, 0, 5, 0, 0.25),)),
    "another program's notes": replace(RATED, foreign_notes={"week": 3}),
    "a panel": replace(RATED, ratings=BY_A_PANEL, repeats=2, panel=(Member("x", "x"), Member("y", "y"))),
    "a later round": replace(
        RATED,
        rounds=(Round(),),
        ratings=(*RATED.ratings, *(replace(each, round=1) for each in ratings(harm=2, reach=0))),
    ),
}


def saved_and_read(edition):
    return result_from(json.loads(json.dumps(result_document(edition))), Path("r.json"))


@pytest.mark.parametrize("item", ITEMS.values(), ids=ITEMS)
def test_an_item_comes_back_whole(item):
    [again] = saved_and_read(edition_of(item)).items
    again.outputs.get("writer", {}).pop("seconds_left", None)  # the edition attached it
    assert again == item


def test_the_cases_cover_every_field_of_an_item():
    blank = Item("", {})
    unused = [
        f.name for f in fields(Item) if all(getattr(item, f.name) == getattr(blank, f.name) for item in ITEMS.values())
    ]
    assert unused == []


def test_an_editions_history_comes_back_whole():
    edition = as_next_edition(edition_of(RATED), edition_of(corrected(RATED, harm=2), rated("b")))
    saved = saved_and_read(edition)
    assert (saved.history, saved.stamp) == (edition.history, edition.stamp)
