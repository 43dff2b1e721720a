"""A table that can be read many times over, one batch of rows at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.progress import tell
from peakspread.sources.names import column_names
from peakspread.sources.source import Batch as Batch
from peakspread.sources.source import Cells, Source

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
    features: Sequence[str] = ()  # for a format that reads a matrix only if it is asked for


class Sample(NamedTuple):
    """Some rows of a table, in order."""

    rows: Array
    cells: pl.DataFrame


class Table(Source):
    """Base of the formats. A subclass implements `_read`."""

    dialect: Dialect | None = None  # set where the cells come from a CSV file, and so have no types
    derived_columns: Sequence[str] = ()  # the last ones, made for the model and left out of outputs
    first_row = 0  # not so for a part of a larger table
    notes: list[str]

    def __init__(self, name: str, header: Sequence[str], notes: Iterable[str] = ()) -> None:
        check_width(name, len(header))
        self.name = name
        self.header = list(header)  # as the file spells it
        self.columns = column_names(header)  # as the batches spell it
        self.notes = list(notes)
        self._kept: list[Batch] | None = None
        self._may_keep = True

    def _read(self) -> Iterator[pl.DataFrame]:
        raise NotImplementedError

    def batches(self) -> Iterator[Batch]:
        if self._kept is not None:
            yield from self._kept
            return
        kept: list[Batch] = []
        start = self.first_row
        size = 0
        for cells in read_ahead(cells for cells in self._read() if cells.height):
            # Polars leaves the 16 bytes that point to each text out of its estimate.
            size += int(cells.estimated_size()) + 16 * cells.height * cells.dtypes.count(pl.String())
            self._may_keep &= size <= KEPT_BYTES
            if self._may_keep:
                kept.append(Batch(start, cells))
            else:
                kept.clear()
            yield Batch(start, cells)
            start += cells.height
            tell("Reading rows", start)
        self._kept = kept or None

    def column(self, name: str) -> Iterator[pl.Series]:
        return (batch.cells[name] for batch in self.batches())

    def gather(self, rows: Array) -> pl.DataFrame:
        parts = []
        for start, cells in self.batches():
            first, last = np.searchsorted(rows, [start, start + cells.height])
            part = cells[rows[first:last] - start]
            # Selected text cells point into their batch, and would keep all of it in memory.
            parts.append(part if self._may_keep else pl.DataFrame(part.to_arrow()))
        return pl.concat(parts, rechunk=True)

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

    def gather(self, rows: Array) -> pl.DataFrame:
        return self._cells if len(rows) == self._cells.height else self._cells[rows]

    def count_rows(self) -> int:
        return self._cells.height


def check_width(name: str, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"{name} has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")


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
        texts = [None if v is None else json.dumps(v, ensure_ascii=False, default=_plain) for v in values]
        return pl.Series(cells.name, texts, pl.String)
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    return cells.dt.to_string() if cells.dtype == pl.Duration else cells.cast(pl.String)


def _plain(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def flat(cells: pl.DataFrame) -> pl.DataFrame:
    """Turn into text the columns that a CSV file or a sheet cannot hold."""
    return cells.with_columns(
        as_text(column)
        for column in cells
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)
    )


def is_empty(cells: Cells) -> Array:
    """Which rows have no cell at all. They are no data, and stay only so that the output lines up."""
    if not isinstance(cells, pl.DataFrame) or any(column.null_count() == 0 for column in cells):
        return np.zeros(cells.shape[0], bool)
    return cells.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy(writable=True)
