"""The records that a row of a ratings file adds."""

from pathlib import Path

import pytest
from engine.editions.supplied import (
    broken_rule_fault,
    may_hide_a_correction,
    missing_default_fault,
    refuse_outdated_row,
    shows_another_score,
    supplied_ratings,
    with_corrections,
)
from msgspec.structs import replace

from engine.domain.ratings import NO_RATIONALE, ExtraFields, Rating, Round
from engine.errors import RubricateError
from engine.inputs.ratings.rated_rows import SheetOrigin
from tests.editions.builders import (
    MODEL,
    REACH_NEEDS_HARM,
    corrected,
    decision,
    entry_of,
    outcome_of,
    person,
    rated,
    row,
    screened,
)

OLD_RATIONALE = {"harm": "Why harm is 1."}
CORRECTED = corrected(rated(), harm=2)
RERATED = replace(
    rated(),
    rounds=(Round(),),
    ratings=(*rated().ratings, Rating("harm", 2, "Anew.", MODEL, round=1), Rating("reach", 1, "Anew.", MODEL, round=1)),
)


def sheet(*, changed=None, score="2", was_flagged=False):
    """Return the origin of a row that was exported with ratings. With `changed`, its sheet has checksums."""
    return SheetOrigin(True, score, was_flagged, None if changed is None else frozenset(changed))


def applied(item, given, *, was_excluded=False, is_partial=False):
    return with_corrections(item, outcome_of(item).current, given, was_excluded=was_excluded, is_partial=is_partial)


def added(item, given, **options):
    return applied(item, given, **options).ratings[len(item.ratings) :]


def test_a_first_rating_has_the_rows_rationales():
    assert supplied_ratings(row({"harm": 2, "reach": 0}, rationales={"harm": "Grave."}, reason="Checked.")) == (
        Rating("harm", 2, "Grave.", replace(person(), reason="Checked.")),
        Rating("reach", 0, NO_RATIONALE, replace(person(), reason="Checked.")),
    )


def test_in_an_exported_sheet_the_reason_stands_in_for_a_rationale():
    assert supplied_ratings(row({"harm": 2}, reason="Checked.", origin=sheet()))[0].rationale == "Checked."


def test_only_a_cell_that_differs_is_a_correction():
    assert added(rated(), row({"harm": 2, "reach": 1})) == (
        Rating("harm", 2, NO_RATIONALE, person(), is_correction=True),
    )
    assert added(rated(), row({"harm": 1}, rationales={"harm": "Why  harm\nis 1."})) == ()


def test_a_correction_never_keeps_the_rationale_of_another_answer():
    for item, answer in ((rated(), 2), (CORRECTED, 0)):
        [rating] = added(item, row({"harm": answer}, rationales=OLD_RATIONALE, reason="Checked."))
        assert rating.rationale == "Checked."


def test_the_quote_stays_only_with_the_same_answer():
    item = replace(rated(), ratings=tuple(replace(each, quote="leaked") for each in rated().ratings))
    given = row({"harm": 1, "reach": 2}, rationales={"harm": "Better words.", "reach": "Wider."})
    assert [each.quote for each in added(item, given)] == ["leaked", None]


@pytest.mark.parametrize("is_partial", [True, False])
def test_a_first_rating_is_a_correction_only_if_it_is_partial(is_partial):
    assert added(screened(), row({"harm": 2}), is_partial=is_partial)[0].is_correction is is_partial


def test_ratings_admit_what_a_gate_excluded():
    item = screened(is_relevant=False)
    assert applied(item, row({"harm": 2}), was_excluded=True).decisions == (decision("admit"),)
    assert applied(item, row(), was_excluded=True) == item


def test_a_correction_clears_only_its_own_note_of_rewording():
    item = replace(rated(), reworded={"harm": "was", "reach": "was"})
    assert list(applied(item, row({"harm": 2, "reach": 1})).reworded) == ["reach"]


@pytest.mark.parametrize(
    ("item", "origin", "is_taken"),
    [
        pytest.param(CORRECTED, sheet(changed=["harm"]), True, id="the cell was changed"),
        pytest.param(CORRECTED, sheet(changed=["harm_rationale"]), True, id="its rationale was changed"),
        pytest.param(CORRECTED, sheet(changed=["reach", "author"]), False, id="another cell was changed"),
        pytest.param(CORRECTED, sheet(changed=["author"]), True, id="only signed"),
        pytest.param(CORRECTED, sheet(changed=["author"], was_flagged=True), False, id="signed because flagged"),
        pytest.param(RERATED, sheet(changed=["author"]), False, id="only signed, over a model's later round"),
    ],
)
def test_an_older_sheet_undoes_a_newer_rating_only_on_purpose(item, origin, is_taken):
    assert bool(added(item, row({"harm": 1}, origin=origin))) is is_taken


def test_without_checksums_an_unsigned_row_with_the_old_rationale_undoes_no_later_round():
    assert not added(RERATED, row({"harm": 1}, rationales=OLD_RATIONALE, author=None))
    assert added(RERATED, row({"harm": 1}, rationales=OLD_RATIONALE))


def test_a_row_that_is_handed_in_again_undoes_only_its_own_authors_correction():
    first = row({"harm": 2})
    assert not added(corrected(applied(rated(), first), person("bo"), harm=0), first)
    assert added(corrected(applied(rated(), first), person("ann", "row 9"), harm=0), first)


def test_an_unsigned_row_from_before_a_correction_is_refused():
    current, path = outcome_of(CORRECTED).current, Path("r.csv")
    refuse_outdated_row(current, row({"harm": 1}, rationales=OLD_RATIONALE), path)
    refuse_outdated_row(current, row({"harm": 1}, rationales={"harm": "Other words."}, author=None), path)
    with pytest.raises(RubricateError, match="row 2: harm is as it was before a correction"):
        refuse_outdated_row(current, row({"harm": 1}, rationales=OLD_RATIONALE, author=None), path)


@pytest.mark.parametrize(("score", "differs"), [("2", False), ("2,0", False), ("2,5", True), ("3", True), ("", False)])
def test_the_shown_score_may_have_a_decimal_comma_or_be_blank(score, differs):
    assert shows_another_score(row(origin=sheet(score=score)), entry_of(rated())) is differs


@pytest.mark.parametrize(
    ("author", "origin", "expected"),
    [
        ("ann", sheet(), True),
        (None, sheet(score="3"), True),
        (None, sheet(), False),
        ("ann", sheet(changed=[]), False),
        ("ann", None, False),
    ],
)
def test_a_sheet_without_checksums_may_hide_a_correction(author, origin, expected):
    given = row({"harm": 1}, rationales=OLD_RATIONALE, author=author, origin=origin)
    assert may_hide_a_correction(given, entry_of(rated())) is expected


def test_each_fault_tells_only_of_its_own_kind_of_failure():
    broken = entry_of(rated(harm=0), REACH_NEEDS_HARM)
    misfit = entry_of(replace(rated(), extra_fields=(ExtraFields({"is_urgent": "perhaps"}),)))
    assert (broken_rule_fault(broken), broken_rule_fault(misfit)) == (
        "the ratings break a rule: Not allowed. Correct them.",
        "",
    )
    assert "Give the field a default" in missing_default_fault(misfit) and not missing_default_fault(broken)
