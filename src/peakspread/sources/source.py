"""What a job needs of a table, wherever it is kept: count its rows, gather some, go through all."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from peakspread.numerics.arrays import Array

Cells: TypeAlias = Any  # raw rows: a Polars frame, or a matrix of numbers
Origin: TypeAlias = dict[str, Any]  # what a column's vectors mean, such as the genes of an AnnData, as JSON


class Batch(NamedTuple):
    start: int
    cells: Cells

    @property
    def stop(self) -> int:
        return self.start + int(self.cells.shape[0])

    @property
    def rows(self) -> Array:
        return np.arange(self.start, self.stop)


class Source:
    name = "the table"
    columns: list[str]
    notes: Sequence[str] = ()  # what the user should know of how it was read
    is_frame = False  # a program built it, so its types were chosen or parsed before
    folder = Path()  # where relative paths of pictures start
    image_columns: Sequence[str] = ()  # those known to hold pictures
    default_features: Sequence[str] | None = None  # where the format tells them from other columns

    def count_rows(self) -> int:
        raise NotImplementedError

    def gather(self, rows: Array) -> Cells:
        """Return the rows with these ascending, distinct numbers."""
        raise NotImplementedError

    def pick(self, rows: Array) -> Cells:
        """Return these rows in the order asked, repeats included."""
        distinct, order = np.unique(rows, return_inverse=True)
        return self.gather(distinct)[order]

    def batches(self) -> Iterator[Batch]:
        raise NotImplementedError

    def origin_of(self, column: str) -> Origin | None:
        """What a model must keep about this column of vectors, to get like ones from another table."""
        return None

    def for_model(self, origins: Mapping[str, Origin | None]) -> Self:
        """The table as a fitted model needs it. `origins` has an entry for each of the model's columns."""
        return self


def is_dask(table: Any) -> bool:
    return type(table).__module__.partition(".")[0] == "dask"
