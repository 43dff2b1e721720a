"""The few cells of a column from which its kind is told."""

from functools import cached_property

import polars as pl

from peakspread.columns.quantities import are_bounds
from peakspread.columns.spellings import is_text, spread
from peakspread.sources.missing import has_value

SAMPLE_CELLS = 1_000
GRADES = 20  # so few distinct values are a scale or a choice, and no measurement
_FIGURES = "|".join(
    [
        r"^[^A-Za-z]*[0-9０-９]",  # a digit before any letter
        r"[$(]",  # R$ 12, array(...)
        r" -?[0-9]+[.,][0-9]",  # EUR 8.38
        r"[0-9,] [0-9]{2}|[ -](19|20)[0-9]{2}$",  # a day or a year after a month
        r"^PT?[0-9]+[DHMS]",  # PT5M
    ]
)


class CellSample:
    def __init__(self, column: pl.Series) -> None:
        self.name = column.name
        self.dtype = column.dtype
        self.column = column

    @cached_property
    def cells(self) -> pl.Series:
        """Up to `SAMPLE_CELLS` cells that have a value, from all parts of the column."""
        known = self.column.drop_nulls()
        some = spread(known, SAMPLE_CELLS)
        if not is_text(some):
            return some
        some = some.cast(pl.String)
        if _are_plain_numbers(some):
            return some
        some = some.filter(has_value(some))
        if len(some) >= SAMPLE_CELLS // 2:
            return some
        # Marks such as NA fill most of the column, and left too few values to go by.
        known = known.cast(pl.String)
        return spread(known.filter(has_value(known)), SAMPLE_CELLS)

    @cached_property
    def distinct(self) -> pl.Series:
        return self.cells.unique(maintain_order=True)

    @cached_property
    def spells_plain_numbers(self) -> bool:
        """Whether the cells are texts that write numbers as a program does."""
        return is_text(self.column) and len(self.cells) > 0 and _are_plain_numbers(self.cells)

    @cached_property
    def spells_figures(self) -> bool:
        """Whether the cells are texts that may be numbers, dates or vectors. It spares words the parsers."""
        if not is_text(self.column) or self.spells_plain_numbers:
            return False
        n_distinct = len(self.distinct)
        if 2 * self.distinct.str.contains(_FIGURES).sum() <= n_distinct:
            return False
        # Read as their bounds, classes such as <30 and >30 would merge.
        are_classes = n_distinct <= GRADES and 2 * are_bounds(self.distinct).sum() >= n_distinct
        return not are_classes

    def is_mostly_read(self, values: pl.Series) -> bool:
        """Whether `values`, a reading of the cells, lacks only a few cells or a few recurring words.

        Encoding then names such a cell, which serves the user better than a column that is left out.
        """
        unread = self.cells.filter(values.is_null())
        few_cells = len(unread) <= max(2, len(values) // 10) and 2 * len(unread) < len(values)
        few_words = len(self.distinct) > 5 * GRADES and GRADES * unread.n_unique() <= len(self.distinct)
        return few_cells or few_words


def _are_plain_numbers(texts: pl.Series) -> bool:
    return not texts.cast(pl.Float64, strict=False).has_nulls()
