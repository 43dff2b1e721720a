"""Exact search that compares each query with every point, for many columns.

A matrix product gives all squared distances quickly, as |q|² − 2 q·p + |p|², but with rounding errors. So it
serves only as a lower bound, which rules out most points. The rest are measured directly, with the bits of a
plain loop, and offered to the query's *shortlist*, its k nearest points so far.
"""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.structure.neighbors.shortlist import Neighbors, empty_shortlists, offer

TILE = 2048  # the points that go into one matrix product


class BruteForce(NamedTuple):
    """The points, with what their matrix products need."""

    points: Array  # (n_points, n_columns)
    center: Array  # (n_columns,) their mean
    centered: Array  # (n_points, n_columns); products of centered points lose the least to rounding
    squared_lengths: Array  # (n_points,) of the centered points

    @property
    def block_size(self) -> int:
        """How many queries to pass to `search` at a time."""
        return 128

    def search(self, queries: Array, k: int) -> Neighbors:
        """Find the `k` nearest points for each of the (n_queries, n_columns) `queries`."""
        found = empty_shortlists(queries, k)
        queries = np.ascontiguousarray(queries)
        for start in range(0, len(self.points), TILE):
            lower_bounds, _ = self.bounds(queries, slice(start, start + TILE))
            _measure_candidates(self.points, start, queries, lower_bounds, found.rows, found.squared)
        return found

    def bounds(self, queries: Array, tile: slice) -> tuple[Array, Array]:
        """Bound the squared distances from `queries` to `points[tile]` from below.

        Return the (n_queries, n_tile_points) bounds, and for each query the most by which they fall short.
        """
        centered = queries - self.center
        query_terms = np.einsum("ij,ij->i", centered, centered)
        point_terms = self.squared_lengths[tile]
        # Rounding costs at most this share of |q|² + |p|². It grows with the number of terms in a sum.
        slack = 4 * (queries.shape[1] + 4) * np.finfo(queries.dtype).eps
        lower_bounds = (-2 * centered) @ self.centered[tile].T
        lower_bounds += (1 - slack) * point_terms
        lower_bounds += (1 - slack) * query_terms[:, None]
        looseness = 2 * slack * (query_terms + point_terms.max())
        return lower_bounds, looseness


def build_brute_force(points: Array) -> BruteForce:
    """Index float32 or float64 `points`, of shape (n_points, n_columns)."""
    center = points.mean(axis=0)
    centered = points - center
    squared_lengths = np.einsum("ij,ij->i", centered, centered)
    return BruteForce(np.ascontiguousarray(points), center, centered, squared_lengths)


@kernel
def _measure_candidates(
    points: Array, start: int, queries: Array, lower_bounds: Array, rows: Array, squared: Array
) -> None:
    """Update the shortlists, `rows` and `squared`, with the tile of points that begins at `start`."""
    for query in range(len(queries)):
        worst = squared[query, -1]
        for i in range(lower_bounds.shape[1]):
            if not lower_bounds[query, i] > worst:  # a bound that overflowed to NaN rules nothing out
                distance = points.dtype.type(0)
                for column in range(points.shape[1]):
                    gap = queries[query, column] - points[start + i, column]
                    distance += gap * gap
                offer(rows, squared, query, start + i, distance)
                worst = squared[query, -1]
