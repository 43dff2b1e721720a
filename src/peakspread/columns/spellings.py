"""Read each distinct cell once, however many rows hold it."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import polars as pl

from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.sources.table import as_text


def is_text(cells: pl.Series) -> bool:
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def factorized(cells: pl.Series) -> tuple[pl.Series, Array]:
    """The distinct cells as text, with a null at the end, and each cell's position among them."""
    if cells.dtype in (pl.Categorical, pl.Enum, pl.Boolean):
        distinct = cells.unique().drop_nulls()
        codes = distinct.to_physical().cast(pl.UInt32).to_numpy()
        gap = int(codes.max(initial=0)) + 1
        places = np.full(gap + 1, len(codes), np.uint32)
        places[codes] = np.arange(len(codes))
        positions = places.take(cells.to_physical().cast(pl.UInt32).fill_null(gap).to_numpy())
    else:
        dictionary = pl.Categories.random()
        coded = as_text(cells).cast(pl.Categorical(dictionary))
        distinct = dictionary.to_series()
        positions = coded.to_physical().fill_null(len(distinct)).to_numpy()
    return distinct.cast(pl.String).extend_constant(None, 1), positions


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
