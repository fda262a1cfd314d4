"""Keep track of the evidence and the levels' wording that have changed since an item was judged.

The ratings still count after such a change. It is noted in the item's `edited_evidence` or `reworded`, which flag the
item for review.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from engine.domain.criteria import Criterion, LevelKey
from engine.domain.items import Item
from engine.domain.outcomes import Entry
from engine.spec.rubric import Rubric
from engine.trees import Tree, digest

_DIGEST_LENGTH = 12


def level_wording(criterion: Criterion) -> dict[LevelKey, str]:
    """Return the text that says what each level means, by key.

    A criterion from an item's checklist has the text of that checklist line for every level.
    """
    return {level.key: criterion.label if criterion.is_from_item else level.text for level in criterion.levels}


def has_text_moved(before: Mapping[Any, str], after: Mapping[Any, str]) -> bool:
    """Return whether some text in `before` is under another key in `after` instead, as when two levels are swapped."""
    return any(text and after.get(key) != text and text in after.values() for key, text in before.items())


def reworded_keys(before: Iterable[Criterion], after: Iterable[Criterion]) -> list[str]:
    """Return the keys of the criteria that both sides have, but whose levels are worded differently."""
    earlier = {criterion.key: level_wording(criterion) for criterion in before}
    return [each.key for each in after if each.key in earlier and level_wording(each) != earlier[each.key]]


def with_changes_noted(item: Item, before: Entry, earlier: Rubric, rubric: Rubric) -> Item:
    """Return the item with changed evidence noted in `edited_evidence`, and rated criteria's new wording in `reworded`.

    `item` is `before` with its present fields, and `earlier` is the rubric that `before` had. Undoing a change removes
    its note. Nothing is noted for an item that was neither rated nor excluded by a gate.
    """
    rated, old, new = before.outcome.current.ratings, before.item.fields, item.fields
    is_unchanged = old == new and (earlier.criteria, earlier.checklist) == (rubric.criteria, rubric.checklist)
    if is_unchanged or not (rated or before.outcome.is_excluded_by_gate):
        return item
    names = rubric.evidence_in(old | new)
    evidence = _updated_notes(item.edited_evidence, {name: (old.get(name), new.get(name)) for name in names})
    old_criteria = {each.key: each for each in earlier.criteria_for(old)}
    new_criteria = {each.key: each for each in rubric.criteria_for(new)}
    levels = {
        key: (_level_texts(old_criteria[key]), _level_texts(new_criteria[key]))
        for key in rated
        if key in old_criteria and key in new_criteria
    }
    return replace(item, edited_evidence=evidence, reworded=_updated_notes(item.reworded, levels))


def evidence_digest(fields: Tree, rubric: Rubric) -> str:
    """Return a digest of all that a person rates by: the item's evidence, and the levels' wording.

    Empty fields and the spacing of a text field play no part. Spacing within a list, an object or the levels' wording
    does. Review logs and audits' sheets hold this digest, so it must not change.
    """
    given = {name: fields.get(name) for name in rubric.evidence_in(fields)}
    spaced = {name: " ".join(each.split()) if isinstance(each, str) else each for name, each in given.items()}
    evidence = {name: value for name, value in spaced.items() if value not in (None, "", [], {})}
    return _digest([evidence, _wording_digest(tuple(rubric.criteria_for(fields)))])


@lru_cache(maxsize=1)
def _wording_digest(criteria: tuple[Criterion, ...]) -> str:
    """Return a digest of the levels' wording. It is cached, since most items have the same criteria."""
    return _digest({each.key: _level_texts(each) for each in criteria})


def _level_texts(criterion: Criterion) -> dict[str, str]:
    """Return a criterion's wording with its keys as strings, to be digested."""
    return {str(key): text for key, text in level_wording(criterion).items()}


def _updated_notes(notes: Mapping[str, str], versions: Mapping[str, tuple[object, object]]) -> dict[str, str]:
    """Return `notes`, which maps each changed field or criterion to a digest of its original value, brought up to date.

    `versions` has each name's value before and after. A name is added when its value first changes, and is removed when
    the original value returns.
    """
    noted = dict(notes)
    for name, (before, after) in versions.items():
        if _normalised(before) != _normalised(after):
            noted.setdefault(name, _digest(before))
            if noted[name] == _digest(after):
                del noted[name]
    return noted


def _normalised(value: object) -> object:
    """Return a value for comparing: text as its words, and anything empty as None.

    Saving a file another way may change its spacing, and how it says that a field is empty.
    """
    value = value.split() if isinstance(value, str) else value
    return None if value in ({}, []) else value


def _digest(value: object) -> str:
    """Return a short digest of a value. Spacing is ignored if the value is a string, but not in nested strings."""
    return digest(_normalised(value))[:_DIGEST_LENGTH]
