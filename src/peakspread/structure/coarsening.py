"""Shrink the row graph to a small graph between density peaks."""

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.compiled import kernel
from peakspread.structure.clusters import NO_PARENT, Clusters, follow_parents
from peakspread.structure.graph import degrees

MAX_CLUSTERS = 1800


def find_clusters(links: Sparse, n_columns: int) -> Clusters:
    """Gather the rows into clusters, each around a center that is denser than its members.

    A row's density is its weight in the graph, and its parent is the denser row it is most strongly
    linked to. Rows with no parent are peaks, and so centers. So is a row with K followers.
    K aims at 7√n clusters, or more with many columns, which keeps their graph small enough to solve directly.
    """
    target = min(np.sqrt(links.shape[0] * max(50, 4 * n_columns)), MAX_CLUSTERS)
    clusters = _gather(links, np.full(links.shape[0], target / links.shape[0]))
    # Some graphs have far more peaks than that. Their smaller clusters are gathered in turn.
    while len(clusters.centers) > target + 300:
        sizes = np.bincount(clusters.of_row)
        larger = _gather(between_clusters(links, clusters), sizes / (np.sort(sizes)[-int(target / 2)] + 1))
        if len(larger.centers) > 0.95 * len(clusters.centers):
            break
        clusters = Clusters(clusters.centers[larger.centers], larger.of_row[clusters.of_row])
    return clusters


def _gather(links: Sparse, shares: Array) -> Clusters:
    order = np.argsort(degrees(links), stable=True)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    parents, is_center = _climb(links.indptr, links.indices, links.data, order, rank, shares)
    return follow_parents(parents, order[is_center[order]][::-1])


@kernel
def _climb(
    starts: Array, targets: Array, weights: Array, order: Array, rank: Array, shares: Array
) -> tuple[Array, Array]:
    """Find each row's parent, then pass shares of a cluster upwards until they make a whole one."""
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


def membership(clusters: Clusters, weights: Array) -> Sparse:
    """The matrix that sums the rows of each cluster, with these weights."""
    shape = (len(clusters.centers), len(weights))
    return sparse.csc_array((weights, clusters.of_row, np.arange(len(weights) + 1)), shape).tocsr()


def between_clusters(links: Sparse, clusters: Clusters) -> Sparse:
    """Sum the links between clusters, and within each on the diagonal. This keeps the shape of the data."""
    shape = (links.shape[0], len(clusters.centers))
    to_clusters = sparse.csr_array((links.data, clusters.of_row[links.indices], links.indptr), shape)
    return membership(clusters, np.ones(links.shape[0], links.dtype)) @ to_clusters
