"""Every combination of some choices, or a seeded sample where there are too many."""

import math
import random
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from msgspec import Struct

from engine.domain.criteria import Criterion
from engine.trees import Tree

MAX_COMBINATIONS = 60_000
SAMPLE_SIZE = 5_000


class Space(Struct, frozen=True):
    members: list[Tree]
    total: int

    @property
    def sampled(self) -> bool:
        return self.total > MAX_COMBINATIONS

    @property
    def extent(self) -> str:
        if self.sampled:
            return f"a sample of {len(self.members):,} of {self.total:,} combinations, which is no proof"
        return f"all {self.total:,} combinations"


def combine(choices: Mapping[str, Sequence[Any]]) -> Space:
    total = math.prod(map(len, choices.values()))
    if total <= MAX_COMBINATIONS:
        return Space([dict(zip(choices, picks, strict=True)) for picks in product(*choices.values())], total)
    chance = random.Random(0)
    return Space([{k: chance.choice(options) for k, options in choices.items()} for _ in range(SAMPLE_SIZE)], total)


def rating_space(criteria: Sequence[Criterion]) -> Space:
    """Where a key repeats, its longest scale counts."""
    longest = {criterion.key: criterion for criterion in sorted(criteria, key=lambda criterion: criterion.top)}
    return combine({criterion.key: longest[criterion.key].answers for criterion in criteria})
