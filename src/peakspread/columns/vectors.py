"""Lists of numbers, typed or saved as text."""

import numpy as np
import polars as pl

from peakspread.numerics.arrays import Array
from peakspread.sources.missing import has_value

# What programs print around the numbers: brackets, quotes, array(..., dtype=float32), np.float64(...).
_WRAPPING = r"""[A-Za-z][\w.]*\(|[a-z_]+=[^,)]*|[\[\](){}"']"""
_BRACKETED = r"^\s*([A-Za-z][\w.]*\(|[\[({])"
_SHORTEST_BARE = 3  # numbers without brackets; two may be a range
_LONGEST_CODE = 7  # so few bare whole numbers may be a phone number or an address


def holds_vectors(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric()


def as_lists(cells: pl.Series) -> pl.Series:
    """Each cell's numbers. A text that holds anything else gives null."""
    if holds_vectors(cells):
        return cells.arr.to_list() if cells.dtype == pl.Array else cells
    text = cells.cast(pl.String).str.replace_all(_WRAPPING, " ").str.replace_all("null|None", "nan")
    # Between semicolons, a comma is the decimal mark.
    semicolons = text.str.contains(";", literal=True).fill_null(False)
    if semicolons.any():
        text = text.str.replace_all(",", ".", literal=True).zip_with(semicolons, text)
    lists = text.str.extract_all(r"[^\s,;|]+").cast(pl.List(pl.Float64), strict=False)
    unread = lists.list.len() != lists.list.drop_nulls().list.len()
    return pl.select(pl.when(~unread).then(lists)).to_series()


def usual_length(lists: pl.Series) -> int:
    lengths = lists.list.len().replace(0, None).drop_nulls()
    return int(lengths.mode().sort()[0]) if len(lengths) else 0


def written_length(cells: pl.Series) -> int:
    """The length of the vectors that these filled text cells spell, or 0."""
    bracketed = cells.str.contains(_BRACKETED).all()
    # NumPy shortens a long array with dots. It still counts, so that encoding names the loss.
    lists = as_lists(cells.str.replace("...", "nan", literal=True))
    length = usual_length(lists)
    shortest = 2 if bracketed else _SHORTEST_BARE
    if length < shortest or (lists.list.len() == length).sum() < 0.9 * len(cells):
        return 0
    has_fractions = cells.str.contains(r"\d\.[\deE+-]+[\s,;|]").any()
    return length if bracketed or length > _LONGEST_CODE or has_fractions else 0


def to_vectors(cells: pl.Series, length: int) -> tuple[Array, Array]:
    """A row for each cell, NaN where it is empty, and the mask of the cells that are no such vector."""
    lists = as_lists(cells)
    lengths = lists.list.len().fill_null(0).to_numpy()
    whole = lengths == length
    bad = ~whole & (lengths > 0)
    if not holds_vectors(cells):
        bad = has_value(cells.cast(pl.String)).to_numpy() & (bad | lists.is_null().to_numpy())
    numbers = lists.filter(whole).explode()
    numbers = numbers if numbers.dtype == pl.Float64 else numbers.cast(pl.Float32)
    if len(cells) and whole.all():
        return numbers.to_numpy().reshape(-1, length), bad
    vectors = np.full((len(cells), length), np.nan, numbers.head(0).to_numpy().dtype)
    vectors[whole] = numbers.head(int(whole.sum()) * length).to_numpy().reshape(-1, length)
    return vectors, bad
