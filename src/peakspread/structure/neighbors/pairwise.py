"""Read neighbors off a ready matrix of distances or affinities."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.duplicates import Distinct, distinct_rows
from peakspread.structure.neighbors.shortlist import Neighbors

FARTHEST = 1e30  # a longer link counts as none, so that sums of squares fit a float32


class Pairwise(NamedTuple):
    """Stands in for both a space and an index: a query is its line of the matrix."""

    affinities: bool
    unit: float  # values are divided by this, to fit float32
    columns: Array | None = None  # where fitted rows were identical, the first of each kind

    @property
    def block_size(self) -> int:
        return 512

    def embed(self, X: Matrix) -> Matrix:
        return X if self.columns is None else X[:, self.columns]

    def search(self, queries: Matrix, k: int) -> Neighbors:
        """A line with fewer than `k` entries is filled up with row 0 at an infinite distance."""
        if sparse.issparse(queries):
            lines = np.repeat(np.arange(queries.shape[0]), np.diff(queries.indptr))
            rows, squared = queries.indices, self._squared(queries.data)
        else:
            squared = self._squared(queries)
            lines, rows = np.nonzero(squared <= np.partition(squared, k - 1, axis=1)[:, k - 1, None])
            squared = squared[lines, rows]
        order = np.lexsort((rows, squared, lines))
        places = np.arange(len(lines)) - np.searchsorted(lines, lines)
        kept = places < k
        shape = (queries.shape[0], k)
        found = Neighbors(np.zeros(shape, np.int32), np.full(shape, np.inf, np.float32))
        found.rows[lines[kept], places[kept]] = rows[order[kept]]
        found.squared[lines[kept], places[kept]] = squared[order[kept]]
        return found

    def _squared(self, values: Matrix) -> Matrix:
        with np.errstate(divide="ignore", over="ignore"):
            ratios = values / np.float64(self.unit)
            squared = 1 / ratios if self.affinities else np.square(ratios)
        return np.where(squared < FARTHEST, squared, np.inf).astype(np.float32)


def distinct_lines(distances: Matrix) -> Distinct:
    """Group identical rows, which would otherwise be each other's only neighbors."""
    rows = np.arange(distances.shape[0])
    if sparse.issparse(distances) or np.count_nonzero(distances) >= distances.size - len(rows):
        return Distinct(rows, rows, np.ones_like(rows))
    distinct = distinct_rows(distances.astype(np.result_type(distances, np.float32), copy=False))
    n = len(distinct.first)
    n_apart = sum(np.count_nonzero(distances[row, distinct.first]) for row in distinct.first)
    if n > 2 and 2 * n_apart <= n * (n - 1):
        raise InputError(
            "At least half of the distances between different rows are 0. "
            "Fill both triangles of X, or use a sparse matrix to leave pairs out."
        )
    return distinct


def typical_distance(distances: Matrix) -> float:
    """About the distance to a nearest neighbor. The largest one may be a code for "no link"."""
    lines = sparse.csr_array(distances[:: 1 + distances.shape[0] // 100].astype(np.float64))
    lines.eliminate_zeros()
    nearest = lines.min(axis=1, explicit=True).data
    return float(np.median(nearest) if len(nearest) else distances.max() or 1)
