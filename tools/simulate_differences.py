"""Simulate comparisons of two systems whose true means are equal, to see how often `table` calls one better.

uv run python -m tools.simulate_differences [--comparisons N]

It is seeded. It exits 1 if more than 5% of the verdicts in any case are false.
"""

import argparse
from collections.abc import Callable
from fractions import Fraction
from random import Random
from typing import NamedTuple

from engine.operations.table.pairing import reach_of
from engine.statistics.differences import Verdict, sample_mean, verdict_of
from tools.markdown import table

SIZES = (3, 5, 10, 20, 50, 200)


class Case(NamedTuple):
    """A way to draw one item's two scores, the baseline's first, whose difference is 0 on average."""

    name: str
    draw: Callable[[Random], tuple[int, int]]


def _now_and_then(share: float) -> Callable[[Random], tuple[int, int]]:
    """Return a draw in which the two systems agree, apart from this share of the items."""

    def draw(chance: Random) -> tuple[int, int]:
        first = chance.randint(1, 5)
        return first, chance.randint(1, 5) if chance.random() < share else first

    return draw


def _small_gains_and_rare_losses(loss: int) -> Callable[[Random], tuple[int, int]]:
    """Return a draw, on a scale to 20, in which a gain of 1 on most items is made up for by a rare, large loss."""

    def draw(chance: Random) -> tuple[int, int]:
        if chance.randrange(loss + 1):
            return (first := chance.randint(0, 19)), first + 1
        return (first := chance.randint(loss, 20)), first - loss

    return draw


CASES = (
    Case("Scores from 1 to 5, unrelated", _now_and_then(1)),
    Case("The same, but equal on 95%", _now_and_then(0.05)),
    Case("Pass or fail, 90% passing", lambda chance: (int(chance.random() < 0.9), int(chance.random() < 0.9))),
    Case("90% gain 1, and 10% lose 9", _small_gains_and_rare_losses(9)),
    Case("95% gain 1, and 5% lose 19", _small_gains_and_rare_losses(19)),
)


def false_verdicts(case: Case, items: int, comparisons: int, *, by_interval_alone: bool = False) -> float:
    """Return the share of comparisons that give `better` or `worse`, or whose plain interval leaves out 0."""
    chance, decided = Random(items), 0
    for _ in range(comparisons):
        pairs = [tuple(map(Fraction, case.draw(chance))) for _ in range(items)]
        differences = [second - first for first, second in pairs]
        if by_interval_alone:
            low, high = (found := sample_mean(differences)).interval or (found.mean, found.mean)
            decided += not low <= 0 <= high
        else:
            reach = reach_of([score for pair in pairs for score in pair])
            decided += verdict_of(differences, reach=reach) is not Verdict.UNDECIDED
    return decided / comparisons


def main() -> None:
    """Print the share of false verdicts in each case, with that of Student's interval alone in brackets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=2000)
    comparisons, rows, worst = parser.parse_args().comparisons, [], 0.0
    for case in CASES:
        ours = [false_verdicts(case, items, comparisons) for items in SIZES]
        plain = [false_verdicts(case, items, comparisons, by_interval_alone=True) for items in SIZES]
        rows.append([case.name, *(f"{a:.1%} ({b:.0%})" for a, b in zip(ours, plain, strict=True))])
        worst = max(worst, *ours)
    print(table(["Two equal systems", *(f"{items} items" for items in SIZES)], rows), end="")
    raise SystemExit(worst > 0.05)


if __name__ == "__main__":
    main()
