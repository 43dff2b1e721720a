"""Choose the bounded set of rows from which the structure is built."""

import numpy as np

from peakspread.numerics.arrays import Array, Matrix

POOL_SIZE = 100_000


def spread_rows(n_rows: int, size: int) -> Array:
    """Draw one row from each of `size` equal runs, so that a sorted table is covered evenly."""
    if n_rows <= size:
        return np.arange(n_rows)
    edges = np.arange(size + 1) * n_rows // size
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def pool_rows(n_rows: int) -> Array:
    """The only unlabeled rows that fitting needs. They depend on the row count alone."""
    return spread_rows(n_rows, POOL_SIZE)


def take_rows(X: Matrix, rows: Array) -> Matrix:
    """`X[rows]` without a copy where they are consecutive."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and rows[0] >= 0 and (np.diff(rows) == 1).all():
        return X[rows[0] : rows[-1] + 1]
    return X.take(rows, axis=0) if isinstance(X, np.ndarray) and X.flags.c_contiguous else X[rows]
