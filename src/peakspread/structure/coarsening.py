"""Shrink the row graph to a small graph between density peaks."""

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.compiled import kernel
from peakspread.structure.clusters import NO_PARENT, Cells, follow_parents
from peakspread.structure.graph import degrees

MAX_CELLS = 1800


def find_cells(links: Sparse, n_columns: int) -> Cells:
    """Gather the rows into cells, each around a center that is denser than its members.

    A row's density is its weight in the graph, and its parent is the denser row it is most strongly
    linked to. Rows with no parent are peaks, and so centers. So is a row with K followers.
    K aims at 7√n cells, or more with many columns, which keeps their graph small enough to solve directly.
    """
    target = min(np.sqrt(links.shape[0] * max(50, 4 * n_columns)), MAX_CELLS)
    cells = _gather(links, np.full(links.shape[0], target / links.shape[0]))
    # Some graphs have far more peaks than that. Their smaller cells are gathered in turn.
    while len(cells.centers) > target + 300:
        sizes = np.bincount(cells.of_row)
        larger = _gather(between_cells(links, cells), sizes / (np.sort(sizes)[-int(target / 2)] + 1))
        if len(larger.centers) > 0.95 * len(cells.centers):
            break
        cells = Cells(cells.centers[larger.centers], larger.of_row[cells.of_row])
    return cells


def _gather(links: Sparse, shares: Array) -> Cells:
    order = np.argsort(degrees(links), stable=True)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    parents, is_center = _climb(links.indptr, links.indices, links.data, order, rank, shares)
    return follow_parents(parents, order[is_center[order]][::-1])


@kernel
def _climb(
    starts: Array, targets: Array, weights: Array, order: Array, rank: Array, shares: Array
) -> tuple[Array, Array]:
    """Find each row's parent, then pass shares of a cell upwards until they make a whole one."""
    parents, strongest = np.empty_like(order), np.empty_like(shares)
    parents[:], strongest[:] = NO_PARENT, 0
    for row in range(len(order)):
        for link in range(starts[row], starts[row + 1]):
            other = np.int64(targets[link])
            low, high = (row, other) if rank[row] < rank[other] else (other, row)
            if weights[link] > strongest[low] and low != high:
                parents[low], strongest[low] = high, weights[link]
    is_center = np.empty(len(order), np.bool_)
    for row in order:
        is_center[row] = parents[row] == NO_PARENT or shares[row] >= 1
        if not is_center[row]:
            shares[parents[row]] += shares[row]
    return parents, is_center


def membership(cells: Cells, weights: Array) -> Sparse:
    """The matrix that sums the rows of each cell, with these weights."""
    shape = (len(cells.centers), len(weights))
    return sparse.csc_array((weights, cells.of_row, np.arange(len(weights) + 1)), shape).tocsr()


def between_cells(links: Sparse, cells: Cells) -> Sparse:
    """Sum the links between cells, and within each on the diagonal. This keeps the shape of the data."""
    shape = (links.shape[0], len(cells.centers))
    to_cells = sparse.csr_array((links.data, cells.of_row[links.indices], links.indptr), shape)
    return membership(cells, np.ones(links.shape[0], links.dtype)) @ to_cells
