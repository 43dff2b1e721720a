"""Turn cells into 64-bit digests of their parsed values, which are the same in every format and notation.

Forms and stores keep these digests, so the digest of a value must never change. That of a gap is 0.
"""

from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.content import to_pictures
from peakspread.columns.dates import to_days
from peakspread.columns.kinds import ScalarColumn, recognize
from peakspread.columns.notation import find_notation
from peakspread.columns.quantities import to_quantities
from peakspread.columns.spellings import factorized, is_text
from peakspread.columns.values import Notation, plain_words
from peakspread.embedding.pictures import UnreadableError, read_bytes
from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.sources.missing import has_value
from peakspread.sources.table import as_text

EXACT = 1e15  # a float holds every whole number below this
_USUAL = Notation(".", "mdy")
_DROPPED_BITS = 11  # of the 24 of a float32, which leaves about four digits
_LONGEST_FIGURE = 40  # characters of a number or a date
_DATE_PLACE = np.array([2**63], np.uint64)  # keeps a date apart from the number that counts its days


class Digests(NamedTuple):
    """Two arrays of the shape (n_cells,)."""

    exact: Array
    rough: Array  # without the last digits and the seconds, which a spreadsheet may drop


def notation_of(
    cells: pl.DataFrame, stated: Notation, separator: str | None, usual: Notation = _USUAL
) -> Notation:
    """How these cells write numbers and dates. What is neither `stated` nor shows is taken to be `usual`."""
    figures = [column for column in cells if is_text(column) and _holds_figures(column)]
    found = stated
    with suppress(InputError):  # the doubt is reported if the column is a feature
        found = find_notation(figures, stated, separator)
    return Notation(found.decimal or usual.decimal, found.date_order or usual.date_order)


def row_digests(cells: pl.DataFrame, notation: Notation) -> Array:
    """An exact digest of each row, in which the order of the columns counts and their names do not."""
    return summed([cell_digests(column, notation).exact for column in cells], cells.height)


def cell_digests(cells: pl.Series, notation: Notation) -> Digests:
    if cells.dtype.is_float():
        return _of_numbers(cells)
    if cells.dtype.is_temporal():
        return _of_days(to_days(cells, None))
    if isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric():
        of_vectors = vector_digests(cells.cast(pl.List(pl.Float64)))
        return Digests(of_vectors, of_vectors)
    texts = as_text(cells).str.strip_chars()
    numbers = to_quantities(texts.set(_is_long(texts), None), "", notation.decimal)
    # A float would lose the last digits of a long code.
    is_code = (numbers.abs() >= EXACT) & texts.str.contains(r"^-?\d+$")
    digests = _of_numbers(numbers.set(is_code.fill_null(False), None))
    others = np.flatnonzero(digests.exact == 0)
    if texts.gather(others).count() == 0:
        return digests
    spellings, positions = factorized(texts.gather(others))
    of_spellings = _of_dates_or_words(spellings, notation)
    digests.exact[others] = of_spellings.exact[positions]
    digests.rough[others] = of_spellings.rough[positions]
    return digests


def picture_digests(cells: pl.Series, folder: Path) -> Digests:
    """Of each picture's bytes, wherever they are kept. A file that cannot be read goes by its name."""
    contents = []
    for cell in to_pictures(cells):
        try:
            contents.append(_hash(read_bytes(cell, folder)) if cell else bytes(8))
        except UnreadableError:
            contents.append(_hash(cell if isinstance(cell, bytes) else str(cell).encode()))
    digests = np.frombuffer(b"".join(contents), "<u8")
    return Digests(digests, digests)


def number_digests(numbers: pl.Series) -> Array:
    """Whole numbers count exactly, and others by the seven digits that every format keeps."""
    values = numbers.cast(pl.Float64).to_numpy()
    with np.errstate(over="ignore"):
        rounded = np.where(_are_whole(values), values, values.astype(np.float32)) + 0.0  # -0 becomes 0
    return np.where(np.isnan(values), 0, ~rounded.view(np.uint64))


def vector_digests(vectors: pl.Series) -> Array:
    lengths = vectors.list.len().fill_null(0).to_numpy().astype(np.int64)
    ends = np.cumsum(lengths)
    places = (np.arange(lengths.sum()) - np.repeat(ends - lengths, lengths)).astype(np.uint64)
    digests = number_digests(vectors.explode(empty_as_null=False, keep_nulls=False))
    sums = np.cumsum(np.insert(mixed(digests, places), 0, 0))
    return np.asarray(sums[ends] - sums[ends - lengths])


def text_digests(texts: Sequence[str]) -> Array:
    return np.frombuffer(b"".join(_hash(text.encode()) for text in texts), "<u8")


def summed(columns: Sequence[Array], n_rows: int) -> Array:
    """One digest for each row, from those of its cells."""
    total = np.zeros(n_rows, np.uint64)
    for place, digests in enumerate(columns):
        total += mixed(digests, np.array([place], np.uint64))
    return total


def mixed(digests: Array, place: Array) -> Array:
    """Tie digests to their place, so that they can be summed. This is SplitMix64 (Steele et al. 2014)."""
    state = digests + place * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return np.where(digests == 0, 0, state)


def _holds_figures(cells: pl.Series) -> bool:
    values = cells.drop_nulls()
    return len(values) > 0 and isinstance(recognize(values), ScalarColumn)


def _is_long(texts: pl.Series) -> pl.Series:
    return (texts.str.len_bytes() > _LONGEST_FIGURE).fill_null(False)


def _are_whole(values: Array) -> Array:
    return np.asarray((values == np.floor(values)) & (np.abs(values) < EXACT))


def _of_numbers(numbers: pl.Series) -> Digests:
    exact = number_digests(numbers)
    values = numbers.cast(pl.Float64).to_numpy()
    with np.errstate(over="ignore"):
        bits = values.astype(np.float32).view(np.uint32).astype(np.uint64)
    rounded = (bits + 2 ** (_DROPPED_BITS - 1)) >> _DROPPED_BITS
    return Digests(exact, np.where(_are_whole(values) | (exact == 0), exact, ~rounded))


def _of_days(days: pl.Series) -> Digests:
    milliseconds = (days * 86_400_000).round()
    minutes = milliseconds // 60_000
    return Digests(
        mixed(number_digests(milliseconds), _DATE_PLACE), mixed(number_digests(minutes), _DATE_PLACE)
    )


def _of_dates_or_words(texts: pl.Series, notation: Notation) -> Digests:
    dates = _of_days(to_days(texts.set(_is_long(texts), None), notation.date_order))
    words = plain_words(texts).fill_null("")
    digests = np.where(has_value(texts).to_numpy(), text_digests(words.to_list()), 0)
    vectors = words.str.contains(r"^\[[-+\d.e, ]*\]$").arg_true()
    numbers = words.gather(vectors).str.extract_all(r"[-+\d.e]+")
    digests[vectors] = vector_digests(numbers.cast(pl.List(pl.Float64), strict=False))
    is_date = dates.exact != 0
    return Digests(np.where(is_date, dates.exact, digests), np.where(is_date, dates.rough, digests))


def _hash(content: bytes) -> bytes:
    return blake2b(content, digest_size=8).digest()
