"""Join the lines of a label file to the table's rows by the values of columns that both have."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from peakspread.columns.values import Notation
from peakspread.labels.digests import notation_of, row_digests
from peakspread.labels.keys import KeyedTable
from peakspread.sources.table import as_text

# Gives a value for each row that is equal where the rows are.
Spelling = Callable[[pl.DataFrame, Notation], pl.Series]

_FILE_NAME = r"\.[A-Za-z]\w{1,3}\s*$"
# A file with its folder, a file alone, and a file without its ending.
_PATH_ENDS = (r"([^/]*/?[^/]*)$", r"([^/]*)$", r"([^/]*?)(\.\w+)?$")


def join(lines: pl.DataFrame, keyed: KeyedTable) -> pl.DataFrame:
    """For each line the first `row` that agrees with it or -1, and the number of such rows, `n`.

    `lines` has its columns named as in the table.
    """
    found = max(_matches(lines, keyed, [_as_written, _parsed]), key=_n_unique)
    if 2 * _n_unique(found) <= len(lines) and lines.width == 1:
        # One side may give a path where the other gives the file's name, or leaves out its ending.
        sides = (lines.to_series(), next(keyed.table.column(lines.columns[0])))
        if any(as_text(side).str.contains(_FILE_NAME).any() for side in sides):
            paths = [partial(_path_end, pattern) for pattern in _PATH_ENDS]
            found = max([found, *_matches(lines, keyed, paths)], key=_n_unique)
    return found.select(pl.col("row").fill_null(-1), pl.col("n").fill_null(0))


def agree(lines: pl.DataFrame, cells: pl.DataFrame, keyed: KeyedTable) -> pl.Series:
    """Whether each line has the values of the row beside it in `cells`."""
    ours = cells.select(lines.columns)
    same_values = row_digests(lines, _notation(lines, keyed)) == row_digests(ours, keyed.notation)
    return pl.Series(same_values) | _as_written(lines, Notation()).eq_missing(_as_written(ours, Notation()))


def _notation(lines: pl.DataFrame, keyed: KeyedTable) -> Notation:
    """A file may have been saved by another program than its table."""
    return notation_of(lines, Notation(), None, keyed.notation)


def _matches(lines: pl.DataFrame, keyed: KeyedTable, spellings: Sequence[Spelling]) -> list[pl.DataFrame]:
    """For each spelling, each line's first row and its number of rows, from one pass."""
    notation = _notation(lines, keyed)
    wanted = [pl.DataFrame({"key": spelling(lines, notation)}) for spelling in spellings]
    parts: list[list[pl.DataFrame]] = [[] for _ in spellings]
    for start, cells in keyed.table.batches():
        rows = np.arange(start, start + cells.height)
        for spelling, keys, found in zip(spellings, wanted, parts, strict=True):
            here = pl.DataFrame({"key": spelling(cells.select(lines.columns), keyed.notation), "row": rows})
            found.append(here.join(keys, "key", "semi").group_by("key").agg(pl.min("row"), n=pl.len()))
    totals = (pl.concat(found).group_by("key").agg(pl.min("row"), pl.sum("n")) for found in parts)
    return [
        keys.join(total, "key", "left", maintain_order="left")
        for keys, total in zip(wanted, totals, strict=True)
    ]


def _n_unique(found: pl.DataFrame) -> float:
    """A line with several rows counts for half, so that it is reported and not taken for lost."""
    return (found["n"].count() + float((found["n"] == 1).sum())) / 2


def _as_written(cells: pl.DataFrame, notation: Notation) -> pl.Series:
    texts = pl.DataFrame([as_text(column).str.strip_chars() for column in cells])
    return texts.select(pl.concat_str(pl.all(), separator="\0")).to_series()


def _parsed(cells: pl.DataFrame, notation: Notation) -> pl.Series:
    """A spreadsheet turns 007 into 7."""
    return pl.Series(row_digests(cells, notation)).replace(0, None)


def _path_end(pattern: str, cells: pl.DataFrame, notation: Notation) -> pl.Series:
    paths = _as_written(cells, notation).str.normalize("NFC").str.to_lowercase()
    return paths.str.replace_all("\\", "/", literal=True).str.extract(pattern)
