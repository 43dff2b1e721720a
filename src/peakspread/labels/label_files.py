"""Read labels that come in a file of their own: a filled-in form, a table with identifiers, or a list."""

import os
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.values import word_keys
from peakspread.errors import InputError
from peakspread.labels.annotations import DRAW_NAMED
from peakspread.labels.classes import LABEL_NAMES
from peakspread.labels.matching import KEY
from peakspread.numerics.arrays import Array
from peakspread.sources.files import Dialect, ReadOptions, Table, open_table, unguarded
from peakspread.sources.names import listed, matching, numbered_names
from peakspread.sources.table import as_text

# The columns that a form adds to the table's own, besides the one for the labels.
ROW, SKIP, GUESS, ASKED, CHECK = FORM_COLUMNS = ("row", "skip", "best_guess", "asked", "row_check")
AUDIT = "audit"
_NO = ["", "no", "n", "false", "0"]


class LabelFile(NamedTuple):
    name: str
    labels: pl.Series
    others: pl.DataFrame  # its other columns, which say what row each line is about
    skipped: pl.Series
    draws: Array

    def words(self, name: str) -> pl.Series | None:
        return words_of(self.others, name)


def words_of(cells: pl.DataFrame, name: str) -> pl.Series | None:
    found = matching([name], cells.columns)
    return word_keys(cells[found[0]]).fill_null("") if found else None


def read_label_file(source: str, table: Table, label_column: str | None, n_rows: int) -> LabelFile:
    like = table.dialect or Dialect()
    if (lines := _bare_list(source, like)) is not None:
        labels, others = _listed(source, lines, label_column, n_rows), pl.DataFrame()
    else:
        cells = read_cells(source, ReadOptions(like=like))
        name = _label_column(source, cells.columns, label_column, table.columns)
        labels, others = cells[name], cells.drop(name)
    # A form numbers a column of the table that has one of its own names. Other files copy it.
    checks = words_of(others, CHECK)
    is_form = checks is not None and checks.str.contains(KEY).any()
    own = [name for name in (SKIP, GUESS, ASKED) if is_form or not matching([name], table.columns)]
    marks = others.select(matching(own, others.columns))
    skip, asked, no = words_of(marks, SKIP), words_of(marks, ASKED), pl.repeat(False, len(labels), eager=True)
    return LabelFile(
        source,
        unguarded(labels),
        pl.DataFrame([unguarded(column) for column in others if column.name not in marks.columns]),
        no if skip is None else ~skip.is_in(_NO),
        np.zeros(len(labels), np.int8)
        if asked is None
        else asked.replace_strict(DRAW_NAMED, default=0).to_numpy(),
    )


def read_cells(source: str | os.PathLike[str], options: ReadOptions) -> pl.DataFrame:
    with open_table(source, options) as table:
        parts: list[pl.DataFrame] = [batch.cells for batch in table.batches()]
        return pl.concat(parts or [pl.DataFrame(schema=table.columns)])


def _bare_list(source: str, like: Dialect) -> pl.Series | None:
    """Every line of a file with one column, a header included."""
    options = ReadOptions(keep_empty_rows=True, header_row=0, like=like)
    with open_table(source, options) as table:
        if len(table.columns) > 1:
            return None
    return read_cells(source, options).to_series()


def _label_column(source: str, columns: list[str], stated: str | None, of_table: list[str]) -> str:
    """The one with the stated or a usual name, or else the only one that is new."""
    new = [name for name in columns if not matching([name], [*of_table, *FORM_COLUMNS])]
    found = matching([stated or "label"], columns) or matching(LABEL_NAMES, columns)
    if not (found or (len(new) == 1 and not stated)):
        raise InputError(
            f"{source} has no column named {stated or 'label'}, only {listed(columns)}.", "label-column"
        )
    return (found or new)[0]


def _listed(source: str, lines: pl.Series, label_column: str | None, n_rows: int) -> pl.Series:
    """One label a line, an empty line for an unlabeled row. The count must leave no doubt of a header."""
    has_lines = lines.name in numbered_names(1) and not source.lower().endswith(".npy")
    texts = as_text(lines).fill_null("").str.strip_chars()
    first, filled = texts.first(), texts.filter(texts != "")
    counts = Counter(dict(filled.value_counts().iter_rows()))
    stands_alone = has_lines and counts.pop(first, 0) == 1
    is_named = has_lines and bool(matching([*LABEL_NAMES, label_column or "label"], [str(first)]))
    one_more = len(lines) == n_rows + 1
    if (is_named and (stands_alone or one_more)) or (stands_alone and one_more and texts.last()):
        lines, texts = lines[1:], texts[1:]
    elif has_lines and len(lines) >= n_rows:
        # pandas heads a column that has no name with 0, and other programs with nothing.
        may_be_header = len(lines) > n_rows and (stands_alone or first in ("", "0"))
        if may_be_header or (stands_alone and min(counts.values(), default=0) > 2):
            raise InputError(
                f"{source} has {len(lines):,} lines for {n_rows:,} rows, and its first, {first!r}, may be a "
                "header or a label. Start the file with a line that says label, then one line a row."
            )
    if len(lines) < n_rows or (texts[n_rows:] != "").any():
        raise wrong_length(source, len(lines), n_rows)
    return lines[:n_rows]


def wrong_length(source: str, n_labels: int, n_rows: int) -> InputError:
    return InputError(
        f"{source} has {n_labels:,} labels, but the table has {n_rows:,} rows. Give one label a row, "
        "or add a column named row with the row numbers, or one of identifiers that the table has too."
    )
