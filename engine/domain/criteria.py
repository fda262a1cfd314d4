"""The questions that a rubric asks."""

from typing import TypeAlias

from msgspec import Struct

Answer: TypeAlias = int
"""The key of the level that was chosen."""


class Level(Struct, frozen=True):
    key: Answer
    text: str


class Criterion(Struct, frozen=True):
    key: str
    group: str
    label: str
    levels: tuple[Level, ...]
    """Lowest first."""
    note: str = ""

    @property
    def answers(self) -> list[Answer]:
        return [level.key for level in self.levels]

    @property
    def top(self) -> Answer:
        return self.levels[-1].key

    def level(self, answer: object) -> Level | None:
        """None for anything that is not on this scale."""
        for level in self.levels:
            if level.key == answer and type(level.key) is type(answer):
                return level
        return None


class Group(Struct, frozen=True):
    key: str
    label: str
    description: str
    criteria: tuple[Criterion, ...]
