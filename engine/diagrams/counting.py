"""Count how often several diagrams' values occur together, without building the diagram of all of them."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.diagrams.store import Diagram, DiagramStore, Operands

_ROWS_IN_A_STEP = 8  # arrays are that much quicker


def joint_tally(store: DiagramStore, diagrams: Sequence[Diagram]) -> Counter[Operands]:
    """Count the combinations that lead to each tuple of leaves, with one leaf from each diagram.

    This takes one variable at a time. It keeps only the frontier, which is the tuples of nodes that the variables so
    far lead to, with the number of paths to each.
    """
    nodes = [store.nodes(diagram) for diagram in diagrams]
    frontier = [np.array([len(reachable) - 1]) for reachable in nodes]  # indexes into `nodes`, where the root is last
    paths = np.ones(1, dtype=np.int64 if math.prod(store.sizes) < 2**63 else object)
    for variable, size in enumerate(store.sizes):
        store.spend(len(paths) * size // _ROWS_IN_A_STEP)
        frontier = [
            _children(store, reachable, indexes, variable) for reachable, indexes in zip(nodes, frontier, strict=True)
        ]
        frontier, paths = _merge_equal(frontier, np.repeat(paths, size), list(map(len, nodes)))
    leaves = [[reachable[index] for index in indexes] for reachable, indexes in zip(nodes, frontier, strict=True)]
    return Counter(dict(zip(zip(*leaves, strict=True), paths.tolist(), strict=True)))


def _children(store: DiagramStore, nodes: list[Diagram], indexes: np.ndarray, variable: int) -> np.ndarray:
    """Advance one diagram's part of the frontier past a variable, and return the new indexes into `nodes`.

    The array is flat: for each of `indexes`, it has the node reached at each position of the variable.
    """
    is_met = np.zeros(len(nodes), dtype=bool)
    is_met[indexes] = True
    met = [nodes[index] for index in np.flatnonzero(is_met)]
    rows = [
        store.contents[node] if store.variables[node] == variable else [node] * store.sizes[variable] for node in met
    ]
    return np.ravel(np.searchsorted(nodes, rows)[np.cumsum(is_met)[indexes] - 1])


def _merge_equal(
    frontier: list[np.ndarray], paths: np.ndarray, widths: list[int]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Merge the frontier's equal tuples, and add up their paths. `widths` has each diagram's number of nodes."""
    keys = np.zeros(len(paths), dtype=np.int64 if math.prod(widths) < 2**63 else object)
    for indexes, width in zip(frontier, widths, strict=True):
        keys = keys * width + indexes
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return [indexes[order[starts]] for indexes in frontier], np.add.reduceat(paths[order], starts)
