"""The questions that a rubric asks, and the answers that they take."""

from collections.abc import Iterable, Mapping
from enum import StrEnum, auto
from typing import Any, Literal, TypeAlias

from msgspec import Struct

LevelKey: TypeAlias = int | str
Answer: TypeAlias = int | str | tuple[int | str, ...]
"""An answer is a level's key, several keys in the order that `selection` gives, UNKNOWN or NOT_APPLICABLE."""
Direction: TypeAlias = Literal["up", "down", "none"]
Better: TypeAlias = Literal["higher", "lower"]
"""This says which end of a score, or of another figure, is the good one."""

UNKNOWN = "unknown"
NOT_APPLICABLE = "not_applicable"


class Scale(StrEnum):
    """How a criterion is answered: with one ordered level, one unordered level, or any number of levels."""

    ORDINAL = auto()
    NOMINAL = auto()
    MULTI = auto()


class Level(Struct, frozen=True):
    """One of the answers that a criterion offers."""

    key: LevelKey
    text: str
    label: str = ""
    value: int | float | None = None

    @property
    def name(self) -> str:
        """Return the level's label, or its key if it has no label."""
        return self.label or str(self.key)


class Criterion(Struct, frozen=True):
    """One question of a rubric, with the levels that answer it."""

    key: str
    group: str
    """The group's key is empty for a criterion that is in no group."""
    label: str
    levels: tuple[Level, ...]
    """On an ordinal scale, the lowest level comes first."""
    note: str = ""
    scale: Scale = Scale.ORDINAL
    allow: tuple[str, ...] = ()
    """The abstentions that the spec's `allow` lists: UNKNOWN, NOT_APPLICABLE, both or neither."""
    when: str = ""
    """The criterion applies only where this condition on other answers holds. If it is empty, it always applies."""
    direction: Direction = "up"
    is_from_item: bool = False
    """The criterion is an entry of an item's checklist."""

    @property
    def level_keys(self) -> list[LevelKey]:
        return [level.key for level in self.levels]

    @property
    def abstentions(self) -> list[str]:
        """Return the valid answers that are not levels: those in `allow`, and NOT_APPLICABLE if there is a `when`."""
        taken = (*self.allow, NOT_APPLICABLE) if self.when else self.allow
        return [word for word in (UNKNOWN, NOT_APPLICABLE) if word in taken]

    @property
    def answers(self) -> list[LevelKey]:
        """Return all that a rater can choose from: the levels' keys, and then the abstentions."""
        return [*self.level_keys, *self.abstentions]

    @property
    def top(self) -> LevelKey:
        """Return the key of the last level, which is the highest on an ordinal scale."""
        return self.levels[-1].key

    @property
    def is_numbered(self) -> bool:
        """Return whether the levels' keys are integers."""
        return type(self.top) is int

    @property
    def is_numeric(self) -> bool:
        """Return whether every answer is an ordered number: the scale is ordinal and numbered, with no abstentions."""
        return self.is_numbered and self.scale is Scale.ORDINAL and not self.abstentions

    @property
    def counts_from_zero(self) -> bool:
        """Return whether each answer is its level's position: 0, 1, 2 and so on."""
        return self.is_numeric and self.level_keys == list(range(len(self.levels)))

    @property
    def path(self) -> tuple[str, ...]:
        """Return the keys that lead to this criterion's rating in the rating stage's reply or output."""
        return (self.group, self.key) if self.group else (self.key,)

    def cell_in(self, assessment: Mapping[str, Any]) -> Any:
        """Return the value at this criterion's `path` in an assessment (the rating stage's output) or a like dict."""
        return assessment[self.group][self.key] if self.group else assessment[self.key]

    def level(self, answer: object) -> Level | None:
        """Return the level whose key is `answer`, or None for anything that is not on this scale."""
        for level in self.levels:
            if level.key == answer and type(level.key) is type(answer):
                return level
        return None

    def rank(self, answer: object) -> int | None:
        """Return the answer's position from 0 on an ordinal scale. It is None on other scales, or for a non-level."""
        level = self.level(answer) if self.scale is Scale.ORDINAL else None
        return None if level is None else self.levels.index(level)

    def needs_evidence(self, answer: Answer) -> bool:
        """Return whether the answer claims something that a quote should support.

        An abstention, an empty selection, the lowest level of an ordinal scale and a checklist's `not_met` do not.
        """
        is_lowest = answer == self.levels[0].key and (self.scale is Scale.ORDINAL or self.is_from_item)
        return not (is_lowest or answer == () or answer in self.abstentions)

    def __contains__(self, answer: object) -> bool:
        """Return whether `answer` is a valid answer to this criterion."""
        if answer in self.abstentions:
            return True
        if self.scale is Scale.MULTI:
            return isinstance(answer, tuple) and all(map(self.level, answer)) and answer == selection(answer)
        return self.level(answer) is not None


class Group(Struct, frozen=True):
    """Criteria that a rubric puts under one heading."""

    key: str
    label: str
    description: str
    criteria: tuple[Criterion, ...]


def selection(keys: Iterable[LevelKey]) -> tuple[LevelKey, ...]:
    """Return the multi-select answer for these keys: without duplicates, and sorted as text so that it is canonical."""
    return tuple(sorted(set(keys), key=str))


def answer_json(answer: Answer) -> LevelKey | list[LevelKey]:
    """Return the answer as a JSON value. A multi-select answer becomes a list."""
    return list(answer) if isinstance(answer, tuple) else answer


def answer_text(answer: Answer) -> str:
    """Return the answer as a ratings file writes it. A multi-select answer is `a; b`, or `(none)` if it is empty."""
    return ("; ".join(map(str, answer)) or "(none)") if isinstance(answer, tuple) else str(answer)


def answer_from_json(given: LevelKey | list[LevelKey]) -> Answer:
    """Return the answer that a JSON value stands for. A list becomes a multi-select answer."""
    return selection(given) if isinstance(given, list) else given
