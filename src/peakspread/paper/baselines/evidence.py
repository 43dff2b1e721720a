"""Nearest-neighbor classification with labels edited into belief masses."""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.threads import map_blocks
from peakspread.paper.baselines.knn_graph import other_neighbors, typical_reach
from peakspread.structure.neighbors import Index, exact_index

RELIABILITY = 0.95  # of a neighbor at distance 0; below 1, so that no single one rules a class out


class Evidence(NamedTuple):
    """The labeled points. A mass on nested sets is fixed by each class's plausibility, so that is kept."""

    search: Index
    plausibility: Array  # (n_labeled, n_classes)
    sigma: float

    def pool(self, queries: Array, k: int, dependence: float) -> Array:
        """Return each query's distribution: its `k` neighbors' discounted plausibilities, combined."""
        log_s = np.log1p(-dependence)

        def combine(block: slice) -> Array:
            rows, squared = self.search.search(queries[block], min(k, len(self.plausibility)))
            trust = RELIABILITY * _closeness(squared, self.sigma)[:, :, None]
            discounted = 1 - trust * (1 - self.plausibility[rows])
            # Frank's t-norm is a product after the map p → (1 − sᵖ) / (1 − s).
            logs = np.log(-np.expm1(log_s * discounted) / dependence).sum(axis=1)
            # A floor on the best class keeps the product of many neighbors from underflowing.
            logs += np.maximum(-500 - logs.max(axis=1, keepdims=True), 0)
            pooled = np.log1p(-dependence * np.exp(logs)) / log_s
            return np.asarray(pooled / pooled.sum(axis=1, keepdims=True))

        return np.vstack(map_blocks(combine, len(queries), self.search.block_size, "Pooling evidence"))


def edit_labels(points: Array, seeds: Array, n_editors: int, sigma: float | None) -> Evidence:
    """Soften each labeled point's class with those of its `n_editors` nearest labeled neighbors."""
    rows, squared = other_neighbors(points, n_editors)
    sigma = sigma or typical_reach(squared[:, :1])
    support = seeds + np.einsum("pk,pkc->pc", _closeness(squared, sigma), seeds[rows])
    return Evidence(exact_index(points), support / support.max(axis=1, keepdims=True), sigma)


def _closeness(squared: Array, sigma: float) -> Array:
    """Fall slowly with distance: a Gaussian would underflow and leave a far query with no evidence."""
    return 1 / (1 + squared / sigma**2)
