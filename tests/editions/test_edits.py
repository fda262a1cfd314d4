"""A person's changes to prose and flags."""

import pytest

from engine.domain.items import Edit
from engine.editions.edits import MisfitEditError, with_edits, with_prose_upheld
from tests.editions.builders import (
    BASE,
    PROSE,
    basis_of,
    corrected,
    entry_of,
    outcome_of,
    person,
    rated,
    row,
    stage_named,
    written,
)

WRITTEN = written(rated())


def edited(item, stage, *, author="ann", is_exact=False, **fields):
    edit = row(author=author, texts={stage: fields})
    return with_edits(item, entry_of(item), stage_named(stage), edit, BASE, basis_of(item), is_exact=is_exact)


def flag_of(item):
    assessment = outcome_of(item).outputs["assessment"]
    return assessment["is_urgent"], assessment["note"]


def test_only_a_field_that_differs_is_an_edit_and_the_old_words_are_kept():
    item = edited(WRITTEN, "writer", headline=PROSE["headline"], body="Ours.")
    assert item.outputs["writer"] == PROSE | {"body": "Ours."}
    assert item.edits == (Edit("writer", person(), {"body": "Ours."}, {"body": "It leaked."}, basis_of(WRITTEN)),)


def test_spacing_is_an_edit_only_if_the_row_is_exact():
    assert edited(WRITTEN, "writer", body="It\nleaked.") is WRITTEN
    assert edited(WRITTEN, "writer", body="It\nleaked.", is_exact=True).outputs["writer"]["body"] == "It\nleaked."


@pytest.mark.parametrize(
    ("item", "stage", "fields", "complaint"),
    [
        (WRITTEN, "writer", {"headline": "Far too many words"}, "The headline is too long. Correct it."),
        (rated(), "writer", {"headline": "No body"}, "body"),
        (rated(), "rater", {"is_urgent": True}, "An urgent item needs a note."),
    ],
)
def test_an_edit_must_keep_to_the_stages_schema_and_rules(item, stage, fields, complaint):
    with pytest.raises(MisfitEditError, match=complaint):
        edited(item, stage, **fields)


def test_clearing_a_flag_clears_its_note():
    flagged = edited(rated(), "rater", is_urgent=True, note="Soon.")
    assert flag_of(flagged) == (True, "Soon.")
    assert flag_of(edited(flagged, "rater", is_urgent=False)) == (False, "")


def test_fields_that_a_rule_ties_together_are_recorded_together():
    item = edited(edited(rated(), "rater", is_urgent=True, note="Soon."), "rater", note="Today.")
    assert item.edits[-1].fields == {"is_urgent": True, "note": "Today."}


def test_a_row_that_is_handed_in_again_undoes_no_other_authors_edit():
    item = edited(edited(WRITTEN, "writer", body="First."), "writer", body="Second.", author="bo")
    assert edited(item, "writer", body="First.") is item
    assert edited(item, "writer", body="Third.").outputs["writer"]["body"] == "Third."


def test_stale_prose_is_fresh_once_people_have_set_every_field():
    partly = edited(corrected(WRITTEN, harm=2), "writer", body="Ours.")
    assert outcome_of(partly).stale == ("writer",)
    assert outcome_of(edited(partly, "writer", headline="Ours too")).stale == ()


def test_upholding_makes_a_persons_prose_fresh_once():
    stale = corrected(edited(rated(), "writer", **PROSE), harm=2)
    upheld = with_prose_upheld(entry_of(stale), person("bo"), BASE)
    assert (outcome_of(stale).stale, outcome_of(upheld).stale) == (("writer",), ())
    assert with_prose_upheld(entry_of(upheld), person("bo"), BASE) == upheld


def test_upholding_leaves_a_models_words_to_be_written_again():
    stale = corrected(edited(WRITTEN, "writer", body="Ours."), harm=2)
    assert outcome_of(with_prose_upheld(entry_of(stale), person(), BASE)).due == ("writer",)
