"""Exact search with blocked matrix products, for many columns."""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.structure.neighbors.shortlist import Neighbors, empty_shortlists, offer

TILE = 2048


class BruteForce(NamedTuple):
    """Products rule out most points; the rest are measured directly, with the bits of a plain loop."""

    points: Array
    center: Array
    centered: Array  # products of centered points lose the least to rounding
    norms: Array

    @property
    def block_size(self) -> int:
        return 128

    def search(self, queries: Array, k: int) -> Neighbors:
        found = empty_shortlists(queries, k)
        queries = np.ascontiguousarray(queries)
        for start in range(0, len(self.points), TILE):
            least, _ = self.bounds(queries, slice(start, start + TILE))
            _measure_candidates(self.points, start, queries, least, found.rows, found.squared)
        return found

    def bounds(self, queries: Array, tile: slice) -> tuple[Array, Array]:
        """Return a lower bound on each squared distance to `points[tile]`, and how loose a query's can be."""
        centered = queries - self.center
        norms = np.einsum("ij,ij->i", centered, centered)
        slack = 4 * (queries.shape[1] + 4) * np.finfo(queries.dtype).eps
        least = (-2 * centered) @ self.centered[tile].T
        least += (1 - slack) * self.norms[tile]
        least += (1 - slack) * norms[:, None]
        return least, 2 * slack * (norms + self.norms[tile].max())


def build_brute_force(points: Array) -> BruteForce:
    center = points.mean(axis=0)
    centered = points - center
    return BruteForce(
        np.ascontiguousarray(points), center, centered, np.einsum("ij,ij->i", centered, centered)
    )


@kernel
def _measure_candidates(
    points: Array, start: int, queries: Array, least: Array, rows: Array, squared: Array
) -> None:
    for query in range(len(queries)):
        worst = squared[query, -1]
        for i in range(least.shape[1]):
            if not least[query, i] > worst:  # a bound that overflowed to NaN rules nothing out
                distance = points.dtype.type(0)
                for column in range(points.shape[1]):
                    gap = queries[query, column] - points[start + i, column]
                    distance += gap * gap
                offer(rows, squared, query, start + i, distance)
                worst = squared[query, -1]
