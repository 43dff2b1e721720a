"""Weigh the links between neighboring rows, in two ways that suit different data."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from peakspread.numerics.arrays import Array, Matrix, Sparse
from peakspread.numerics.compiled import kernel
from peakspread.structure.neighbors import FEW_COLUMNS, Neighbors

LONGEST_LINK = 10  # in radii of the row it points to; a longer one would join separate groups
DENSITY_POWER = 14
PEAK_STEPS = 5
# A label must travel the length of a class. That takes few steps in many dimensions and many in few.
SHIFT, FLAT_MUTUAL_SHIFT, FLAT_DENSITY_SHIFT = 0.015, 3e-3, 2e-5
TIE_SHIFT = 3e-3  # so a label counts for a few hundred steps around it


class Graph(NamedTuple):
    """An undirected graph with weights W = links + linksᵀ."""

    links: Sparse
    shift: float  # the Laplacian shift ε: the share of a label that is lost at each step


def neighbor_count(n_rows: int, n_columns: int) -> int:
    """More in few dimensions, where they measure density, and fewer where they would span a small table."""
    wanted = int(np.clip(0.4 * np.sqrt(n_rows), 15, 22)) if n_columns <= FEW_COLUMNS else 12
    return min(wanted, round(np.sqrt(n_rows)), n_rows - 1)


def neighbor_graphs(neighbors: Neighbors, counts: Array) -> list[Graph]:
    """Return the density-weighted and the mutual-neighbor graph. `neighbors` include the rows themselves.

    The first links softly but thins out where density dips, which parts overlapping classes.
    The second trusts only the nearest links, which follows thin and sparse classes.
    """
    rows, squared = _others(neighbors)
    radii = squared[:, -1].copy()
    near, far = _both_ways(rows, squared, radii)
    starts = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(rows.shape[1])

    def links(sharpness: float, one_way: float) -> Sparse:
        # The weaker direction decides, so that hubs do not draw everything to themselves.
        weights = np.exp(-sharpness * far) + one_way * np.exp(-sharpness * near)
        return sparse.csr_array((weights.ravel(), rows.ravel(), starts), (len(rows),) * 2)

    # Density can be told from so few neighbors only where the data has few dimensions.
    some = squared[:: 1 + len(rows) // 1000]
    inverse_dimension = np.log(some[:, -1:] / some).sum() / (2 * max(some[:, 1:].size, 1))
    flatness = float(min(1, 2.5 * inverse_dimension)) ** 2
    # Many rows on one point are as dense as that many within a smaller radius.
    log_radius = np.log(np.einsum("ij->i", squared)) / 2 - min(inverse_dimension, 1) * np.log(counts)
    depth = _depth(rows, log_radius.astype(np.float32))
    height = np.exp(-np.minimum(DENSITY_POWER * flatness * depth, 14))  # at least a millionth
    by_density = links(sharpness=3, one_way=0.5)
    by_density.data *= np.minimum(height[:, None], height.take(rows)).ravel()
    return [
        Graph(by_density, SHIFT * (FLAT_DENSITY_SHIFT / SHIFT) ** flatness),
        Graph(
            links(sharpness=4 + 4 * flatness, one_way=0.1), SHIFT * (FLAT_MUTUAL_SHIFT / SHIFT) ** flatness
        ),
    ]


def _others(neighbors: Neighbors) -> Neighbors:
    """Leave each row out of its own list. An empty place becomes a link to the row itself."""
    rows, squared = neighbors
    own = np.arange(len(rows), dtype=np.int32)[:, None]
    if rows.shape[1] == 1:
        return Neighbors(own, np.ones((len(rows), 1), np.float32))
    if (rows[:, :1] == own).all():
        rows, squared = rows[:, 1:].copy(), squared[:, 1:]
    else:
        order = np.argsort(rows == own, axis=1, stable=True)[:, :-1]
        rows, squared = np.take_along_axis(rows, order, 1), np.take_along_axis(squared, order, 1)
    if np.isinf(squared[:, -1]).any():
        empty = np.isinf(squared)
        rows, squared = np.where(empty, own, rows), np.maximum.accumulate(np.where(empty, 0, squared), axis=1)
    return Neighbors(rows, np.maximum(squared, np.float32(1e-30)))


@kernel
def _both_ways(rows: Array, squared: Array, radii: Array) -> tuple[Array, Array]:
    """Each link's squared length in radii of either end: the smaller and the larger of the two.

    The larger is infinite where the far end does not link back, and both are for a link that is cut.
    """
    near, far = np.empty_like(squared), np.empty_like(squared)
    for row in range(rows.shape[0]):
        for i in range(rows.shape[1]):
            other, links_back = rows[row, i], False
            out, back = squared[row, i] / radii[row], squared[row, i] / radii[other]
            if back <= 1.001:
                for j in range(rows.shape[1]):
                    links_back |= rows[other, j] == row
            near[row, i], far[row, i] = (min(out, back), max(out, back)) if links_back else (out, np.inf)
            if back > LONGEST_LINK**2 or other == row:
                near[row, i] = far[row, i] = np.inf
    return near, far


@kernel
def _depth(rows: Array, log_radius: Array) -> Array:
    """How much larger each row's smoothed log radius is than that of the densest row a few links away."""
    n_rows, k = rows.shape
    smoothed = np.empty_like(log_radius)
    for row in range(n_rows):
        total = log_radius[row]
        for i in range(k):
            total += log_radius[rows[row, i]]
        smoothed[row] = total / (k + 1)
    least = smoothed
    for _ in range(PEAK_STEPS):
        nearby = np.empty_like(least)
        for row in range(n_rows):
            low = least[row]
            for i in range(k):
                low = min(low, least[np.uint32(rows[row, i])])
            nearby[row] = low
        least = nearby
    for row in range(n_rows):
        smoothed[row] -= least[row]
    return smoothed


def affinity_graph(affinities: Matrix) -> Graph:
    """Take ready weights, which have no self-links, the same in both directions."""
    given = sparse.csr_array(affinities, dtype=np.float32)
    links = sparse.csr_array(given + given.T)
    links.eliminate_zeros()
    return Graph(links, FLAT_MUTUAL_SHIFT)


def degrees(links: Sparse) -> Array:
    ones = np.ones(links.shape[0], links.dtype)
    return np.asarray(links @ ones + links.T @ ones)


def laplacian_factor(graph: Graph, vertices: Array) -> Array:
    """The dense lower Cholesky factor of (1 + ε)D − W among these `vertices`."""
    links = graph.links if len(vertices) == graph.links.shape[0] else graph.links[vertices][:, vertices]
    system = -(links + links.T).astype(np.float64).toarray()
    system[np.diag_indices_from(system)] += (1 + graph.shift) * (
        1e-12 - system.sum(axis=1)
    )  # some have no link
    return np.asarray(linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False))


def ties(links: Sparse, vertices: Array) -> Array:
    """How well a label at one of these `vertices` would reach another, from 0 to 1."""
    lower = linalg.lapack.dpotri(laplacian_factor(Graph(links, TIE_SHIFT), vertices), lower=True)[0]
    scale = lower.diagonal() ** -0.5
    return np.asarray(np.maximum(np.maximum(lower, lower.T) * scale * scale[:, None], 1e-20), np.float32)
