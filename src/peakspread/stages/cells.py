"""Choose centers that cover the rows, and gather each center's cell (the paper's Algorithms 1 and 2)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.compiled import kernel

NO_PARENT = -1
WINDOW = 4096


class Cells(NamedTuple):
    centers: Array  # row numbers
    of_row: Array  # each row's center, as a position in `centers`


def cover(order: Array, n_rows: int, neighbors_of: Callable[[Array], Array], batch: int = WINDOW) -> Array:
    """Visit the rows in `order`. One that is not yet covered becomes a center and covers its neighbors.

    `neighbors_of(rows)` gives a line of row numbers for each; a table's `__getitem__` will do.
    It is asked about at most `batch` uncovered rows at a time, so a costly search is seldom wasted.
    """
    covered = np.zeros(n_rows, bool)
    centers = [order[:0]]
    for start in range(0, len(order), WINDOW):
        waiting = order[start : start + WINDOW]
        while len(waiting := waiting[~covered[waiting]]):
            rows, waiting = waiting[:batch], waiting[batch:]
            centers.append(rows[_claim(rows, np.ascontiguousarray(neighbors_of(rows)), covered)])
    return np.concatenate(centers)


@kernel
def _claim(rows: Array, neighbors: Array, covered: Array) -> Array:
    chosen = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        chosen[i] = not covered[rows[i]]
        if chosen[i]:
            for j in range(neighbors.shape[1]):
                covered[neighbors[i, j]] = True
    return chosen


def follow_parents(parents: Array, centers: Array) -> Cells:
    """Put each row in the cell of the first center on its line of parents, which must hold no loop.

    A row with `NO_PARENT` that is not among `centers` becomes one, after them.
    """
    centers = np.concatenate([centers, np.setdiff1d(np.flatnonzero(parents == NO_PARENT), centers)])
    of_row = np.full(len(parents), -1)
    of_row[centers] = np.arange(len(centers))
    _inherit(parents, of_row)
    return Cells(centers, of_row)


@kernel
def _inherit(parents: Array, of_row: Array) -> None:
    for row in range(len(parents)):
        top = row
        while of_row[top] < 0:
            top = parents[top]
        # Settling the whole line keeps the total work linear.
        while of_row[row] < 0:
            of_row[row], row = of_row[top], parents[row]


def class_counts(nodes: Array, codes: Array, n_nodes: int) -> Array:
    """Count, for each node and class, the labels that lie there."""
    counts = np.zeros((n_nodes, codes.max() + 1))
    np.add.at(counts, (nodes, codes), 1)
    return counts
