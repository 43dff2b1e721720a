"""The `row_check` of version 0.2's forms and stores: one digest of every column but the labels."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from peakspread.labels.digests import EXACT, mixed, number_digests, text_digests, vector_digests
from peakspread.labels.keys import KeyedTable
from peakspread.labels.twins import find_rows
from peakspread.numerics.arrays import Array
from peakspread.sources.names import matching, plain_name
from peakspread.sources.table import MemoryTable, Table, as_text

KEY = r"^k[0-9a-f]{16}$"
_NO_VALUE = ["", "na", "n/a", "nan", "null", "none"]  # which one format writes where another has a gap
_MOST_HIDDEN = 8  # columns. Each that is tried costs a pass over the table


def locate(keyed: KeyedTable, keys: Sequence[str], hints: Array, shown: Sequence[str] = ()) -> Array:
    """The row that has each key, or -1. `hints` are where they once were, and `shown` is a form's header."""
    table = _with_innermost_folders(keyed.table)
    wanted = np.array([int(key[1:], 16) for key in keys], np.uint64)
    labels = [keyed.label_column] if keyed.label_column else []
    rows = _find(table, keyed.n_rows, wanted, hints, labels)
    # The table may have gained columns at its end. A form does not show those, nor some that it knew.
    known = matching(shown, [name for name in table.columns if name not in labels])
    others = [name for name in table.columns if name not in {*known, *labels}]
    lost = rows < 0
    for n_hidden in range(min(len(others), _MOST_HIDDEN + 1) if known and lost.any() else 0):
        rows[lost] = _find(table, keyed.n_rows, wanted[lost], hints[lost], [*labels, *others[n_hidden:]])
        if (rows[lost] >= 0).any():
            break
    return rows


def row_digests(cells: pl.DataFrame) -> Array:
    """The order of the columns does not count."""
    total = np.zeros(cells.height, np.uint64)
    for column in cells:
        total += mixed(_cell_digests(column), text_digests([plain_name(column.name)]))
    return total


def _find(table: Table, n_rows: int, wanted: Array, hints: Array, left_out: list[str]) -> Array:
    def digests_of(cells: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"whole": row_digests(cells.drop(left_out))})

    rows, _ = find_rows(table, n_rows, digests_of, pl.DataFrame({"whole": wanted}), hints)
    return rows


def _with_innermost_folders(table: Table) -> Table:
    """For a folder of pictures, the column `folder` named the one that each file lies in."""
    if not (table.image_columns and table.columns == ["file", "folder"]):
        return table
    files = pl.concat(table.column("file"))
    parents = [PurePosixPath(file).parent for file in files]
    top = os.path.commonpath(parents).replace(os.sep, "/")
    folders = [None if parent == PurePosixPath(top) else parent.name for parent in parents]
    return MemoryTable(
        table.name, pl.DataFrame({"file": files, "folder": pl.Series(folders, dtype=pl.String)})
    )


def _cell_digests(cells: pl.Series) -> Array:
    """The same for a value in any format: as a number or as text, with a point or a comma. 0 for a gap."""
    if cells.dtype.is_float():
        return number_digests(cells)
    if isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric():
        return vector_digests(cells.cast(pl.List(pl.Float64)))
    text = as_text(cells).fill_null("").str.strip_chars()
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    digests = number_digests(numbers)
    is_long = (numbers.abs() >= EXACT) & ~text.str.contains(r"\D.*\D|\d\D")
    rest = (numbers.is_null() | is_long).arg_true()
    digests[rest] = _word_digests(text.gather(rest))
    return digests


def _word_digests(text: pl.Series) -> Array:
    words = text.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.to_lowercase()
    words = words.str.replace(r"^(\d{4}-\d\d-\d\d)t", "${1} ")
    words = words.str.replace(r"(:\d\d)(?:(\.\d*[1-9])|\.)0*", "${1}${2}")
    words = words.str.strip_suffix(" 00:00:00")
    distinct = words.filter(~words.is_in(_NO_VALUE)).unique()
    known = pl.Series(text_digests(distinct.to_list()))
    digests = words.replace_strict(distinct, known, default=0, return_dtype=pl.UInt64).to_numpy(writable=True)
    vectors = words.str.contains(r"^\[[-+\d.e, ]*\]$").arg_true()
    numbers = words.gather(vectors).str.extract_all(r"[-+\d.e]+")
    digests[vectors] = vector_digests(numbers.cast(pl.List(pl.Float64), strict=False))
    return digests
