"""Matrix products in which a row's bits do not depend on the rows around it.

BLAS sums in an order that varies with a row's place, so a streamed table would differ from a whole one.
"""

import numpy as np

from peakspread.numerics.arrays import Array, Matrix, Sparse, require_columns
from peakspread.numerics.compiled import kernel, vector_kernel


def product(rows: Matrix, table: Array) -> Array:
    """Multiply (n_rows, n_columns) `rows`, dense or sparse, by a float32 (n_columns, n_outputs) `table`."""
    if not isinstance(rows, np.ndarray):
        return np.asarray(rows @ table)  # a sparse product already takes each row by itself
    require_columns(rows, len(table))
    # Read-only or strided arrays would each need a compiled version of their own.
    rows = np.require(rows, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])
    columns = np.require(table.T, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])
    result = np.empty((len(rows), len(columns)), np.float32)
    _multiply(rows, columns, result)
    return result


def sparse_product(rows: Sparse, table: Sparse) -> Array:
    """Multiply two CSR matrices whose product is dense. The result is float32."""
    require_columns(rows, table.shape[0])
    result = np.zeros((rows.shape[0], table.shape[1]), np.float32)
    _scatter(rows.indptr, rows.indices, rows.data, table.indptr, table.indices, table.data, result)
    return result


@kernel
def _scatter(
    starts: Array,
    columns: Array,
    values: Array,
    table_starts: Array,
    table_columns: Array,
    table_values: Array,
    result: Array,
) -> None:
    """Add to each row of `result` the table's rows that the left matrix names there."""
    for row in range(len(result)):
        sums = result[row]
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            value = values[entry]
            # Unsigned positions spare numba's check for negative ones, which would take half the time.
            for other in range(np.uint64(table_starts[column]), np.uint64(table_starts[column + 1])):
                sums[np.uint32(table_columns[other])] += value * table_values[other]


@vector_kernel
def _multiply(rows: Array, columns: Array, result: Array) -> None:
    """Set `result[i, j]` to the dot product of `rows[i]` and `columns[j]`.

    The loop is unrolled by hand for speed. Two rows, `a` and `b`, meet four columns, `c0` to `c3`, so six
    loads feed eight sums. At the edges the last row or column is repeated, so all take the same path.
    """
    last_row = len(rows) - 1
    last_column = len(columns) - 1
    for i in range(0, len(rows), 2):
        i1 = min(i + 1, last_row)
        for j in range(0, len(columns), 4):
            j1 = min(j + 1, last_column)
            j2 = min(j + 2, last_column)
            j3 = min(j + 3, last_column)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = np.float32(0)
            for k in range(rows.shape[1]):
                a, b = rows[i, k], rows[i1, k]
                c0, c1, c2, c3 = columns[j, k], columns[j1, k], columns[j2, k], columns[j3, k]
                a0, a1, a2, a3 = a0 + a * c0, a1 + a * c1, a2 + a * c2, a3 + a * c3
                b0, b1, b2, b3 = b0 + b * c0, b1 + b * c1, b2 + b * c2, b3 + b * c3
            result[i, j], result[i, j1], result[i, j2], result[i, j3] = a0, a1, a2, a3
            result[i1, j], result[i1, j1], result[i1, j2], result[i1, j3] = b0, b1, b2, b3
