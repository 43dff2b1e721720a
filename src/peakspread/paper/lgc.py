"""Learning with local and global consistency (Zhou et al. 2004): its graph, its spreading, its result."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.threads import map_blocks
from peakspread.paper.posterior import Posterior
from peakspread.paper.spreading import spreader
from peakspread.structure.neighbors import exact_index, find_neighbors

Spread = Callable[[Array], Posterior]  # from Y, of shape (n_nodes, n_classes), to each node's result

DENSE_NODES = 20_000  # 3.2 GB of weights
FAINT = float(np.finfo(np.float64).eps)  # a weight below this is lost beside 1: no real path
REACH = float(np.sqrt(-2 * np.log(FAINT)))  # the distance, in σ, at which a weight becomes faint


def dense_lgc(points: Array, sigma: float, alpha: float) -> Spread:
    """Prepare LGC on the full Gaussian graph between `points`."""
    weights = gaussian_graph(points, sigma)
    parts = _connected_parts(weights)
    spread = graph_lgc(points, weights, alpha)

    def spread_within_parts(seeds: Array) -> Posterior:
        distributions, empty = spread(seeds)
        labeled_parts = parts[seeds.any(axis=1)]
        return Posterior(distributions, empty | ~np.isin(parts, labeled_parts))

    return spread_within_parts


def graph_lgc(points: Array, weights: Matrix, alpha: float) -> Spread:
    """Prepare F = (1 − α)(I − αS)⁻¹Y, the limit of F ← αSF + (1 − α)Y. A dense W is overwritten."""
    solve = spreader(np.full(len(points), 1 / alpha), normalized(weights))
    return lambda seeds: read_scores(points, solve(seeds))  # constant factors cancel in the shares


def gaussian_graph(points: Array, sigma: float) -> Array:
    """Return the dense matrix w_ij = exp(−d_ij² / 2σ²), with w_ii = 0."""
    weights = np.empty((len(points), len(points)))

    def fill(block: slice) -> None:
        squared = cdist(points[block], points, "sqeuclidean", out=weights[block])
        np.exp(np.multiply(squared, -0.5 / sigma**2, out=squared), out=squared)

    map_blocks(fill, len(points), 128)
    np.fill_diagonal(weights, 0)
    return weights


def _connected_parts(weights: Array) -> Array:
    """Name each node's part of a dense graph, where faint edges join nothing."""
    parts = np.arange(len(weights))
    unseen = np.ones(len(weights), bool)
    while unseen.any():
        root = unseen.argmax()
        frontier = [root]
        unseen[root] = False
        while frontier and unseen.any():
            found = np.flatnonzero(unseen & (weights[frontier.pop()] > FAINT))
            parts[found] = root
            unseen[found] = False
            frontier.extend(found)
    return parts


def normalized(weights: Matrix) -> Matrix:
    """Return S = D^−½ W D^−½, in place if W is dense. A node with no edges keeps none."""
    degrees = weights.sum(axis=1)
    scale = np.where(degrees > 0, degrees, 1) ** -0.5
    if sparse.issparse(weights):
        return sparse.diags_array(scale) @ weights @ sparse.diags_array(scale)
    weights *= scale
    weights *= scale[:, None]
    return weights


def read_scores(points: Array, scores: Array) -> Posterior:
    """Turn scores into distributions. A node with none is isolated and copies the nearest that has some."""
    scores = np.maximum(scores, 0)
    reached = scores.sum(axis=1) > 0
    scores = scores[nearest_of(reached, points)]
    return Posterior(scores / scores.sum(axis=1, keepdims=True), ~reached)


def nearest_of(chosen: Array, points: Array) -> Array:
    """Return, for each point, the nearest one that the mask has `chosen`."""
    nearest = np.arange(len(points))
    if not chosen.all():
        found = find_neighbors(exact_index(points[chosen]), points[~chosen], 1)
        nearest[~chosen] = nearest[chosen][found.rows[:, 0]]
    return nearest
