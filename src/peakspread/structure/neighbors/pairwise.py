"""Read neighbors off a ready matrix of distances, or of *affinities*, which are larger between nearer rows.

Entry (i, j) relates row i to fitted row j. In a sparse matrix, a pair that is not stored is not linked.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.duplicates import Distinct, distinct_rows
from peakspread.structure.neighbors.shortlist import Neighbors

MAX_SQUARED = 1e30  # a longer link counts as none, so that sums of squared distances fit a float32
SAMPLE_SIZE = 100  # about this many rows tell the typical distance


class Pairwise(NamedTuple):
    """Stands in for both a space (`embed`) and an index (`search`): a query is its row of the matrix."""

    affinities: bool  # else the values are distances
    unit: float  # values are divided by this, to fit float32
    columns: Array | None = None  # where some fitted rows were identical, the first of each group

    @property
    def block_size(self) -> int:
        """How many queries to pass to `search` at a time."""
        return 512

    def embed(self, X: Matrix) -> Matrix:
        """Turn (n_rows, n_fitted_rows) `X` into queries, which have a column for each distinct fitted row."""
        return X if self.columns is None else X[:, self.columns]

    def search(self, queries: Matrix, k: int) -> Neighbors:
        """Find each query's `k` nearest columns. Places left over get row 0, at an infinite distance."""
        n_queries = queries.shape[0]
        # List the candidates, query by query: all stored entries, or all that are as near as the k-th.
        if sparse.issparse(queries):
            query_of = np.repeat(np.arange(n_queries), np.diff(queries.indptr))
            rows = queries.indices
            squared = self._squared(queries.data)
        else:
            all_squared = self._squared(queries)
            kth_nearest = np.partition(all_squared, k - 1, axis=1)[:, k - 1, None]
            query_of, rows = np.nonzero(all_squared <= kth_nearest)
            squared = all_squared[query_of, rows]

        order = np.lexsort((rows, squared, query_of))  # by query, then distance, then row
        rank = np.arange(len(query_of)) - np.searchsorted(query_of, query_of)  # within each query
        is_kept = rank < k
        places = (query_of[is_kept], rank[is_kept])
        found = Neighbors(np.zeros((n_queries, k), np.int32), np.full((n_queries, k), np.inf, np.float32))
        found.rows[places] = rows[order[is_kept]]
        found.squared[places] = squared[order[is_kept]]
        return found

    def _squared(self, values: Matrix) -> Matrix:
        """Turn the matrix's values into float32 squared distances. That of an affinity is its inverse."""
        with np.errstate(divide="ignore", over="ignore"):
            ratios = values / np.float64(self.unit)
            squared = 1 / ratios if self.affinities else np.square(ratios)
        return np.where(squared < MAX_SQUARED, squared, np.inf).astype(np.float32)


def group_identical_rows(distances: Matrix) -> Distinct:
    """Group the identical rows of a square matrix, which would otherwise be each other's only neighbors."""
    n_rows = distances.shape[0]
    # Identical rows are at distance 0, so there are none unless the zeros outnumber the diagonal.
    if sparse.issparse(distances) or distances.size - np.count_nonzero(distances) <= n_rows:
        every = np.arange(n_rows)
        return Distinct(first=every, group=every, counts=np.ones_like(every))
    distinct = distinct_rows(distances.astype(np.result_type(distances, np.float32), copy=False))
    n_distinct = len(distinct.first)
    n_pairs = n_distinct * (n_distinct - 1)
    n_pairs_apart = sum(np.count_nonzero(distances[row, distinct.first]) for row in distinct.first)
    if n_distinct > 2 and 2 * n_pairs_apart <= n_pairs:
        raise InputError(
            "At least half of the distances between different rows are 0. "
            "Fill both triangles of X, or use a sparse matrix to leave pairs out."
        )
    return distinct


def typical_distance(distances: Matrix) -> float:
    """The median distance to a nearest neighbor, as a unit. The largest might be a code for "no link"."""
    sample = sparse.csr_array(distances[:: 1 + distances.shape[0] // SAMPLE_SIZE].astype(np.float64))
    sample.eliminate_zeros()
    nearest = sample.min(axis=1, explicit=True).data
    return float(np.median(nearest) if len(nearest) else distances.max() or 1)
