"""Count how often several diagrams' values occur together, without building the diagram of all of them."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.diagrams.store import Diagram, DiagramStore, Operands

_ROWS_IN_A_STEP = 8  # arrays are that much quicker


def joint_tally(store: DiagramStore, diagrams: Sequence[Diagram]) -> Counter[Operands]:
    """How many combinations end at each tuple of leaves. It goes a variable at a time, and keeps only the frontier."""
    nodes = [store.reached(diagram) for diagram in diagrams]
    frontier = [np.array([len(own) - 1]) for own in nodes]  # by place in `nodes`, where the root is last
    paths = np.ones(1, dtype=np.int64 if math.prod(store.sizes) < 2**63 else object)
    for variable, size in enumerate(store.sizes):
        store.spend(len(paths) * size // _ROWS_IN_A_STEP)
        frontier = [_children(store, own, places, variable) for own, places in zip(nodes, frontier, strict=True)]
        frontier, paths = _merged(frontier, np.repeat(paths, size), list(map(len, nodes)))
    leaves = [[own[place] for place in places] for own, places in zip(nodes, frontier, strict=True)]
    return Counter(dict(zip(zip(*leaves, strict=True), paths.tolist(), strict=True)))


def _children(store: DiagramStore, nodes: list[Diagram], places: np.ndarray, variable: int) -> np.ndarray:
    """For each place, where each position of the variable leads, all in one row."""
    is_met = np.zeros(len(nodes), dtype=bool)
    is_met[places] = True
    met = [nodes[place] for place in np.flatnonzero(is_met)]
    rows = [
        store.contents[node] if store.variables[node] == variable else [node] * store.sizes[variable] for node in met
    ]
    return np.ravel(np.searchsorted(nodes, rows)[np.cumsum(is_met)[places] - 1])


def _merged(frontier: list[np.ndarray], paths: np.ndarray, widths: list[int]) -> tuple[list[np.ndarray], np.ndarray]:
    """Equal tuples become one, with the sum of their paths."""
    keys = np.zeros(len(paths), dtype=np.int64 if math.prod(widths) < 2**63 else object)
    for places, width in zip(frontier, widths, strict=True):
        keys = keys * width + places
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return [places[order[starts]] for places in frontier], np.add.reduceat(paths[order], starts)
