"""Read the cells of a column as texts or as pictures."""

import re
from pathlib import Path

import polars as pl

from peakspread.columns.spellings import is_text, spread
from peakspread.embedding.pictures import PICTURE_SUFFIXES, UnreadableError, read_bytes
from peakspread.sources.missing import without_marks
from peakspread.sources.table import as_text

_LOOKED_AT = 200  # cells
_OPENING = 1_000  # characters of each
_WORD = re.compile(
    r"""
      [\u3040-\u9fff]{2}                        # Chinese and Japanese spend about two letters on a word
    | [\u0e00-\u109f\u1780-\u17ff]{4}           # Thai, Lao, Tibetan, Burmese and Khmer about four
    | (?<!\S)[^\w\s]?[^\W\d_][^\s\d/@_\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]*(?!\S)  # no code or address
    """,
    re.VERBOSE,
)
_PICTURE_NAME = rf"(?i)({'|'.join(map(re.escape, PICTURE_SUFFIXES))})\s*$"
_PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|BM|II\*\0|MM\0\*|RIFF....WEBP|P[1-6]\s|....ftyp(?:avi|he[iv]|m[is]f1)", re.S
)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def sample_texts(cells: pl.Series, most: int = _LOOKED_AT) -> list[str]:
    """The openings of some texts from all parts of the column. Empty cells are passed over."""
    # Marks such as NA may fill most of a column, so many more cells are drawn than are kept.
    some = without_marks(as_text(spread(cells.drop_nulls(), 20 * most))).drop_nulls()
    openings = spread(some, most).str.strip_chars().str.head(_OPENING)
    return [text for text in openings if text]


def words_a_row(cells: pl.Series) -> float:
    """The mean number of words in a cell. An empty cell counts, with none."""
    if not is_text(cells):
        return 0
    texts = to_texts(spread(cells, _LOOKED_AT)).to_list()
    return sum(len(words_of(text[:_OPENING])) for text in texts if text) / len(texts)


def to_texts(cells: pl.Series) -> pl.Series:
    return without_marks(as_text(cells))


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
