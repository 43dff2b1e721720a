"""Weigh the links between neighboring rows, in two ways that suit different data.

- The *density graph* links softly but thins out where density dips, which parts overlapping classes.
- The *mutual graph* trusts only near links that both ends return, which follows thin and sparse classes.

A row's *radius* is the distance to the farthest of its neighbors. Links are measured in radii, so that dense
and sparse regions are linked alike. Labels spread over a graph with weights W and degrees D by solving a
system in its shifted Laplacian, (1 + ε)D − W. The smaller the *shift* ε, the farther they travel.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from peakspread.numerics.arrays import Array, Matrix, Sparse
from peakspread.numerics.compiled import kernel
from peakspread.structure.neighbors import FEW_COLUMNS, Neighbors

N_NEIGHBORS = 12
LONGEST_LINK = 10  # in radii of the row it points to; a longer one would join separate groups

# A link weighs exp(−sharpness · length²). One that is not returned keeps only the one-way share of that.
DENSITY_SHARPNESS = 3
DENSITY_ONE_WAY = 0.5
MUTUAL_SHARPNESS = 4  # up to twice this in flat data
MUTUAL_ONE_WAY = 0.1

# Data of at most this intrinsic dimension is *flat*. Only there can density be told from so few neighbors.
FLAT_DIMENSION = 2.5
DIMENSION_SAMPLE = 1000  # about this many rows serve to estimate the dimension
PEAK_STEPS = 5  # a row's density is compared with the highest within this many links
DENSITY_POWER = 14  # in flat data, a link is thinned by this power of the ratio of the two radii
MAX_LOG_THINNING = 14  # but to no less than about a millionth

# A label must travel the length of a class. That takes few steps in many dimensions and many in flat data.
SHIFT = 0.015
FLAT_MUTUAL_SHIFT = 3e-3
FLAT_DENSITY_SHIFT = 2e-5
TIE_SHIFT = 3e-3  # so that, in `ties`, a label counts for a few hundred steps around it


class Graph(NamedTuple):
    """An undirected graph with weights W = links + linksᵀ."""

    links: Sparse  # (n_rows, n_rows)
    shift: float  # ε: the share of a label that is lost at each step


def neighbor_count(n_rows: int, n_columns: int) -> int:
    """How many neighbors to link each row to.

    They are more with few columns, where they measure density, and fewer where they would span a small table.
    """
    wanted = int(np.clip(0.4 * np.sqrt(n_rows), 15, 22)) if n_columns <= FEW_COLUMNS else N_NEIGHBORS
    return min(wanted, round(np.sqrt(n_rows)), n_rows - 1)


def neighbor_graphs(neighbors: Neighbors, counts: Array) -> list[Graph]:
    """Return the density graph and the mutual graph. They have the same links, with different weights.

    `neighbors` lists each row's nearest rows, itself included. `counts`, of shape (n_rows,), says how many
    rows of the table each one stands for.
    """
    rows, squared = _without_self(neighbors)
    n_rows, k = rows.shape
    shorter, longer = _link_lengths(rows, squared, squared[:, -1].copy())
    starts = np.arange(n_rows + 1, dtype=np.int32) * np.int32(k)

    def weighted_links(sharpness: float, one_way: float) -> Sparse:
        # The weaker direction decides, so that hubs do not draw everything to themselves.
        weights = np.exp(-sharpness * longer) + one_way * np.exp(-sharpness * shorter)
        return sparse.csr_array((weights.ravel(), rows.ravel(), starts), (n_rows, n_rows))

    inverse_dimension = _inverse_dimension(squared)
    flatness = float(min(1, FLAT_DIMENSION * inverse_dimension)) ** 2  # from 0 to 1

    # Many rows on one point are as dense as that many within a smaller radius.
    log_radius = np.log(np.einsum("ij->i", squared)) / 2 - min(inverse_dimension, 1) * np.log(counts)
    depth = _depth_below_peak(rows, log_radius.astype(np.float32))
    relative_density = np.exp(-np.minimum(DENSITY_POWER * flatness * depth, MAX_LOG_THINNING))
    density_links = weighted_links(DENSITY_SHARPNESS, DENSITY_ONE_WAY)
    density_links.data *= np.minimum(relative_density[:, None], relative_density.take(rows)).ravel()

    mutual_links = weighted_links(MUTUAL_SHARPNESS * (1 + flatness), MUTUAL_ONE_WAY)
    return [
        Graph(density_links, SHIFT * (FLAT_DENSITY_SHIFT / SHIFT) ** flatness),
        Graph(mutual_links, SHIFT * (FLAT_MUTUAL_SHIFT / SHIFT) ** flatness),
    ]


def _without_self(neighbors: Neighbors) -> Neighbors:
    """Leave each row out of its own list. An empty place becomes a link to itself, which is cut later."""
    rows, squared = neighbors
    itself = np.arange(len(rows), dtype=np.int32)[:, None]
    if rows.shape[1] == 1:
        return Neighbors(itself, np.ones((len(rows), 1), np.float32))
    if (rows[:, :1] == itself).all():
        rows = rows[:, 1:].copy()
        squared = squared[:, 1:]
    else:  # move each row to the end of its list, if it is there at all, and drop the last place
        kept = np.argsort(rows == itself, axis=1, stable=True)[:, :-1]
        rows = np.take_along_axis(rows, kept, 1)
        squared = np.take_along_axis(squared, kept, 1)
    if np.isinf(squared[:, -1]).any():
        is_empty = np.isinf(squared)
        rows = np.where(is_empty, itself, rows)
        squared = np.maximum.accumulate(np.where(is_empty, 0, squared), axis=1)  # repeats the last real one
    return Neighbors(rows, np.maximum(squared, np.float32(1e-30)))


def _inverse_dimension(squared: Array) -> float:
    """Estimate 1 / the intrinsic dimension from (n_rows, k) squared distances (Levina and Bickel 2004)."""
    sample = squared[:: 1 + len(squared) // DIMENSION_SAMPLE]
    log_ratios = np.log(sample[:, -1:] / sample)
    n_ratios = max(sample[:, 1:].size, 1)  # the farthest neighbor's own ratio tells nothing
    estimate: float = log_ratios.sum() / (2 * n_ratios)
    return estimate


@kernel
def _link_lengths(rows: Array, squared: Array, squared_radii: Array) -> tuple[Array, Array]:
    """Measure each link's squared length in the radii of both ends. Return the shorter and the longer.

    Both are (n_rows, k), like the neighbors' `rows` and `squared` distances. The longer is infinite where the
    far end does not link back, and both are for a link that is cut.
    """
    n_rows, k = rows.shape
    shorter = np.empty_like(squared)
    longer = np.empty_like(squared)
    for row in range(n_rows):
        for i in range(k):
            other = rows[row, i]
            outward = squared[row, i] / squared_radii[row]
            backward = squared[row, i] / squared_radii[other]
            links_back = False
            if backward <= 1.001:  # only within the other's radius, up to rounding, can this row be listed
                for j in range(k):
                    links_back |= rows[other, j] == row
            shorter[row, i] = min(outward, backward) if links_back else outward
            longer[row, i] = max(outward, backward) if links_back else np.inf
            if backward > LONGEST_LINK**2 or other == row:
                shorter[row, i] = longer[row, i] = np.inf
    return shorter, longer


@kernel
def _depth_below_peak(rows: Array, log_radius: Array) -> Array:
    """How much larger each row's log radius is than the least within `PEAK_STEPS` links: (n_rows,).

    The log radii are first averaged over each row and its neighbors, the (n_rows, k) `rows`.
    """
    n_rows, k = rows.shape
    smoothed = np.empty_like(log_radius)
    for row in range(n_rows):
        total = log_radius[row]
        for i in range(k):
            total += log_radius[rows[row, i]]
        smoothed[row] = total / (k + 1)

    least = smoothed
    for _ in range(PEAK_STEPS):
        one_link_farther = np.empty_like(least)
        for row in range(n_rows):
            low = least[row]
            for i in range(k):
                low = min(low, least[np.uint32(rows[row, i])])
            one_link_farther[row] = low
        least = one_link_farther

    for row in range(n_rows):
        smoothed[row] -= least[row]
    return smoothed


def affinity_graph(affinities: Matrix) -> Graph:
    """Make a graph from a square matrix of link weights with a zero diagonal. Both directions are summed."""
    given = sparse.csr_array(affinities, dtype=np.float32)
    links = sparse.csr_array(given + given.T)
    links.eliminate_zeros()
    return Graph(links, FLAT_MUTUAL_SHIFT)


def degrees(links: Sparse) -> Array:
    """The total weight of each row's links, outward and inward, of shape (n_rows,)."""
    ones = np.ones(links.shape[0], links.dtype)
    return np.asarray(links @ ones + links.T @ ones)


def laplacian_factor(graph: Graph, vertices: Array) -> Array:
    """The dense lower Cholesky factor of (1 + ε)D − W among these ascending `vertices`, rows of the graph."""
    links = graph.links
    if len(vertices) < links.shape[0]:
        links = links[vertices][:, vertices]
    system = -(links + links.T).astype(np.float64).toarray()
    vertex_degrees = 1e-12 - system.sum(axis=1)  # above 0 even for a vertex with no link
    system[np.diag_indices_from(system)] += (1 + graph.shift) * vertex_degrees
    # The system is symmetric, and its transpose has the layout that LAPACK can overwrite without a copy.
    return np.asarray(linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False))


def ties(links: Sparse, vertices: Array) -> Array:
    """How well a label at one of these `vertices` would reach another: (n_vertices, n_vertices), from 0 to 1.

    This is the inverse of the shifted Laplacian, scaled to have ones on its diagonal.
    """
    factor = laplacian_factor(Graph(links, TIE_SHIFT), vertices)
    lower_triangle, _ = linalg.lapack.dpotri(factor, lower=True)
    del factor  # each of these tables may take tens of megabytes
    scale = lower_triangle.diagonal() ** -0.5
    scaled_inverse = np.maximum(lower_triangle, lower_triangle.T) * scale * scale[:, None]
    return np.asarray(np.maximum(scaled_inverse, 1e-20), np.float32)
