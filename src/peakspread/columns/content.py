"""Tell whether a table is about its texts or pictures, or these only go with its measurements."""

import re
from pathlib import Path

import polars as pl

from peakspread.columns.spellings import is_text, spread
from peakspread.embedding.pictures import PICTURE_SUFFIXES, UnreadableError, read_bytes
from peakspread.sources.missing import without_marks
from peakspread.sources.table import as_text

PICTURE_WORDS = 30  # what a picture counts for, beside a text's words
SENTENCE_WORDS = 5  # the name of a category is seldom as long
_MEASUREMENT_WORDS = 4

_LOOKED_AT = 100  # cells
_OPENING = 1_000  # characters of each
# A word has no digit and is no path or address. Scripts without spaces spend about two letters on one.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|(?<!\S)\W?[^\W\d_][^\s\d/@_]*(?!\S)")
_PICTURE_NAME = rf"(?i)({'|'.join(map(re.escape, PICTURE_SUFFIXES))})\s*$"
_PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|BM|II\*\0|MM\0\*|RIFF....WEBP|P[1-6]\s|....ftyp(?:avi|he[iv]|m[is]f1)", re.S
)


def words_needed(n_features: int, n_measurements: int) -> float:
    """The words a row that outweigh the other features. Any text may have one measurement, as a price."""
    if not n_features:
        return 0.5
    return 1 + n_features + _MEASUREMENT_WORDS * max(n_measurements - 1, 0)


def words_a_row(cells: pl.Series) -> float:
    if not is_text(cells):
        return 0
    texts = to_texts(spread(cells, _LOOKED_AT))
    return sum(len(_WORD.findall(text[:_OPENING])) for text in texts if text) / len(texts)


def to_texts(cells: pl.Series) -> list[str | None]:
    return without_marks(as_text(cells)).to_list()


def to_pictures(cells: pl.Series) -> list[str | bytes | None]:
    """Each cell's path or bytes. Hugging Face's tables keep both in one record."""
    if isinstance(cells.dtype, pl.Struct):
        return [record and (record.get("bytes") or record.get("path")) for record in cells.to_list()]
    return cells.to_list() if cells.dtype == pl.Binary else [*without_marks(as_text(cells).str.strip_chars())]


def names_pictures(cells: pl.Series) -> bool:
    some = spread(cells.drop_nulls(), _LOOKED_AT)
    return is_text(some) and 2 * some.cast(pl.String).str.contains(_PICTURE_NAME).sum() > len(some)


def holds_pictures(cells: pl.Series, folder: Path) -> bool:
    """Whether the cells are pictures, or name some that are there."""
    if not (cells.dtype in (pl.Binary, pl.Struct) or names_pictures(cells)):
        return False
    some = to_pictures(spread(cells.drop_nulls(), 10))
    return 3 * sum(_is_picture(cell, folder) for cell in some) > len(some)


def _is_picture(cell: object, folder: Path) -> bool:
    try:
        return isinstance(cell, str | bytes) and bool(_PICTURE_START.match(read_bytes(cell, folder)))
    except UnreadableError:
        return False
