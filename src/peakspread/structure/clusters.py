"""Gather rows into clusters by following their parents (Algorithm 2 of the paper that `paper/` implements).

A row's *parent* is a denser row near it. Some rows are *centers*. A *cluster* is a center with all the rows
whose chain of parents reaches that center before any other.
"""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel

NO_PARENT = -1


class Clusters(NamedTuple):
    """A partition of some rows. Cluster i is the one around `centers[i]`."""

    centers: Array  # (n_clusters,) row numbers
    of_row: Array  # (n_rows,) each row's cluster


def follow_parents(parents: Array, centers: Array) -> Clusters:
    """Put each row in the cluster of the first center on its chain of `parents`, which must hold no loop.

    `parents` has a row number or `NO_PARENT` for each row. A row that has no parent and is not among
    `centers` becomes a center too, after them.
    """
    roots = np.flatnonzero(parents == NO_PARENT)
    centers = np.concatenate([centers, np.setdiff1d(roots, centers)])
    of_row = np.full(len(parents), -1)
    of_row[centers] = np.arange(len(centers))
    _inherit(parents, of_row)
    return Clusters(centers, of_row)


@kernel
def _inherit(parents: Array, of_row: Array) -> None:
    """Replace each −1 in `of_row` by the cluster of the row's nearest ancestor that has one."""
    for row in range(len(parents)):
        ancestor = row
        while of_row[ancestor] < 0:
            ancestor = parents[ancestor]
        # Settling the whole chain keeps the total work linear.
        on_chain = row
        while of_row[on_chain] < 0:
            of_row[on_chain] = of_row[ancestor]
            on_chain = parents[on_chain]
