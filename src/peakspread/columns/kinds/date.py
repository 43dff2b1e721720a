"""A column of dates, times of day or durations. Each becomes a number of days."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from peakspread.columns.dates import any_days, to_days
from peakspread.columns.durations import counts_minutes, to_durations, with_minutes_named
from peakspread.columns.kinds.column import ScalarColumn
from peakspread.columns.sample import GRADES, CellSample
from peakspread.columns.spellings import completed
from peakspread.columns.values import Notation
from peakspread.sources.table import as_text


@dataclass(frozen=True)
class DateColumn(ScalarColumn):
    kind = "date"
    counts_minutes: bool = False  # whether 12:30 is minutes and seconds here, and not hours and minutes

    @classmethod
    def recognize(cls, sample: CellSample) -> Self | None:
        if sample.dtype.is_temporal():
            return cls(sample.name)
        if not sample.spells_figures:
            return None
        durations = to_durations(sample.cells)
        # A few choices such as 1d, 1m and 1y are a category.
        may_be_choices = len(sample.distinct) <= GRADES and durations.has_nulls()
        days = any_days(sample.cells)
        if not sample.is_mostly_read(days if may_be_choices else days.fill_null(durations)):
            return None
        return cls(sample.name, durations.count() > 0 and counts_minutes(as_text(sample.column)))

    def read(self, cells: pl.Series, notation: Notation) -> pl.Series:
        if cells.dtype.is_temporal():
            return to_days(cells, None)
        texts = as_text(cells)
        if self.counts_minutes:
            texts = with_minutes_named(texts)
        return completed(to_days(texts, notation.date_order), texts, to_durations)

    def read_leniently(self, cells: pl.Series) -> pl.Series:
        day_first = self.read(cells, Notation(date_order="dmy"))
        return completed(day_first, cells, lambda rest: self.read(rest, Notation(date_order="mdy")))

    def is_ambiguous(self, cell: pl.Series, notation: Notation) -> bool:
        return notation.date_order is None and super().is_ambiguous(cell, notation)

    def ambiguity(self) -> tuple[str, ...]:
        return (
            "may have the day or the month first. Write the dates as 2024-01-31, or say which",
            "date-order dmy",
            "date-order mdy",
        )
