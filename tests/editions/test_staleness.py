"""The notes of what has changed since an item was judged."""

import pytest
from msgspec.structs import replace

from engine.domain.checklists import entry_criterion
from engine.editions.staleness import evidence_digest, has_text_moved, reworded_keys, with_changes_noted
from tests.editions.builders import (
    BASE,
    DOUBLED,
    REWORDED,
    WITH_COST,
    entry_of,
    new_item,
    rated,
    screened,
    with_text,
)

FIELDS = new_item().fields


def retold(item, text):
    return with_changes_noted(with_text(item, text), entry_of(item), BASE.spec, BASE.spec)


def moved(item, old, new):
    return with_changes_noted(item, entry_of(item, old), old.spec, new.spec)


@pytest.mark.parametrize("item", [rated(), screened(is_relevant=False)], ids=["rated", "excluded by a gate"])
def test_changed_evidence_is_noted_on_an_item_that_was_judged(item):
    assert list(retold(item, "A dam broke.").edited_evidence) == ["text"]


def test_nothing_is_noted_on_an_item_that_was_not_judged():
    assert not retold(screened(), "A dam broke.").edited_evidence


def test_spacing_and_fields_that_are_not_evidence_are_no_change():
    assert not retold(rated(), " A pipe\nleaked. ").edited_evidence
    retitled = replace(rated(), fields=FIELDS | {"title": "A title"})
    assert with_changes_noted(retitled, entry_of(rated()), BASE.spec, BASE.spec) == retitled


def test_a_note_lasts_until_the_evidence_is_as_it_was_judged():
    once = retold(rated(), "A dam broke.")
    twice = retold(once, "A dam held.")
    assert twice.edited_evidence == once.edited_evidence
    assert retold(twice, FIELDS["text"]) == rated()


def test_rewording_is_noted_until_it_is_undone():
    item = moved(rated(), BASE, REWORDED)
    assert list(item.reworded) == ["harm"]
    assert moved(item, REWORDED, BASE) == rated()


@pytest.mark.parametrize("methodology", [DOUBLED, WITH_COST], ids=["another formula", "a new criterion"])
def test_other_changes_to_the_spec_are_no_rewording(methodology):
    assert moved(rated(), BASE, methodology) == rated()
    assert reworded_keys(BASE.spec.criteria, methodology.spec.criteria) == []


def test_a_checklists_entry_is_reworded_by_its_text_and_not_by_its_points():
    before = [entry_criterion(1, "Is kind.", 2), entry_criterion(2, "Is brief.", 2)]
    after = [entry_criterion(1, "Is kind.", 5), entry_criterion(2, "Is short.", 2)]
    assert reworded_keys(before, after) == ["criterion_2"]


@pytest.mark.parametrize(
    ("after", "expected"),
    [({0: "High.", 1: "Low."}, True), ({0: "Nil.", 1: "Low.", 2: "High."}, True), ({0: "Low.", 1: "Great."}, False)],
)
def test_a_text_has_moved_if_it_is_under_another_key(after, expected):
    assert has_text_moved({0: "Low.", 1: "High."}, after) is expected


def test_the_digest_covers_the_evidence_and_the_wording_and_nothing_else():
    digest = evidence_digest(FIELDS, BASE.spec)
    assert evidence_digest(FIELDS | {"text": "A dam broke."}, BASE.spec) != digest
    assert evidence_digest(FIELDS, REWORDED.spec) != digest
    assert evidence_digest({"id": "b", "text": " A pipe\nleaked."}, DOUBLED.spec) == digest


def test_an_empty_field_has_the_digest_of_a_missing_one():
    assert evidence_digest({"id": "a", "text": " "}, BASE.spec) == evidence_digest({"id": "a"}, BASE.spec)


def test_the_digests_that_logs_and_results_hold_never_change():
    assert evidence_digest(FIELDS, BASE.spec) == "fc335b46e0fb"
    assert retold(rated(), "A dam broke.").edited_evidence == {"text": "485798c4e079"}
    assert moved(rated(), BASE, REWORDED).reworded == {"harm": "26c3cb72fa72"}
