"""Choose centers among the density peaks."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.threads import map_blocks
from peakspread.paper.peaks import Peaks
from peakspread.paper.peaks.cover import cover


def covering_centers(peaks: Peaks, k: int) -> Array:
    """Algorithm 1: by falling γ, each uncovered point above the mean density covers its `k` nearest rows."""
    mean_density = peaks.counts @ peaks.density / peaks.counts.sum()
    dense = peaks.density > mean_density
    candidates = np.flatnonzero(dense) if dense.any() else np.arange(len(dense))

    def nearest(centers: Array) -> Array:
        n_points = min(k + 1, len(dense))
        queries = peaks.points[centers]
        blocks = map_blocks(
            lambda block: peaks.search.search(queries[block], n_points).rows, len(centers), 32
        )
        neighbors = np.vstack(blocks)
        # Copies take up places among the k, and the center itself takes none.
        nearer_rows = np.cumsum(peaks.counts[neighbors], axis=1) - peaks.counts[neighbors]
        return np.where(nearer_rows <= k, neighbors, centers[:, None])

    return cover(peaks.by_falling_gamma(candidates), len(dense), nearest, batch=64)


def top_centers(peaks: Peaks, n_centers: int | None) -> Array:
    """Return the points of highest γ: `n_centers` of them, or those before its steepest relative fall."""
    order = peaks.by_falling_gamma(np.arange(len(peaks.points)))
    if n_centers is None:
        # The densest point's δ is a convention, not a gap, so it is held to the largest real one.
        delta = np.minimum(peaks.delta, peaks.delta[order[1:]].max(initial=0))
        n_candidates = 2 + 2 * int(np.sqrt(len(order)))
        gamma = (peaks.density * delta)[order[:n_candidates]]
        falls = -np.diff(np.log(gamma[gamma > 0]))
        n_centers = 1 + int(falls.argmax()) if len(falls) else 1
    return order[:n_centers]
