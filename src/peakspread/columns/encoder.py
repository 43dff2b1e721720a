"""Encode the chosen columns as `Features`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.values import Notation, any_days, filled, to_days, to_numbers, without_unit, word_keys
from peakspread.embedding.text import embed_texts
from peakspread.errors import InputError
from peakspread.machine import Machine
from peakspread.sources.names import find_column
from peakspread.sources.table import as_text
from peakspread.stages.arrays import Array
from peakspread.stages.features import Features

# In the order of `Features`. Texts lead the embeddings, since class names are compared with the first.
KINDS = ("number", "date", "category", "text", "image", "embedding")


class Column(NamedTuple):
    """How one column is encoded."""

    name: str
    kind: str
    levels: Sequence[str] = ()  # of a category; the first is "", for an empty cell
    unit: str = ""  # that follows a number, as in "12 kg"
    length: int = 1  # of an embedding
    model: str = ""  # that embeds a text or a picture
    opening_only: bool = False  # a model file of format 1 was fitted on the start of each text


class Encoder(NamedTuple):
    columns: Sequence[Column]  # in the order of `KINDS`
    notation: Notation = Notation()
    folder: Path = Path()  # where relative paths of pictures start

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def among(self, names: Sequence[str]) -> "Encoder":
        """Find the columns in another table, which may spell and order them otherwise."""
        exact = set(names)
        return self._replace(
            columns=[
                c if c.name in exact else c._replace(name=find_column(c.name, names, "the model"))
                for c in self.columns
            ]
        )

    def encode(self, cells: pl.DataFrame, rows: Array, machine: Machine) -> Features:
        """`rows` are the table's numbers for the rows of `cells`, which errors name."""

        def encoded(*kinds: str) -> list[Array]:
            return [self._encode(c, cells[c.name], rows, machine) for c in self.columns if c.kind in kinds]

        numbers, categories = encoded("number", "date"), encoded("category")
        return Features(
            np.column_stack(numbers) if numbers else np.empty((len(rows), 0), np.float32),
            np.column_stack(categories) if categories else None,
            tuple(len(column.levels) for column in self.columns if column.kind == "category"),
            tuple(encoded("text", "image", "embedding")),
        )

    def _encode(self, column: Column, cells: pl.Series, rows: Array, machine: Machine) -> Array:
        if column.kind == "text":
            texts = as_text(cells).to_list()
            return embed_texts(texts, column.model, opening_only=column.opening_only, **machine._asdict())
        if column.kind == "category":
            return _level_codes(cells, column.levels)
        if column.kind == "embedding":
            values = _vectors(cells, column.length, rows)
        else:
            values = self._scalars(without_unit(cells, column.unit), column.kind, rows).to_numpy()
        infinite = np.isinf(values).reshape(len(values), -1).max(axis=1)
        _refuse(infinite, cells, rows, "is infinite. Put a number there, or leave it empty")
        return values

    def _scalars(self, cells: pl.Series, kind: str, rows: Array) -> pl.Series:
        if kind == "number" and cells.dtype.is_float():
            return cells
        if not (cells.dtype.is_temporal() if kind == "date" else cells.dtype.is_numeric()):
            cells = cells.cast(pl.UInt8) if cells.dtype == pl.Boolean else as_text(cells)
        decimal, order = self.notation
        values = to_days(cells, order) if kind == "date" else to_numbers(cells, decimal)
        if values.null_count() > cells.null_count():
            at = (values.is_null() & cells.is_not_null()).arg_true()
            unread = cells.gather(at)
            bad, first = filled(unread).to_numpy(), unread.filter(filled(unread)).head(1)
            problem = f"is not a {kind}. Mend it, or pass the column to --ignore or --categorical"
            if kind == "number" and to_numbers(first, ".").count():
                problem = (
                    "may have a decimal comma or a thousands comma. Pass --decimal comma or --decimal point"
                )
            elif kind == "date" and order is None and any_days(first).count():
                problem = "may have the day or the month first. Pass --date-order dmy or --date-order mdy"
            _refuse(bad, unread, rows[at.to_numpy()], problem)
        return values


def category_of(cells: pl.Series) -> pl.Series:
    """Each cell's level; "" for an empty one."""
    text = as_text(cells).fill_null("")
    spellings = text.unique()
    return text.replace_strict(spellings, word_keys(spellings))


def _level_codes(cells: pl.Series, levels: Sequence[str]) -> Array:
    """-1 for a value that is not among the levels."""
    codes = category_of(cells).replace_strict(levels, range(len(levels)), default=-1, return_dtype=pl.Int32)
    return codes.to_numpy()


def _vectors(cells: pl.Series, length: int, rows: Array) -> Array:
    if not holds_vectors(cells):
        raise InputError(f"Column {cells.name!r} must hold lists of {length} numbers, not {cells.dtype}.")
    lists = cells.arr.to_list() if cells.dtype == pl.Array else cells
    lengths = lists.list.len().fill_null(0).to_numpy()
    _refuse(
        (lengths != length) & (lengths > 0), lists, rows, f"does not have {length} numbers as the others do"
    )
    numbers = lists.filter(lengths > 0).explode()
    numbers = numbers if numbers.dtype == pl.Float64 else numbers.cast(pl.Float32)
    vectors = np.full((len(cells), length), np.nan, numbers.head(0).to_numpy().dtype)
    vectors[lengths > 0] = numbers.to_numpy().reshape(-1, length)
    return vectors


def holds_vectors(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric()


def _refuse(bad: Array, cells: pl.Series, rows: Array, problem: str) -> None:
    if bad.any():
        at = int(bad.argmax())
        cell = as_text(cells.slice(at, 1)).item()[:40]
        raise InputError(f"Row {rows[at] + 1:,}, column {cells.name!r}: {cell!r} {problem}.")
