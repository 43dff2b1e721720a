"""Choose centers that cover the rows (the paper's Algorithm 1)."""

from collections.abc import Callable

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel

WINDOW = 4096


def cover(order: Array, n_rows: int, neighbors_of: Callable[[Array], Array], batch: int = WINDOW) -> Array:
    """Visit the rows in `order`. One that is not yet covered becomes a center and covers its neighbors.

    `neighbors_of(rows)` gives their neighbors, of shape (len(rows), k).
    It is asked about at most `batch` uncovered rows at a time, so a costly search is seldom wasted.
    """
    covered = np.zeros(n_rows, bool)
    centers = [order[:0]]
    for start in range(0, len(order), WINDOW):
        waiting = order[start : start + WINDOW]
        while len(waiting := waiting[~covered[waiting]]):
            rows = waiting[:batch]
            neighbors = np.ascontiguousarray(neighbors_of(rows))
            centers.append(rows[_claim(rows, neighbors, covered)])
            waiting = waiting[batch:]
    return np.concatenate(centers)


@kernel
def _claim(rows: Array, neighbors: Array, covered: Array) -> Array:
    """Return which of `rows` become centers, and mark their neighbors in `covered`."""
    chosen = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        chosen[i] = not covered[rows[i]]
        if chosen[i]:
            for j in range(neighbors.shape[1]):
                covered[neighbors[i, j]] = True
    return chosen
