"""Validate an `X` that is a matrix of numbers."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.threads import map_blocks


def read_matrix(estimator: Any, X: Any, *, reset: bool) -> Matrix:
    """Return `X` as an array or CSR matrix, uncopied where it can be. NaN is a missing value."""
    if getattr(X, "shape", (None,))[:1] == (0,):
        raise InputError(f"X has no rows (shape={X.shape}). Pass at least one.")
    if np.ma.is_masked(X):
        X = np.where(X.mask, np.float32(np.nan), X.data)
    accept_sparse = estimator.__sklearn_tags__().input_tags.sparse
    X = validate_data(
        estimator, X, reset=reset, accept_sparse="csr" if accept_sparse else False, ensure_all_finite=False
    )
    if X.dtype.kind not in "biuf":
        raise InputError(f"X must hold numbers, not {X.dtype}. Convert it first.")
    if sparse.issparse(X) and not (X := sparse.csr_array(X)).has_canonical_format:
        X = X.copy()  # SciPy would tidy the caller's matrix in place
        X.sum_duplicates()
    _refuse_infinities(X)
    return X


def read_pool(pool: Any, n_rows: int) -> Array:
    """Return the rows to build the structure from."""
    rows = np.asarray(pool)
    is_list = rows.ndim == 1 and len(rows) and rows.dtype.kind in "iu"
    if not (is_list and 0 <= rows[0] <= rows[-1] < n_rows and (rows[1:] > rows[:-1]).all()):
        raise InputError("pool must list row numbers of X in ascending order, each at most once.")
    return rows.astype(np.int64)


def _refuse_infinities(X: Matrix) -> None:
    values = X.data[:, None] if sparse.issparse(X) else X
    block_size = 1 + 2**19 // values.shape[1]
    if X.dtype.kind != "f" or not any(
        map_blocks(lambda b: np.isinf(values[b]).any(), len(values), block_size)
    ):
        return
    row, column = np.unravel_index(np.isinf(values).argmax(), values.shape)
    if sparse.issparse(X):
        row, column = np.searchsorted(X.indptr, row, side="right") - 1, X.indices[row]
    raise InputError(
        f"X holds an infinite value (inf) at row {row}, column {column}. "
        "Replace it with a number, or with NaN to mark it missing."
    )


def check_pairs(X: Matrix, metric: str, *, square: bool) -> None:
    """Refuse what cannot be a matrix of distances or affinities."""
    if square and X.shape[0] != X.shape[1]:
        raise InputError(f"With metric={metric!r}, X must be a square matrix, but its shape is {X.shape}.")
    least = X.min()
    if np.isnan(least):
        raise InputError(
            f"With metric={metric!r}, X cannot hold NaN. Use a sparse matrix to leave pairs out."
        )
    if least < 0:
        raise InputError(f"Negative values in data: with metric={metric!r}, X cannot hold {least}.")
