"""Encode the chosen columns as `Features`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.kinds import CategoryColumn, Column, Context, ScalarColumn, TextColumn, VectorColumn
from peakspread.columns.kinds.column import INFINITE
from peakspread.columns.values import Notation
from peakspread.features import Block, Categories, Features, Numbers
from peakspread.machine import Machine
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.threads import map_each
from peakspread.sources.names import find_column

SUMMARY = "it holds totals or another summary of other rows"


class Encoder(NamedTuple):
    columns: Sequence[Column]  # in the order of `KINDS`
    # The rest belongs to the table being read.
    notation: Notation = Notation()
    folder: Path = Path()  # where relative paths of pictures start
    summaries: Sequence[int] = ()  # rows of totals and the like, which are read as empty

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def among(self, names: Sequence[str]) -> "Encoder":
        """Find the columns in another table, which may spell and order them otherwise."""
        exact = set(names)
        columns = []
        for column in self.columns:
            if column.name in exact:
                columns.append(column)
            else:
                columns.append(replace(column, name=find_column(column.name, names, "by the model")))
        return self._replace(columns=columns, summaries=())

    def encode(self, cells: pl.DataFrame, rows: Array, machine: Machine) -> Features:
        """`rows` are the table's numbers for the rows of `cells`, which errors name."""
        context = Context(rows, self.notation, self.folder, machine)
        by_name = self._cells_by_name(cells, rows)
        blocks: list[Block] = [self._encode_scalars(by_name, context)]
        categories = [column for column in self.columns if isinstance(column, CategoryColumn)]
        if categories:
            blocks.append(_categories(categories, by_name))
        # These come last, so that a bad number is refused before the slow work.
        blocks += [c.encode(by_name[c.name], context) for c in self.columns if isinstance(c, VectorColumn)]
        return Features(tuple(blocks))

    def check_scalars(self, cells: pl.DataFrame, rows: Array, machine: Machine) -> None:
        """Refuse a bad number or date as `encode` would. No model runs."""
        self._encode_scalars(
            self._cells_by_name(cells, rows), Context(rows, self.notation, self.folder, machine)
        )

    def _encode_scalars(self, by_name: dict[str, pl.Series], context: Context) -> Numbers:
        scalars = [c.encode(by_name[c.name], context) for c in self.columns if isinstance(c, ScalarColumn)]
        return _numbers(scalars, context)

    @property
    def embeds_texts(self) -> bool:
        return any(isinstance(column, TextColumn) and column.model for column in self.columns)

    def count_ngrams(self, cells: pl.DataFrame, rows: Array) -> Sparse:
        """The n-gram counts of all text columns, added up. No model runs."""
        by_name = self._cells_by_name(cells, rows)
        first, *others = (c.count_ngrams(by_name[c.name]) for c in self.columns if isinstance(c, TextColumn))
        return sum(others, first)

    def rows_left_out(self, cells: pl.DataFrame, rows: Array, machine: Machine) -> dict[int, str]:
        """The rows to leave unlabeled, and why."""
        context = Context(rows, self.notation, self.folder, machine)
        reasons = dict.fromkeys(rows[np.isin(rows, self.summaries)].tolist(), SUMMARY)
        for column in self.columns:
            if isinstance(column, VectorColumn):
                reasons |= column.unreadable_rows(cells[column.name], context)
        return reasons

    def _cells_by_name(self, cells: pl.DataFrame, rows: Array) -> dict[str, pl.Series]:
        """Each column's cells, with null in the rows of totals."""
        by_name = {column.name: column for column in cells.get_columns()}
        if not len(self.summaries):
            return by_name
        blanked = np.flatnonzero(np.isin(rows, self.summaries))
        positions = pl.Series(np.arange(len(rows))).scatter(blanked, None)
        return {name: by_name[name].gather(positions) for name in self.names}


def _numbers(columns: list[pl.Series], context: Context) -> Numbers:
    """Row by row, as the kernels read it, in the narrowest type that holds every column."""
    if not columns:
        return Numbers(np.empty((len(context.rows), 0), np.float32))
    matrix = pl.DataFrame(columns).to_numpy(order="c", writable=True)
    if matrix.dtype.kind == "f" and np.isinf(matrix).any():
        position, column = np.argwhere(np.isinf(matrix))[0].tolist()
        context.refuse(columns[column], position, INFINITE)
    return Numbers(matrix)


def _categories(columns: list[CategoryColumn], by_name: dict[str, pl.Series]) -> Categories:
    codes = map_each(lambda column: column.encode(by_name[column.name]), columns)
    return Categories(np.stack(codes, axis=1), tuple(len(column.levels) for column in columns))
