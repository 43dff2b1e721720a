"""The k-nearest-neighbor graph, and the two variants of LGC that run on it."""

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Sparse
from peakspread.paper.lgc import graph_lgc, nearest_of, normalized, read_scores
from peakspread.paper.posterior import Posterior
from peakspread.paper.spreading import spreader
from peakspread.structure.neighbors import Neighbors, exact_index, find_neighbors

LEAK = 1e-10  # keeps a part with no label from making the system singular


def other_neighbors(points: Array, k: int) -> Neighbors:
    """Find each distinct point's `k` nearest others, or all of them if there are fewer."""
    rows, squared = find_neighbors(exact_index(points), points, min(k + 1, len(points)))
    return Neighbors(rows[:, 1:], squared[:, 1:])


def edges(neighbors: Array, values: Array) -> Sparse:
    """Return the square matrix with `values[i, j]` at row i, column `neighbors[i, j]`."""
    n_nodes, k = neighbors.shape
    return sparse.csr_array(
        (values.ravel(), neighbors.ravel(), k * np.arange(n_nodes + 1)), (n_nodes, n_nodes)
    )


def typical_reach(squared: Array) -> float:
    """Return the mean distance to the last of each point's neighbors, or 1 if there are none."""
    return float(np.sqrt(squared[:, -1]).mean()) if squared.size else 1.0


def knn_graph(points: Array, k: int, sigma: float | None) -> Sparse:
    """Join two points, with weight exp(−d² / 2σ²), if either is among the other's `k` nearest."""
    rows, squared = other_neighbors(points, k)
    sigma = sigma or typical_reach(squared)
    weights = edges(rows, np.exp(-0.5 * squared / sigma**2))
    return weights.maximum(weights.T)


def clamped_spreading(points: Array, weights: Sparse, seeds: Array) -> Posterior:
    """Return the limit of F ← SF with the labeled nodes reset: F_u = (I − S_uu)⁻¹ S_ul Y_l."""
    free = np.flatnonzero(~seeds.any(axis=1))
    scores = seeds.copy()
    if len(free):
        steps = sparse.csr_array(normalized(weights))[free]
        solve = spreader(np.full(len(free), 1 + LEAK), steps[:, free])
        scores[free] = solve(steps @ seeds)
    return read_scores(points, scores)


def noise(points: Array, weights: Sparse, seeds: Array, share: float) -> Array:
    """Flag the `share` of the unlabeled nodes that are least similar to any one class."""
    labeled = seeds.sum(axis=1) > 0
    similarity = (weights @ seeds[nearest_of(labeled, points)]).max(axis=1)
    least_first = np.argsort(np.where(labeled, np.inf, similarity), kind="stable")
    n_noise = int(share * np.sum(~labeled))
    return np.isin(np.arange(len(points)), least_first[:n_noise])


def lgc_without_noise(points: Array, weights: Sparse, seeds: Array, share: float, alpha: float) -> Posterior:
    """Run LGC on all but the noise, which then takes the result of the nearest remaining node."""
    kept = ~noise(points, weights, seeds, share)
    spread = graph_lgc(points[kept], weights[kept][:, kept], alpha)
    distributions, isolated = spread(seeds[kept])
    place_among_kept = np.cumsum(kept) - 1
    source = place_among_kept[nearest_of(kept, points)]
    return Posterior(distributions[source], isolated[source])
