"""Bootstrap intervals for kappa, which say how far it could move with other items."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

_RESAMPLES = 1000
_TAIL = 0.025


PairCounts = Mapping[Any, int]
"""This says how often each pair of ratings occurs. It is also called a table."""
Kappa = Callable[[PairCounts], float | None]
"""A form of kappa, weighted or not, is a function of a table."""


class KappaInterval(NamedTuple):
    """A 95% interval for a kappa. It has no bounds if no resample had a kappa."""

    bounds: tuple[float, float] | None
    defined_resamples: int
    """This counts the resamples in which kappa was defined."""


def kappa_intervals(tables: Sequence[PairCounts], forms: Sequence[Kappa]) -> list[KappaInterval]:
    """Return a seeded 95% percentile bootstrap interval for each PairCounts, using its kappa function in `forms`."""
    kappas: list[list[float]] = [[] for _ in tables]
    sizes = [sum(table.values()) for table in tables]
    for size in set(sizes) - {0}:
        # Drawing is most of the work, so tables of one size share their draws.
        same_size = [(kappas[at], _ItemRows(tables[at]), forms[at]) for at, own in enumerate(sizes) if own == size]
        generator = np.random.RandomState([0])  # NumPy keeps this stream the same in every release
        for _ in range(_RESAMPLES):
            times_drawn = np.bincount((generator.random_sample(size) * size).astype(int), minlength=size)
            for found, rows, form in same_size:
                if (kappa := form(rows.table_of(times_drawn))) is not None:
                    found.append(kappa)
    return [_percentiles(sorted(found)) for found in kappas]


class _ItemRows:
    """A PairCounts seen as one row for each item, sorted by pair, so that items can be resampled from it."""

    def __init__(self, table: PairCounts) -> None:
        self._pairs = sorted(table)
        self._starts = np.cumsum([0, *(table[pair] for pair in self._pairs[:-1])])

    def table_of(self, times_drawn: np.ndarray) -> PairCounts:
        """Return the PairCounts of a resample, from how often each row was drawn."""
        return dict(zip(self._pairs, np.add.reduceat(times_drawn, self._starts).tolist(), strict=True))


def _percentiles(ordered: list[float]) -> KappaInterval:
    """Return the interval that holds the middle 95% of some sorted kappas."""
    cut = int(_TAIL * len(ordered))
    return KappaInterval((ordered[cut], ordered[-1 - cut]) if ordered else None, len(ordered))
