"""Read each distinct cell once, however many rows hold it."""

from collections.abc import Callable
from functools import lru_cache

import polars as pl

from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.sources.table import as_text

_SMALL_DICTIONARY = 1_000


def is_text(cells: pl.Series) -> bool:
    # A category with its own dictionary does not compare equal to `pl.Categorical`.
    return isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum)


def factorized(cells: pl.Series) -> tuple[pl.Series, Array]:
    """Return distinct texts with a null at the end, and each cell's position among them.

    Some of the texts may be in no cell, since columns of the category type can share a dictionary.
    """
    if cells.dtype == pl.Boolean:
        return pl.Series(["false", "true", None]), cells.cast(pl.UInt8).fill_null(2).to_numpy()
    dictionary = _dictionary(cells)
    if dictionary is None or len(dictionary) > _SMALL_DICTIONARY:
        categories = pl.Categories.random()
        cells = as_text(cells).cast(pl.Categorical(categories))
        dictionary = categories.to_series()
    positions = cells.to_physical().cast(pl.UInt32).fill_null(len(dictionary))
    return dictionary.extend_constant(None, 1), positions.to_numpy()


def _dictionary(cells: pl.Series) -> pl.Series | None:
    """The texts that the cells' type numbers, if it does."""
    if isinstance(cells.dtype, pl.Enum):
        return cells.dtype.categories
    if isinstance(cells.dtype, pl.Categorical):
        return cells.dtype.categories.to_series()
    return None


def completed(values: pl.Series, cells: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Fill what a quick reading of the `cells` left out of `values` with a thorough one."""
    if values.null_count() == cells.null_count():
        return values
    rest = (values.is_null() & cells.is_not_null()).arg_true()
    spellings, positions = factorized(cells.gather(rest))
    return values.scatter(rest, read(spellings).gather(positions))


def spread(cells: pl.Series, most: int) -> pl.Series:
    """At most so many cells from all parts of the column, at no fixed step that its rows may cycle with."""
    return cells if len(cells) <= most else cells.gather(_places(len(cells), most))


@lru_cache(maxsize=8)
def _places(n_cells: int, most: int) -> pl.Series:
    return pl.Series(spread_rows(n_cells, most), dtype=pl.UInt32)
