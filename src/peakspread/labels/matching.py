"""Find rows again by their content, after the table has grown, been sorted or changed its format.

Forms and label stores keep these keys, so the key of a row must never change.
"""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import polars as pl

from peakspread.numerics.arrays import Array
from peakspread.sources.names import plain_name
from peakspread.sources.table import Table, as_text

KEY = r"^k[0-9a-f]{16}$"  # the letter keeps a spreadsheet from taking it for a number
_NO_VALUE = ["", "na", "n/a", "nan", "null", "none"]  # which one format writes where another has a gap
_EXACT = 1e15  # a float holds every whole number below this


def row_keys(cells: pl.DataFrame) -> list[str]:
    """A short digest of each row. Drop the label column first. The order of the columns does not count."""
    return [f"k{digest:016x}" for digest in row_digests(cells).tolist()]


def locate(
    table: Table, keys: Sequence[str], hints: Array, *left_out: str | None, n_rows: int | None = None
) -> Array:
    """The row that has each key, or -1. `hints` are where they once were, and `left_out` is in no key.

    The table is searched only if a row has moved. Identical rows with different hints stay different rows.
    Pass `n_rows` if they have been counted.
    """
    dropped = [name for name in left_out if name is not None]
    wanted = np.array([int(key[1:], 16) for key in keys], np.uint64)
    rows = np.full(len(keys), -1)
    old = np.unique(hints[hints >= 0])
    if len(old := old[old < (n_rows or table.count_rows())]):
        at = np.searchsorted(old, hints).clip(max=len(old) - 1)
        stayed = (old[at] == hints) & (row_digests(table.gather(old).drop(dropped))[at] == wanted)
        rows[stayed] = hints[stayed]
    if len(moved := np.flatnonzero(rows < 0)):
        copies, taken = _copies(table, wanted, dropped), set(rows.tolist())
        found: dict[tuple[int, int], int] = {}
        marks = list(zip(hints[moved].tolist(), wanted[moved].tolist(), strict=True))
        for hint, digest in sorted(set(marks)):
            same = copies.get(digest, [-1])
            found[hint, digest] = next((row for row in same if row not in taken), same[0])
            taken.add(found[hint, digest])
        rows[moved] = [found[mark] for mark in marks]
    return rows


def _copies(table: Table, wanted: Array, dropped: list[str]) -> dict[int, list[int]]:
    """The first rows that have each digest, as many as it is wanted."""
    needed = Counter(wanted.tolist())
    copies: dict[int, list[int]] = {}
    for start, cells in table.batches():
        digests = row_digests(cells.drop(dropped))
        at = np.flatnonzero(np.isin(digests, wanted))
        for row, digest in zip((start + at).tolist(), digests[at].tolist(), strict=True):
            if len(copies.setdefault(digest, [])) < needed[digest]:
                copies[digest].append(row)
    return copies


def row_digests(cells: pl.DataFrame) -> Array:
    total = np.zeros(cells.height, np.uint64)
    for column in cells:
        total += _mixed(_cell_digests(column), _hashed([plain_name(column.name)]))
    return total


def _cell_digests(cells: pl.Series) -> Array:
    """The same for a value in any format: as a number or as text, with a point or a comma. 0 for a gap."""
    if cells.dtype.is_float():
        return _number_digests(cells)
    if isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric():
        return _vector_digests(cells.cast(pl.List(pl.Float64)))
    text = as_text(cells).fill_null("").str.strip_chars()
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    digests = _number_digests(numbers)
    is_long = (numbers.abs() >= _EXACT) & ~text.str.contains(r"\D.*\D|\d\D")
    rest = (numbers.is_null() | is_long).arg_true()
    digests[rest] = _word_digests(text.gather(rest))
    return digests


def _word_digests(text: pl.Series) -> Array:
    words = text.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.to_lowercase()
    words = words.str.replace(r"^(\d{4}-\d\d-\d\d)t", "${1} ").str.replace(
        r"(:\d\d)(?:(\.\d*[1-9])|\.)0*", "${1}${2}"
    )
    words = words.str.strip_suffix(" 00:00:00")
    distinct = words.filter(~words.is_in(_NO_VALUE)).unique()
    known = pl.Series(_hashed(distinct.to_list()))
    digests = words.replace_strict(distinct, known, default=0, return_dtype=pl.UInt64).to_numpy(writable=True)
    vectors = words.str.contains(r"^\[[-+\d.e, ]*\]$").arg_true()
    numbers = words.gather(vectors).str.extract_all(r"[-+\d.e]+")
    digests[vectors] = _vector_digests(numbers.cast(pl.List(pl.Float64), strict=False))
    return digests


def _number_digests(numbers: pl.Series) -> Array:
    """Whole numbers count exactly, and others by the seven digits that every format keeps."""
    values = numbers.cast(pl.Float64).to_numpy()
    with np.errstate(over="ignore"):
        is_exact = (values == np.floor(values)) & (np.abs(values) < _EXACT)
        rounded = np.where(is_exact, values, values.astype(np.float32)) + 0.0  # -0 becomes 0
    return np.where(np.isnan(values), 0, ~rounded.view(np.uint64))


def _vector_digests(vectors: pl.Series) -> Array:
    lengths = vectors.list.len().fill_null(0).to_numpy().astype(np.int64)
    ends = np.cumsum(lengths)
    places = (np.arange(lengths.sum()) - np.repeat(ends - lengths, lengths)).astype(np.uint64)
    digests = _number_digests(vectors.explode(empty_as_null=False, keep_nulls=False))
    sums = np.cumsum(np.insert(_mixed(digests, places), 0, 0))
    return np.asarray(sums[ends] - sums[ends - lengths])


def _hashed(texts: list[str]) -> Array:
    return np.frombuffer(b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts), "<u8")


def _mixed(digests: Array, place: Array) -> Array:
    """Tie digests to their place, so that they can be summed. This is SplitMix64 (Steele et al. 2014)."""
    mixed = digests + place * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.where(digests == 0, 0, mixed)
