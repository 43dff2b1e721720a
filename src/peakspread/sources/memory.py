"""The sources that a program passes as `X`: a matrix, an `AnnData`, or a file that it opens."""

import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.sampling import take_rows
from peakspread.sources.files import open_table
from peakspread.sources.source import Batch, Source
from peakspread.sources.table import ReadOptions, Table


class MatrixSource(Source):
    """An array or a sparse matrix, which is never copied whole."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        self.columns = []

    def count_rows(self) -> int:
        return int(self._matrix.shape[0])

    def gather(self, rows: Array) -> Matrix:
        return take_rows(self._matrix, rows)

    def batches(self) -> Iterator[Batch]:
        yield Batch(0, self._matrix)


def read_table(source: Any, **options: Any) -> Table:
    """Open any input that the command takes, or an `AnnData`, to pass as `X`.

    `options` are the command's reading options: `sheet`, `table`, `encoding`, `separator` and `header_row`.
    For an `AnnData`, `features` lists the entries of `obsm` or `layers`, and any columns of `obs`, to use.
    """
    reading = ReadOptions(**options)
    if is_annotated(source):
        from peakspread.sources.files.annotated import AnnotatedTable
        from peakspread.sources.files.annotated.storage import InMemory

        return AnnotatedTable("X", InMemory(source), reading.features)
    with ExitStack() as stack:
        table = stack.enter_context(open_table(source, reading))
        weakref.finalize(table, stack.pop_all().close)  # temporary files last as long as the table
    return table


def is_annotated(source: Any) -> bool:
    return hasattr(source, "write_h5ad")
