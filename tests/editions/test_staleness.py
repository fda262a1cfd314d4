"""The notes of what has changed since an item was judged."""

import pytest

from engine.domain.checklists import entry_criterion
from engine.domain.events import Seen
from engine.editions.staleness import (
    evidence_digest,
    has_text_moved,
    mark_of,
    read_mark,
    revision_between,
    reworded_keys,
    seen_in_version,
    version_of,
)
from tests.editions.builders import (
    BASE,
    DOUBLED,
    REWORDED,
    WITH_COST,
    corrected,
    current_of,
    methodology_with,
    new_item,
    outcome_of,
    rated,
    revised,
    screened,
)

FIELDS = new_item().fields


@pytest.mark.parametrize("item", [rated(), screened(is_relevant=False)], ids=["rated", "excluded by a gate"])
def test_changed_evidence_is_noted_on_an_item_that_was_judged(item):
    outcome = outcome_of(revised(item, "A dam broke."))
    assert outcome.is_outdated and list(outcome.current.edited_evidence) == ["text"]


@pytest.mark.parametrize("item", [new_item(), screened()])
def test_an_item_that_was_not_judged_is_not_outdated(item):
    assert not outcome_of(revised(item, "A dam broke.")).is_outdated


def test_spacing_and_fields_that_are_not_evidence_are_no_change():
    assert revised(rated(), " A pipe\nleaked. ").events == rated().events
    assert revision_between(FIELDS, BASE, FIELDS | {"title": "A title"}, BASE) is None


def test_a_note_lasts_until_the_evidence_is_as_it_was_judged():
    once = revised(rated(), "A dam broke.")
    twice = revised(once, "A dam held.")
    assert current_of(twice).edited_evidence == current_of(once).edited_evidence
    assert current_of(revised(twice, FIELDS["text"])) == current_of(rated())


@pytest.mark.parametrize(
    "new",
    [
        REWORDED,
        methodology_with("[criteria.harm]", '[criteria.harm]\nnote = "Count only what was done."'),
        methodology_with("[criteria.harm]", '[criteria.harm]\nlabel = "Harm to people"'),
    ],
    ids=["a level", "the note", "the label"],
)
def test_rewording_is_noted_until_it_is_undone(new):
    item = revised(rated(), new=new)
    assert list(current_of(item, new).reworded) == ["harm"]
    assert current_of(revised(item, old=new)) == current_of(rated())


def test_a_version_is_recognised_with_what_has_changed_since():
    once = revised(rated(), "A dam broke.")
    item = revised(once, new=REWORDED)
    first, second, present, other = (
        seen_in_version(version_of(fields, methodology), item, REWORDED)
        for fields, methodology in ((FIELDS, BASE), (once.fields, BASE), (once.fields, REWORDED), (FIELDS, REWORDED))
    )
    assert [(list(each.evidence), list(each.wording)) for each in (first, second)] == [
        (["text"], ["harm"]),
        ([], ["harm"]),
    ]
    assert (present, other) == (Seen(), Seen(is_unknown=True))


def test_a_mark_is_recognised_only_in_the_history_that_it_was_made_from():
    mark, version = mark_of(corrected(rated(), harm=2), BASE), version_of(FIELDS, BASE)
    assert read_mark(mark, corrected(corrected(rated(), harm=2), harm=0)) == (2, version)
    assert read_mark(mark, corrected(rated(), harm=0)) == read_mark(mark, rated()) == (None, version)
    assert read_mark("1.5E+3", rated()) == (None, "")


@pytest.mark.parametrize("methodology", [DOUBLED, WITH_COST], ids=["another formula", "a new criterion"])
def test_other_changes_to_the_spec_are_no_rewording(methodology):
    assert revised(rated(), new=methodology) == rated()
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
    digest = evidence_digest(FIELDS, BASE)
    assert evidence_digest(FIELDS | {"text": "A dam broke."}, BASE) != digest
    assert evidence_digest(FIELDS, REWORDED) != digest
    assert evidence_digest({"id": "b", "text": " A pipe\nleaked."}, DOUBLED) == digest


def test_an_empty_field_has_the_digest_of_a_missing_one():
    assert evidence_digest({"id": "a", "text": " "}, BASE) == evidence_digest({"id": "a"}, BASE)


def test_the_digests_that_logs_and_results_hold_never_change():
    assert evidence_digest(FIELDS, BASE) == "fc335b46e0fb"
    assert current_of(revised(rated(), "A dam broke.")).edited_evidence == {"text": "485798c4e079"}
    assert current_of(revised(rated(), new=REWORDED)).reworded["harm"][:12] == "26c3cb72fa72"
    assert mark_of(rated(), BASE) == "v1:1:80da05ea:fc335b46e0fbd226"
