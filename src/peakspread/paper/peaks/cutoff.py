"""The cutoff: a low quantile of the distances between all pairs of rows."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.threads import map_blocks
from peakspread.paper.peaks.pairs import near_pairs, squared_distances

EXACT_POINTS = 10_000
SAMPLED_PAIRS = 2**18  # the 1% quantile of these lies between the true 0.96% and 1.04%, 19 times in 20


def distance_quantile(points: Array, counts: Array, quantile: float) -> float:
    """Return `np.quantile(pdist(rows), quantile)`, where the distinct `points` appear `counts` times.

    Above `EXACT_POINTS` it is estimated from a seeded sample of pairs. A single point gives 1.
    """
    if len(points) == 1:
        return 1.0
    if len(points) > EXACT_POINTS:
        squared = _sample(points, counts, SAMPLED_PAIRS)
        least_positive = squared[squared > 0].min()
        return float(np.sqrt(max(np.quantile(squared, quantile), least_positive)))
    return _exact_quantile(points, counts, quantile)


def _sample(points: Array, counts: Array, n_pairs: int) -> Array:
    """Return the squared distances of random pairs of rows."""
    point_of_row = np.repeat(np.arange(len(points)), counts.astype(np.int64))
    n_rows = len(point_of_row)
    rng = np.random.default_rng(0)
    rows = rng.integers(n_rows, size=n_pairs)
    steps = rng.integers(1, n_rows, size=n_pairs)
    these = point_of_row[rows]
    those = point_of_row[(rows + steps) % n_rows]
    parts = map_blocks(lambda block: squared_distances(points, these[block], those[block]), n_pairs, 2**16)
    return np.concatenate(parts)


def _exact_quantile(points: Array, counts: Array, quantile: float) -> float:
    """Sort only the pairs within a reach that a sample puts a little past the quantile."""
    n_rows = counts.sum()
    n_identical = counts @ (counts - 1) / 2
    rank = quantile * (n_rows * (n_rows - 1) / 2 - 1)
    ranks = np.array([np.floor(rank), np.ceil(rank)])
    sample = _sample(points, counts, 4 * len(points))
    share = 1.3 * quantile + 1 / n_rows
    while True:
        reach = np.quantile(sample, share, method="higher") if share < 1 else np.inf
        squared, n_pairs = near_pairs(points, counts, reach)
        if n_identical + n_pairs.sum() > ranks[1]:
            break
        share *= 2
    squared = np.append(0, squared)
    n_pairs = np.append(n_identical, n_pairs)
    order = np.argsort(squared)
    at_ranks = order[np.searchsorted(np.cumsum(n_pairs[order]), ranks, side="right")]
    below, above = np.sqrt(squared[at_ranks])
    return float(np.quantile([below, above], rank % 1))
