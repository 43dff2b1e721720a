"""Encode the chosen columns as a matrix of numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.values import (
    Notation,
    any_days,
    filled,
    to_days,
    to_numbers,
    without_unit,
    word_keys,
)
from peakspread.embedding.text import embed_texts
from peakspread.sources.table import as_text
from peakspread.stages.arrays import Array


class Feature(NamedTuple):
    """How one column is encoded. A saved model holds these."""

    name: str
    kind: str  # "number", "date", "category", "embedding" or "text"
    levels: Sequence[str] = ()  # of a category
    unit: str = ""  # that follows a number, as in "12 kg"
    length: int = 1  # of an embedding
    model: str = ""  # that embeds a text

    def encoded_names(self) -> list[str]:
        """What each of the encoded columns holds."""
        if self.kind == "category":
            return [f"{self.name} is {level or 'empty'}" for level in self.levels]
        if self.kind == "embedding":
            return [f"{self.name} {place + 1}" for place in range(self.length)]
        unit = "days" if self.kind == "date" else self.unit
        return [f"{self.name} ({unit})" if unit else self.name]


class Encoder(NamedTuple):
    features: Sequence[Feature]
    notation: Notation
    device: str = "cpu"
    progress: bool = False

    def encode(self, cells: pl.DataFrame, rows: Array) -> Array:
        """One row of numbers for each row of `cells`, with NaN for a missing value. Errors name `rows`."""
        blocks = [self._encode(feature, cells[feature.name], rows) for feature in self.features]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1, dtype=_common_type(blocks))

    def _encode(self, feature: Feature, cells: pl.Series, rows: Array) -> Array:
        if feature.kind == "text":
            return embed_texts(
                as_text(cells).to_list(), feature.model, device=self.device, progress=self.progress
            )
        if feature.kind == "category":
            return _indicators(cells, feature.levels)
        if feature.kind == "embedding":
            values = _vectors(cells, feature.length, rows)
        else:
            values = self._scalars(without_unit(cells, feature.unit), feature.kind, rows).to_numpy()[:, None]
        _refuse(
            np.isinf(values).max(axis=1), cells, rows, "is infinite. Put a number there, or leave it empty"
        )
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


def _common_type(blocks: list[Array]) -> type:
    return np.float64 if any(block.dtype == np.float64 for block in blocks) else np.float32


def category_of(cells: pl.Series) -> pl.Series:
    """Each cell's level; "" for an empty one."""
    text = as_text(cells).fill_null("")
    spellings = text.unique()
    return text.replace_strict(spellings, word_keys(spellings))


def _indicators(cells: pl.Series, levels: Sequence[str]) -> Array:
    """A value that is not among the levels is equally far from all of them."""
    codes = category_of(cells).replace_strict(levels, range(len(levels)), default=-1).to_numpy()
    indicators: Array = (codes[:, None] == np.arange(len(levels))).astype(np.float32)
    return indicators


def _vectors(cells: pl.Series, length: int, rows: Array) -> Array:
    if not holds_vectors(cells):
        raise ValueError(f"Column {cells.name!r} must hold lists of {length} numbers, not {cells.dtype}.")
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
        raise ValueError(f"Row {rows[at] + 1:,}, column {cells.name!r}: {cell!r} {problem}.")
