"""Gather each center's cluster (the paper's Algorithm 2)."""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel

NO_PARENT = -1


class Clusters(NamedTuple):
    centers: Array  # row numbers
    of_row: Array  # each row's center, as a position in `centers`


def follow_parents(parents: Array, centers: Array) -> Clusters:
    """Put each row in the cluster of the first center on its line of parents, which must hold no loop.

    A row with `NO_PARENT` that is not among `centers` becomes one, after them.
    """
    centers = np.concatenate([centers, np.setdiff1d(np.flatnonzero(parents == NO_PARENT), centers)])
    of_row = np.full(len(parents), -1)
    of_row[centers] = np.arange(len(centers))
    _inherit(parents, of_row)
    return Clusters(centers, of_row)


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
