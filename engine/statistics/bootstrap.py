"""How far a kappa could move with other items."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.statistics.agreement import Pair, weighted_kappa

_RESAMPLES = 1000
_TAIL = 0.025


class KappaInterval(NamedTuple):
    bounds: tuple[float, float] | None
    defined_resamples: int
    """Those in which there was a kappa."""


def kappa_intervals(tables: Sequence[Mapping[Pair, int]]) -> list[KappaInterval]:
    """A seeded 95% percentile bootstrap for each table of how often each pair of ratings occurs."""
    kappas: list[list[float]] = [[] for _ in tables]
    sizes = [sum(table.values()) for table in tables]
    for size in set(sizes) - {0}:
        # Drawing is most of the work, so tables of one size share their draws.
        alike = [(found, _Rows(table)) for found, table, own in zip(kappas, tables, sizes, strict=True) if own == size]
        chance = np.random.RandomState([0])  # NumPy keeps this stream the same in every release
        for _ in range(_RESAMPLES):
            times_drawn = np.bincount((chance.random_sample(size) * size).astype(int), minlength=size)
            for found, rows in alike:
                if (kappa := weighted_kappa(rows.table_of(times_drawn))) is not None:
                    found.append(kappa)
    return [_percentiles(sorted(found)) for found in kappas]


class _Rows:
    """A table written out as one row an item, in order of pair."""

    def __init__(self, table: Mapping[Pair, int]) -> None:
        self._pairs = sorted(table)
        self._starts = np.cumsum([0, *(table[pair] for pair in self._pairs[:-1])])

    def table_of(self, times_drawn: np.ndarray) -> dict[Pair, int]:
        return dict(zip(self._pairs, np.add.reduceat(times_drawn, self._starts).tolist(), strict=True))


def _percentiles(ordered: list[float]) -> KappaInterval:
    cut = int(_TAIL * len(ordered))
    return KappaInterval((ordered[cut], ordered[-1 - cut]) if ordered else None, len(ordered))
