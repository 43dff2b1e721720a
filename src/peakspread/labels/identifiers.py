"""Join the lines of a label file to the table's rows by the columns that both have."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.matching import row_digests
from peakspread.numerics.arrays import Array
from peakspread.sources.names import find_column
from peakspread.sources.table import Table, as_text

Spelling = Callable[[pl.DataFrame], pl.Series]

_NAMED = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)([\W_]|$))|[a-z]I[dD]$")
_FILE_NAME = r"\.[A-Za-z]\w{1,3}\s*$"


def find_id_column(stated: str, columns: Sequence[str]) -> str:
    return find_column(stated, columns, "as the identifier", "id-column")


def identifiers(cells: pl.DataFrame) -> list[str]:
    """The columns that are named as identifiers, or else the first with words that never repeat."""
    named = [name for name in cells.columns if _NAMED.search(name.strip())]
    return named or [column.name for column in cells if _are_names(column.drop_nulls())][:1]


def _are_names(cells: pl.Series) -> bool:
    is_text = cells.dtype == pl.String and not cells.str.contains(r"^[-+\d\s.,e]*$").all()
    return is_text and cells.n_unique() == len(cells)


def join(source: str, lines: pl.DataFrame, table: Table, may_repeat: bool) -> Array:
    """The row that agrees with each line, or -1. `lines` has its columns named as in the table.

    With `may_repeat`, the first of several such rows will do.
    """
    found = max(_matches(lines, table, [_exact, _loose]), key=_n_unique)
    if 2 * _n_unique(found) <= len(lines) and lines.width == 1:
        # One side may give a path where the other gives the file's name, or leaves out its ending.
        paths = [
            partial(_path_end, pattern) for pattern in (r"([^/]*/?[^/]*)$", r"([^/]*)$", r"([^/]*?)(\.\w+)?$")
        ]
        sides = (lines.to_series(), next(table.column(lines.columns[0])))
        if any(as_text(side).str.contains(_FILE_NAME).any() for side in sides):
            found = max([found, *_matches(lines, table, paths)], key=_n_unique)
    if not may_repeat and len(repeated := (found["n"] > 1).arg_true()):
        line = ", ".join(f"{name} {cell!r}" for name, cell in lines.row(repeated[0], named=True).items())
        raise InputError(
            f"{source} labels the row with {line}, but {table.name} has several such rows. "
            "Join them by a column that tells the rows apart.",
            "id-column",
        )
    return found["row"].fill_null(-1).to_numpy()


def _matches(lines: pl.DataFrame, table: Table, spellings: Sequence[Spelling]) -> list[pl.DataFrame]:
    """For each spelling, each line's first row and its number of rows, from one pass."""
    wanted = [pl.DataFrame({"key": spelling(lines)}) for spelling in spellings]
    parts: list[list[pl.DataFrame]] = [[] for _ in spellings]
    for start, cells in table.batches():
        rows = np.arange(start, start + cells.height)
        for spelling, keys, found in zip(spellings, wanted, parts, strict=True):
            here = pl.DataFrame({"key": spelling(cells.select(lines.columns)), "row": rows})
            found.append(here.join(keys, "key", "semi").group_by("key").agg(pl.min("row"), n=pl.len()))
    totals = (pl.concat(found).group_by("key").agg(pl.min("row"), pl.sum("n")) for found in parts)
    return [
        keys.join(total, "key", "left", maintain_order="left")
        for keys, total in zip(wanted, totals, strict=True)
    ]


def _n_unique(found: pl.DataFrame) -> float:
    """A line with several rows counts for half, so that it is reported and not taken for lost."""
    return (found["n"].count() + float((found["n"] == 1).sum())) / 2


def _exact(cells: pl.DataFrame) -> pl.Series:
    texts = pl.DataFrame([as_text(column).str.strip_chars() for column in cells])
    return texts.select(pl.concat_str(pl.all(), separator="\0")).to_series()


def _loose(cells: pl.DataFrame) -> pl.Series:
    """A spreadsheet turns 007 into 7."""
    return pl.Series(row_digests(cells)).replace(0, None)


def _path_end(pattern: str, cells: pl.DataFrame) -> pl.Series:
    paths = _exact(cells).str.normalize("NFC").str.to_lowercase().str.replace_all("\\", "/", literal=True)
    return paths.str.extract(pattern)
