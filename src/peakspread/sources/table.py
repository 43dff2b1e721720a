"""A table that can be read many times over, one batch of rows at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from peakspread.sources.names import column_names
from peakspread.stages.arrays import Array

MAX_COLUMNS = 10_000
BATCH_VALUES = 2**21
KEPT_BYTES = 2**28  # a table up to this size is read from its file only once

Item = TypeVar("Item")
Parts = Iterable[tuple[pl.DataFrame, pl.DataFrame]]  # for each batch, its cells and the columns to add


class Dialect(NamedTuple):
    separator: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"
    decimal: str | None = None  # known only once the cells have been read as numbers


class ReadOptions(NamedTuple):
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None  # counted from 1; 0 for no header
    sheet: str | None = None
    keep_empty_rows: bool = False  # also those after the last row, as a list of labels needs
    like: Dialect = Dialect()  # of a related file, which this one may share
    table: str | None = None  # of a database


class Batch(NamedTuple):
    start: int
    cells: pl.DataFrame

    @property
    def rows(self) -> Array:
        return np.arange(self.start, self.start + self.cells.height)


class Sample(NamedTuple):
    """Some rows of a table, in order."""

    rows: Array
    cells: pl.DataFrame


class Table:
    """Base of the formats. A subclass implements `_read`."""

    dialect: Dialect | None = None  # set where the cells come from a CSV file, and so have no types
    folder: Path = Path()  # where the relative paths in its cells start
    image_columns: Sequence[str] = ()  # those known to hold pictures
    default_features: Sequence[str] | None = None  # where the format tells them from other columns

    def __init__(self, name: str, header: Sequence[str], notes: Iterable[str] = ()) -> None:
        check_width(name, len(header))
        self.name = name
        self.header = list(header)  # as the file spells it
        self.columns = column_names(header)  # as the batches spell it
        self.notes = list(notes)  # what the user should know of how the file was read
        self._kept: list[Batch] | None = None
        self._may_keep = True

    @property
    def in_memory(self) -> bool:
        return self._kept is not None

    def _read(self) -> Iterator[pl.DataFrame]:
        raise NotImplementedError

    def batches(self) -> Iterator[Batch]:
        if self._kept is not None:
            yield from self._kept
            return
        kept: list[Batch] = []
        start = size = 0
        for cells in read_ahead(cells for cells in self._read() if cells.height):
            # Polars leaves the 16 bytes that point to each text out of its estimate.
            size += int(cells.estimated_size()) + 16 * cells.height * cells.dtypes.count(pl.String())
            self._may_keep &= size <= KEPT_BYTES
            kept = [*kept, Batch(start, cells)] if self._may_keep else []
            yield Batch(start, cells)
            start += cells.height
        self._kept = kept or None

    def column(self, name: str) -> Iterator[pl.Series]:
        return (batch.cells[name] for batch in self.batches())

    def count_rows(self) -> int:
        return sum(map(len, self.column(self.columns[0]))) if self.columns else 0


class MemoryTable(Table):
    """A table that is read whole."""

    def __init__(
        self, name: str, cells: pl.DataFrame, header: Sequence[str] = (), notes: Iterable[str] = ()
    ) -> None:
        super().__init__(name, header or cells.columns, notes)
        self._cells = cells.rename(dict(zip(cells.columns, self.columns, strict=True)))

    def _read(self) -> Iterator[pl.DataFrame]:
        return self._cells.iter_slices(batch_rows(self._cells.width))


def check_width(name: str, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"{name} has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def batch_rows(values_a_row: int) -> int:
    return min(2**18, 1 + BATCH_VALUES // max(values_a_row, 1))


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Make the next item on a second thread while the caller uses this one."""
    if pl.thread_pool_size() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as text, with lists and records in JSON."""
    if cells.dtype.is_nested():
        values = cells.to_list()
        texts = [None if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in values]
        return pl.Series(cells.name, texts, pl.String)
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    return cells.dt.to_string() if cells.dtype == pl.Duration else cells.cast(pl.String)


def flat(cells: pl.DataFrame) -> pl.DataFrame:
    """Turn into text the columns that a CSV file or a sheet cannot hold."""
    return cells.with_columns(
        as_text(column)
        for column in cells
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)
    )
