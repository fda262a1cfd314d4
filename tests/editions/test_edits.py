"""A person's changes to prose and flags."""

import pytest

from engine.domain.events import Edit
from tests.editions.builders import (
    PROSE,
    basis_of,
    corrected,
    outcome_of,
    person,
    rated,
    row,
    submitted,
    written,
)

WRITTEN = written(rated())


def edited(item, stage, **fields):
    return submitted(item, row(texts={stage: fields}), basis=basis_of(item)).entry.item


def upheld(item, author="ann"):
    return submitted(item, row(act="sign_off", author=author), basis=basis_of(item)).entry.item


def flag_of(item):
    assessment = outcome_of(item).outputs["assessment"]
    return assessment["is_urgent"], assessment["note"]


def test_only_a_field_that_differs_is_an_edit_and_the_old_words_are_kept():
    item = edited(WRITTEN, "writer", headline=PROSE["headline"], body="Ours.")
    assert item.outputs["writer"] == PROSE | {"body": "Ours."}
    assert item.edits == [Edit("writer", person(), {"body": "Ours."}, {"body": "It leaked."}, basis_of(WRITTEN))]
    assert item.events[-1].confirms == {"writer.headline": PROSE["headline"]}


def test_spacing_is_an_edit():
    assert edited(WRITTEN, "writer", body="It\nleaked.").outputs["writer"]["body"] == "It\nleaked."


@pytest.mark.parametrize(
    ("item", "stage", "fields", "complaint"),
    [
        (WRITTEN, "writer", {"headline": "Far too many words"}, "The headline is too long. Correct it."),
        (rated(), "writer", {"headline": "No body"}, "body"),
        (rated(), "rater", {"is_urgent": True}, "An urgent item needs a note."),
    ],
)
def test_an_edit_must_keep_to_the_stages_schema_and_rules(item, stage, fields, complaint):
    done = submitted(item, row(texts={stage: fields}))
    assert complaint in done.fault and not done.entry.item.edits


def test_clearing_a_flag_clears_its_note():
    flagged = edited(rated(), "rater", is_urgent=True, note="Soon.")
    assert flag_of(flagged) == (True, "Soon.")
    assert flag_of(edited(flagged, "rater", is_urgent=False)) == (False, "")


def test_fields_that_a_rule_ties_together_are_recorded_together():
    item = edited(edited(rated(), "rater", is_urgent=True, note="Soon."), "rater", note="Today.")
    assert item.edits[-1].fields == {"is_urgent": True, "note": "Today."}


def test_stale_prose_is_fresh_once_people_have_set_every_field():
    partly = edited(corrected(WRITTEN, harm=2), "writer", body="Ours.")
    assert outcome_of(partly).stale == ("writer",)
    assert outcome_of(edited(partly, "writer", headline="Ours too")).stale == ()


def test_upholding_makes_a_persons_prose_fresh_once():
    stale = corrected(edited(rated(), "writer", **PROSE), harm=2)
    once = upheld(stale, "bo")
    assert (outcome_of(stale).stale, outcome_of(once).stale) == (("writer",), ())
    assert upheld(once, "bo").edits == once.edits


def test_upholding_leaves_a_models_words_to_be_written_again():
    stale = corrected(edited(WRITTEN, "writer", body="Ours."), harm=2)
    assert outcome_of(upheld(stale)).due == ("writer",)
