"""Names for the kinds of array that the package passes around."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

from peakspread.errors import InputError

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any  # a SciPy CSR array; SciPy ships no type information
Matrix: TypeAlias = Any  # an `Array` or a `Sparse`, with a row for each row of a table


def require_columns(rows: Matrix, n_columns: int) -> None:
    """Refuse `rows` of any other width. Compiled loops check no bounds, so those must not reach them."""
    if rows.shape[1] != n_columns:
        raise InputError(f"The rows have {rows.shape[1]:,} values where the model expects {n_columns:,}.")
