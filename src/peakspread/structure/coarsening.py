"""Shrink a graph between rows to a small graph between clusters, on which labels can be spread exactly.

A row's *density* is the total weight of its links, and its *parent* is the denser row to which it is most
strongly linked. A row with no parent is a density *peak*. Each peak is the *center* of a cluster, and so is
each row that has gathered enough followers. Every other row is in its parent's cluster.

A graph is given as sparse (n_rows, n_rows) `links`, and its weights are links + linksᵀ.
"""

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.compiled import kernel
from peakspread.structure.clusters import NO_PARENT, Clusters, follow_parents
from peakspread.structure.graph import degrees

MAX_CLUSTERS = 1800  # the most that are aimed at
SPARE_CLUSTERS = 300  # so many more than the aim are let be
STALLED_SHARE = 0.95  # a round of merging that would leave more of the clusters than this is not worth it


def find_clusters(links: Sparse, n_columns: int) -> Clusters:
    """Gather the graph's rows into clusters.

    The aim is about 7√n_rows clusters, or 2√(n_rows · n_columns) if the rows' points have many columns.
    """
    n_rows = links.shape[0]
    target = min(np.sqrt(n_rows * max(50, 4 * n_columns)), MAX_CLUSTERS)
    clusters = _gather(links, shares=np.full(n_rows, target / n_rows))

    # Some graphs have far more peaks than that. Their smaller clusters are gathered in turn.
    while len(clusters.centers) > target + SPARE_CLUSTERS:
        sizes = np.bincount(clusters.of_row)
        full_size = np.sort(sizes)[-int(target / 2)] + 1  # fewer than half the target are this large already
        merged = _gather(between_clusters(links, clusters), shares=sizes / full_size)
        if len(merged.centers) > STALLED_SHARE * len(clusters.centers):
            break
        clusters = Clusters(clusters.centers[merged.centers], merged.of_row[clusters.of_row])
    return clusters


def _gather(links: Sparse, shares: Array) -> Clusters:
    """Cluster the rows, the densest center first. `shares` says how much of a full cluster each row is."""
    by_density = np.argsort(degrees(links), stable=True)
    rank = np.empty_like(by_density)
    rank[by_density] = np.arange(len(by_density))
    parents, is_center = _climb(links.indptr, links.indices, links.data, by_density, rank, shares)
    centers = by_density[is_center[by_density]]
    return follow_parents(parents, centers[::-1])


@kernel
def _climb(
    starts: Array, targets: Array, weights: Array, by_density: Array, rank: Array, shares: Array
) -> tuple[Array, Array]:
    """Return each row's parent, and whether it is a center. `shares` is overwritten.

    `starts`, `targets` and `weights` are the links in CSR form. `by_density` lists the rows from the least
    dense, and `rank` is each row's position in that list.
    """
    n_rows = len(by_density)
    parents = np.empty_like(by_density)
    parents[:] = NO_PARENT
    parent_weights = np.empty_like(shares)
    parent_weights[:] = 0
    for row in range(n_rows):
        for link in range(starts[row], starts[row + 1]):
            other = np.int64(targets[link])
            sparser, denser = (row, other) if rank[row] < rank[other] else (other, row)
            if weights[link] > parent_weights[sparser] and sparser != denser:
                parents[sparser] = denser
                parent_weights[sparser] = weights[link]

    # Each row passes its share, with those of its followers, to its parent, until they make a full cluster.
    is_center = np.empty(n_rows, np.bool_)
    for row in by_density:
        is_center[row] = parents[row] == NO_PARENT or shares[row] >= 1
        if not is_center[row]:
            shares[parents[row]] += shares[row]
    return parents, is_center


def membership(clusters: Clusters, weights: Array) -> Sparse:
    """The (n_clusters, n_rows) matrix that sums the rows of each cluster, each row times its weight."""
    shape = (len(clusters.centers), len(weights))
    column_starts = np.arange(len(weights) + 1)  # one entry in each column
    return sparse.csc_array((weights, clusters.of_row, column_starts), shape).tocsr()


def between_clusters(links: Sparse, clusters: Clusters) -> Sparse:
    """Sum the links into an (n_clusters, n_clusters) matrix. Those within a cluster go on the diagonal."""
    n_rows = links.shape[0]
    shape = (n_rows, len(clusters.centers))
    rows_to_clusters = sparse.csr_array((links.data, clusters.of_row[links.indices], links.indptr), shape)
    return membership(clusters, np.ones(n_rows, links.dtype)) @ rows_to_clusters
