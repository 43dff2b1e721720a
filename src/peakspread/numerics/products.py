"""Matrix products in which a row's bits do not depend on the rows around it.

BLAS sums in an order that varies with a row's place, so a streamed table would differ from a whole one.
"""

import numpy as np

from peakspread.numerics.arrays import Array, Matrix, require_columns
from peakspread.numerics.compiled import vector_kernel


def product(rows: Matrix, table: Array) -> Array:
    """Return `rows @ table` in float32."""
    if not isinstance(rows, np.ndarray):
        return np.asarray(rows @ table)
    require_columns(rows, len(table))
    result = np.empty((len(rows), table.shape[1]), np.float32)
    _multiply(np.require(rows, np.float32, ["C", "W"]), np.require(table.T, np.float32, ["C", "W"]), result)
    return result


@vector_kernel
def _multiply(rows: Array, columns: Array, result: Array) -> None:
    """Two rows meet four columns at a time, which saves loads. At the edges the last one is repeated."""
    last_row, last = len(rows) - 1, len(columns) - 1
    for i in range(0, len(rows), 2):
        i1 = min(i + 1, last_row)
        for j in range(0, len(columns), 4):
            j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = np.float32(0)
            for k in range(rows.shape[1]):
                a, b = rows[i, k], rows[i1, k]
                c0, c1, c2, c3 = columns[j, k], columns[j1, k], columns[j2, k], columns[j3, k]
                a0, a1, a2, a3 = a0 + a * c0, a1 + a * c1, a2 + a * c2, a3 + a * c3
                b0, b1, b2, b3 = b0 + b * c0, b1 + b * c1, b2 + b * c2, b3 + b * c3
            result[i, j], result[i, j1], result[i, j2], result[i, j3] = a0, a1, a2, a3
            result[i1, j], result[i1, j1], result[i1, j2], result[i1, j3] = b0, b1, b2, b3
