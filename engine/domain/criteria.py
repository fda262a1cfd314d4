"""The questions that a rubric asks, and the answers that they take."""

from collections.abc import Iterable, Mapping
from enum import StrEnum, auto
from typing import Any, Literal, TypeAlias

from msgspec import Struct

LevelKey: TypeAlias = int | str
Answer: TypeAlias = int | str | tuple[int | str, ...]
"""An answer is a level's key, several keys in the order that `selection` gives, UNKNOWN or NOT_APPLICABLE."""
Direction: TypeAlias = Literal["up", "down", "none"]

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
    """The spec allows these abstentions, which are UNKNOWN and NOT_APPLICABLE."""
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
        """Return the answers that the criterion takes beside its levels: UNKNOWN, NOT_APPLICABLE, both or neither."""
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
        """Return whether every answer is a number that stands for more or less of something."""
        return self.is_numbered and self.scale is Scale.ORDINAL and not self.abstentions

    @property
    def counts_from_zero(self) -> bool:
        """Return whether each answer is its level's position: 0, 1, 2 and so on."""
        return self.is_numeric and self.level_keys == list(range(len(self.levels)))

    @property
    def path(self) -> tuple[str, ...]:
        """Return the keys that lead to this criterion's rating in a reply or an assessment."""
        return (self.group, self.key) if self.group else (self.key,)

    def cell_in(self, assessment: Mapping[str, Any]) -> Any:
        """Return this criterion's part of an assessment, or of anything else that is laid out by group."""
        return assessment[self.group][self.key] if self.group else assessment[self.key]

    def level(self, answer: object) -> Level | None:
        """Return the level whose key is `answer`, or None for anything that is not on this scale."""
        for level in self.levels:
            if level.key == answer and type(level.key) is type(answer):
                return level
        return None

    def rank(self, answer: object) -> int | None:
        """Return the answer's position on an ordinal scale, or None if it is neither above nor below any other."""
        level = self.level(answer) if self.scale is Scale.ORDINAL else None
        return None if level is None else self.levels.index(level)

    def needs_evidence(self, answer: Answer) -> bool:
        """Return whether the answer asserts something.

        An abstention and an empty selection do not, and nor does the lowest level of an ordinal scale or a checklist.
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
    """Return the answer that selects these keys, sorted so that it does not depend on the order of the levels."""
    return tuple(sorted(set(keys), key=str))


def answer_json(answer: Answer) -> LevelKey | list[LevelKey]:
    """Return the answer as JSON holds it, with a selection as a list."""
    return list(answer) if isinstance(answer, tuple) else answer


def answer_text(answer: Answer) -> str:
    """Return the answer as it is written in a ratings file."""
    return ("; ".join(map(str, answer)) or "(none)") if isinstance(answer, tuple) else str(answer)


def answer_from_json(given: LevelKey | list[LevelKey]) -> Answer:
    """Return the answer that a JSON value stands for, with a list as a selection."""
    return selection(given) if isinstance(given, list) else given
