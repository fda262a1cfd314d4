"""What the author of a row did and saw, whichever of a sheet's columns are left."""

import pytest
from msgspec.structs import replace

from engine.domain.ratings import NO_RATIONALE, Rating, Round
from engine.editions.recording import broken_rule_fault, first_ratings
from engine.editions.sheet_rows import SheetRow, may_hide_a_correction
from engine.editions.shown_rows import ShownRow
from engine.editions.staleness import mark_of
from engine.inputs.ratings.checksums import row_checksum
from engine.inputs.ratings.rated_rows import SheetOrigin
from tests.editions.builders import (
    AT,
    BASE,
    MODEL,
    PROSE,
    REACH_NEEDS_HARM,
    asked,
    corrected,
    decided,
    decision,
    entry_of,
    outdated,
    person,
    rated,
    revised,
    row,
    sampled,
    submitted,
    with_ratings,
    written,
)

ANSWERS, RATIONALES = {"harm": 1, "reach": 1}, {"harm": "Why harm is 1.", "reach": "Why reach is 1."}
CORRECTED = corrected(rated(), harm=2)
RERATED = with_ratings(asked(rated(), Round()), [Rating(key, 2, "Anew.", MODEL, round=1) for key in ANSWERS])
KINDS = ["whole", "no mark", "no checksum", "neither", "only rationales", "only answers"]


def exported(kind, changes=None, review="", score="2", **more):
    """Return a row of the sheet of `rated()`, with changes to its answers, and with the columns that `kind` leaves."""
    cells = {key: str(answer) for key, answer in ANSWERS.items()}
    checksum = row_checksum(cells | {f"{key}_rationale": text for key, text in RATIONALES.items()})
    changed = frozenset(changes or ()) if kind in ("whole", "no mark") else None
    mark = mark_of(rated(), BASE) if kind in ("whole", "no checksum") else ""
    origin = None if kind.startswith("only") else SheetOrigin(True, score, review, changed, "", checksum, mark)
    rationales = {} if kind == "only answers" else RATIONALES
    return row(ANSWERS | (changes or {}), **{"rationales": rationales, "origin": origin} | more)


def held(given, item):
    return SheetRow(ShownRow(given, item, entry_of(item).outcome.current, len(item.events), BASE, BASE))


def handed_in(given, item):
    sheet_row = held(given, item)
    return submitted(item, sheet_row.changes, sheet_row.seen()).entry.item


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("item", [CORRECTED, RERATED], ids=["corrected", "rated again"])
@pytest.mark.parametrize("author", [None, "ann"])
def test_a_cell_that_was_left_alone_undoes_nothing_newer(kind, item, author):
    sheet_row = held(exported(kind, {"reach": 0}, author=author), item)
    assert (sheet_row.changes.scores, sheet_row.older) == ({"reach": 0}, ["harm"])
    assert 0 not in sheet_row.seen().missed and len(item.events) - 1 in sheet_row.seen().missed


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_changed_cell_conflicts_with_a_correction_that_the_sheet_did_not_show(kind):
    assert list(entry_of(handed_in(exported(kind, {"harm": 0}), CORRECTED)).outcome.current.conflicts) == ["harm"]


@pytest.mark.parametrize("first", KINDS)
@pytest.mark.parametrize("second", KINDS)
def test_a_change_counts_once_whatever_the_file_and_its_columns(first, second):
    item = corrected(handed_in(exported(first, {"harm": 0}, author=None), rated()), harm=1)
    again = replace(exported(second, {"harm": 0}), file_name="other.csv", place="row 9")
    assert "harm" not in held(again, item).changes.scores


def test_a_typed_cell_takes_a_correction_back_but_only_once_for_each_reason():
    back = handed_in(row({"harm": 1}, reason="No."), CORRECTED)
    assert entry_of(back).outcome.answers == ANSWERS and not entry_of(back).outcome.needs_review
    again = corrected(back, harm=2)
    assert [held(row({"harm": 1}, reason=reason), again).changes.scores for reason in ("No.", "Still no.")] == [
        {},
        {"harm": 1},
    ]


def test_a_typed_cell_that_agreed_is_known_when_it_comes_again():
    item = corrected(handed_in(row({"harm": 1}), rated()), harm=2)
    sheet_row = held(row({"harm": 1}), item)
    assert (sheet_row.changes.scores, sheet_row.repeated) == ({}, ["harm"])


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_new_rationale_is_read_only_for_the_answer_that_stands(kind):
    given = exported(kind, rationales=RATIONALES | {"harm": "Ours."})
    assert (held(given, rated()).changes.rationales, held(given, rated()).changes.scores) == ({"harm": "Ours."}, {})
    assert held(given, CORRECTED).changes == replace(given, scores={}, rationales={})


def test_without_a_checksum_earlier_prose_and_an_earlier_withdrawal_were_left_alone():
    item = submitted(written(rated()), row(texts={"writer": {"body": "Bo's."}}, author="bo")).entry.item
    sheet_row = held(row(texts={"writer": {"headline": "Ours", "body": "It\nleaked."}}), item)
    assert (sheet_row.changes.texts, sheet_row.older) == ({"writer": {"headline": "Ours"}}, ["body"])
    assert not held(row(texts={"writer": PROSE}), written(rated())).changes.texts
    restored = decided(rated(), decision("retract", "bo"), decision("restore", "bo"))
    assert held(exported("neither", act="retract"), restored).changes.decision is None
    assert held(row(act="retract"), restored).changes.decision == decision("retract")


@pytest.mark.parametrize(
    ("given", "item", "signs_off"),
    [
        pytest.param(exported("no mark", review="text"), outdated(rated(), ["text"]), True, id="a flagged row"),
        pytest.param(exported("no mark"), outdated(rated(), ["text"]), False, id="flagged since"),
        pytest.param(exported("whole", review="text"), rated(), False, id="no longer flagged"),
        pytest.param(row({"harm": 2}), sampled(1, 2, 2), True, id="typed, with split samples"),
        pytest.param(row({"harm": 2}), sampled(1, 1, 1), False, id="typed, with samples that agree"),
        pytest.param(row({"harm": 2}), outdated(rated(), ["text"]), False, id="typed, with changed evidence"),
    ],
)
def test_a_signature_signs_off_only_what_was_flagged(given, item, signs_off):
    assert bool(entry_of(handed_in(given, item)).outcome.current.reviewed_by) is signs_off


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_no_sheet_vouches_for_evidence_that_changed_after_it_was_written(kind):
    given = exported(kind, review="Changed since it was judged: text.", act="sign_off")
    assert entry_of(handed_in(given, revised(rated(), "A dam broke."))).outcome.is_outdated


@pytest.mark.parametrize(("score", "is_known"), [("2", True), ("2,0", True), ("2,5", False), ("3", False), ("", True)])
def test_prose_is_for_unknown_numbers_if_the_sheet_showed_another_score(score, is_known):
    sheet_row = held(exported("whole", {"harm": 2}, score=score, texts={"writer": PROSE}), rated())
    basis = sheet_row.basis()
    assert (basis and basis.score) == (3 if is_known else None)


def test_a_first_rating_has_the_rows_rationales():
    given = row({"harm": 2, "reach": 0}, rationales={"harm": "Grave."}, reason="Checked.")
    by = replace(person(), reason="Checked.")
    assert first_ratings(given, AT).ratings == (Rating("harm", 2, "Grave.", by), Rating("reach", 0, NO_RATIONALE, by))


def test_in_an_exported_sheet_the_reason_stands_in_for_a_rationale():
    assert first_ratings(exported("whole", rationales={}, reason="Checked."), AT).ratings[0].rationale == "Checked."


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (exported("neither"), True),
        (exported("neither", author=None, score="3"), True),
        (exported("neither", author=None), False),
        (exported("whole"), False),
        (exported("only rationales"), False),
    ],
)
def test_a_sheet_without_checksums_may_hide_a_correction(given, expected):
    assert may_hide_a_correction(given, entry_of(rated())) is expected


def test_only_a_broken_rule_is_a_rows_fault():
    broken, misfit = (
        entry_of(rated(harm=0), REACH_NEEDS_HARM),
        entry_of(replace(rated(), extra_fields={"is_urgent": "?"})),
    )
    assert broken_rule_fault(broken) == "the ratings break a rule: Not allowed. Correct them."
    assert misfit.outcome.failure and not broken_rule_fault(misfit)
