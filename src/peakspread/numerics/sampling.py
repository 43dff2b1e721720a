"""Take even, repeatable samples of a table's rows."""

import numpy as np

from peakspread.numerics.arrays import Array, Matrix


def spread_rows(n_rows: int, size: int) -> Array:
    """Return `size` ascending row numbers, or all if there are no more. Equal calls give equal rows.

    One is drawn from each of `size` equal runs, so that a sorted table is covered evenly.
    """
    if n_rows <= size:
        return np.arange(n_rows)
    edges = np.arange(size + 1) * n_rows // size
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def take_rows(X: Matrix, rows: Array) -> Matrix:
    """Return `X[rows]` for an array of row numbers, without a copy where they are consecutive."""
    if _are_consecutive(rows):
        return X[rows[0] : rows[-1] + 1]
    if isinstance(X, np.ndarray) and X.flags.c_contiguous:
        return X.take(rows, axis=0)  # faster than indexing, but it would first copy any other layout whole
    return X[rows]


def _are_consecutive(rows: Array) -> bool:
    """Whether the row numbers count up by one from 0 or more. The ends settle most cases without a pass."""
    if not len(rows) or rows[0] < 0 or rows[-1] - rows[0] != len(rows) - 1:
        return False
    return bool((np.diff(rows) == 1).all())
