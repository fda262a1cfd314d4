"""Ratings outlast the evidence and the wording that they were given for. An item keeps note of what has changed."""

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


def wording(criterion: Criterion) -> dict[LevelKey, str]:
    """What its answers mean. An item's own criterion says that in its text."""
    return {level.key: criterion.label if criterion.is_from_item else level.text for level in criterion.levels}


def has_moved(before: Mapping[Any, str], after: Mapping[Any, str]) -> bool:
    """Some text now stands under another key."""
    return any(text and after.get(key) != text and text in after.values() for key, text in before.items())


def reworded_keys(before: Iterable[Criterion], after: Iterable[Criterion]) -> list[str]:
    earlier = {criterion.key: wording(criterion) for criterion in before}
    return [each.key for each in after if each.key in earlier and wording(each) != earlier[each.key]]


def with_changes_noted(item: Item, before: Entry, earlier: Rubric, rubric: Rubric) -> Item:
    """`item` is `before` with today's fields. A change that is undone again leaves no note."""
    rated, old, new = before.outcome.current.ratings, before.item.fields, item.fields
    is_unchanged = old == new and (earlier.criteria, earlier.checklist) == (rubric.criteria, rubric.checklist)
    if is_unchanged or not (rated or before.outcome.is_shut_out):
        return item
    names = rubric.evidence_in(old | new)
    evidence = _noted(item.edited_evidence, {name: (old.get(name), new.get(name)) for name in names})
    was, now = (
        {each.key: each for each in spec.criteria_for(fields)} for spec, fields in ((earlier, old), (rubric, new))
    )
    levels = {key: (_levels(was[key]), _levels(now[key])) for key in rated if key in was and key in now}
    return replace(item, edited_evidence=evidence, reworded=_noted(item.reworded, levels))


def evidence_digest(fields: Tree, rubric: Rubric) -> str:
    """Of all that a person rates by: the item's evidence, and the levels' wording."""
    given = {name: fields.get(name) for name in rubric.evidence_in(fields)}
    spaced = {name: " ".join(each.split()) if isinstance(each, str) else each for name, each in given.items()}
    evidence = {name: value for name, value in spaced.items() if value not in (None, "", [], {})}
    return _digest([evidence, _wording_digest(tuple(rubric.criteria_for(fields)))])


@lru_cache(maxsize=1)
def _wording_digest(criteria: tuple[Criterion, ...]) -> str:
    return _digest({each.key: _levels(each) for each in criteria})


def _levels(criterion: Criterion) -> dict[str, str]:
    return {str(key): text for key, text in wording(criterion).items()}


def _noted(notes: Mapping[str, str], versions: Mapping[str, tuple[object, object]]) -> dict[str, str]:
    noted = dict(notes)
    for name, (before, after) in versions.items():
        if _spaced(before) != _spaced(after):
            noted.setdefault(name, _digest(before))
            if noted[name] == _digest(after):
                del noted[name]
    return noted


def _spaced(value: object) -> object:
    """Saving a file another way may change its spacing, and how it says that a field is empty."""
    value = value.split() if isinstance(value, str) else value
    return None if value in ({}, []) else value


def _digest(value: object) -> str:
    return digest(_spaced(value))[:_DIGEST_LENGTH]
