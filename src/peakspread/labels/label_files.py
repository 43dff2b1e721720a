"""Read labels that come in a file of their own: a filled-in form, a table with identifiers, or a list."""

import os
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.values import word_keys
from peakspread.errors import InputError
from peakspread.labels.annotations import DRAW_NAMED, Draw
from peakspread.labels.classes import LABEL_NAMES
from peakspread.labels.keys import COVERAGE, KEY, KeyedTable
from peakspread.labels.released import keys_1
from peakspread.numerics.arrays import Array
from peakspread.sources.files import Dialect, ReadOptions, Table, open_table, unguarded
from peakspread.sources.names import listed, matching, numbered_names
from peakspread.sources.table import as_text

# The columns that a form adds to the table's own, besides the one for the labels.
ROW, SKIP, GUESS, ASKED, CHECK = FORM_COLUMNS = ("row", "skip", "best_guess", "asked", "row_check")
# Those that the page's download has too.
ACTION, FORMER = "page_action", "page_former"
# Prodigy offers a label, and records in this column what the person made of it.
VERDICT = "answer"
_VERDICTS = ("accept", "reject", "ignore")
_NO = ["", "no", "n", "false", "0"]
_LINES_WITH_COVERAGE = 1_000


class LabelFile(NamedTuple):
    """The arrays have the shape (n_lines,)."""

    name: str
    labels: pl.Series
    others: pl.DataFrame  # its other columns, which say what row each line is about
    skipped: Array  # bool
    rejected: Array  # bool: the row does not have the line's label
    draws: Array  # of `Draw`

    def words(self, name: str) -> pl.Series | None:
        return words_of(self.others, name)

    def row_numbers(self) -> Array:
        """The row that each line names, counted from 0, or -1."""
        cells = self.words(ROW)
        if cells is None:
            return np.full(len(self.labels), -1)
        digits = cells.str.replace_all(r"[.,'’\s](\d{3})\b", "${1}")
        return np.asarray(digits.cast(pl.Int64, strict=False).fill_null(0) - 1)

    def keys(self) -> pl.DataFrame:
        """For each line its `key` and `coverage`. Either is null where the line has none."""
        checks = self.words(CHECK)
        if checks is None:
            checks = pl.repeat("", len(self.labels), eager=True)
        parts = checks.str.splitn("-", 2).struct.rename_fields(["key", "coverage"]).struct.unnest()
        key = pl.when(pl.col("key").str.contains(f"{KEY}|{keys_1.KEY}")).then("key")
        coverage = pl.when(pl.col("coverage").str.contains(COVERAGE)).then("coverage")
        return parts.select(key, coverage.forward_fill().backward_fill())


def check_cells(keyed: KeyedTable, cells: pl.DataFrame) -> pl.Series:
    """A form's column of keys for these rows. The coverage follows the first keys, and holds for the rest."""
    keys = keyed.key_texts(cells)
    coverage = keyed.coverage.text()
    covered = [f"{key}-{coverage}" for key in keys[:_LINES_WITH_COVERAGE]]
    return pl.Series(CHECK, [*covered, *keys[_LINES_WITH_COVERAGE:]], pl.String)


def words_of(cells: pl.DataFrame, name: str) -> pl.Series | None:
    """The column of this name, without letter case or spacing, and with "" for a gap."""
    found = matching([name], cells.columns)
    return word_keys(cells[found[0]]).fill_null("") if found else None


def verdicts_of(cells: pl.DataFrame) -> pl.Series | None:
    """The column that accepts, rejects or ignores each line's label, if there is one."""
    words = words_of(cells, VERDICT)
    if words is None:
        return None
    filled = words.filter(words != "")
    return words if len(filled) and filled.is_in(list(_VERDICTS)).all() else None


def read_label_file(source: str, table: Table, label_column: str | None, n_rows: int) -> LabelFile:
    like = table.dialect or Dialect()
    if (lines := _bare_list(source, like)) is not None:
        labels = _listed(source, lines, label_column, n_rows)
        others = pl.DataFrame()
    else:
        cells = read_cells(source, ReadOptions(like=like))
        name = _label_column(source, cells, label_column, table.columns)
        labels = cells[name]
        others = cells.drop(name)

    # A form numbers a column of the table that has one of its own names. Other files copy it.
    checks = words_of(others, CHECK)
    is_form = checks is not None and checks.str.contains(r"^[km][0-9a-f]{16}").any()
    own = [name for name in (SKIP, GUESS, ASKED) if is_form or not matching([name], table.columns)]
    if not matching([VERDICT], table.columns) and verdicts_of(others) is not None:
        own.append(VERDICT)
    marks = others.select(matching(own, others.columns))

    skipped = np.zeros(len(labels), bool)
    rejected = np.zeros(len(labels), bool)
    draws = np.full(len(labels), Draw.UNKNOWN, np.int8)
    if (skip := words_of(marks, SKIP)) is not None:
        skipped |= ~skip.is_in(_NO).to_numpy()
    if (asked := words_of(marks, ASKED)) is not None:
        draws[:] = asked.replace_strict(DRAW_NAMED, default=Draw.UNKNOWN, return_dtype=pl.Int8).to_numpy()
    if (verdicts := verdicts_of(marks)) is not None:
        rejected |= (verdicts == "reject").to_numpy()
        skipped |= (verdicts == "ignore").to_numpy()
        labels = pl.select(pl.when(verdicts != "ignore").then(labels).alias(labels.name)).to_series()
    others = pl.DataFrame([unguarded(column) for column in others if column.name not in marks.columns])
    return LabelFile(source, unguarded(labels), others, skipped, rejected, draws)


def read_cells(source: str | os.PathLike[str], options: ReadOptions) -> pl.DataFrame:
    with open_table(source, options) as table:
        parts: list[pl.DataFrame] = [batch.cells for batch in table.batches()]
        return pl.concat(parts or [pl.DataFrame(schema=table.columns)])


def wrong_length(source: str, n_labels: int, n_rows: int) -> InputError:
    return InputError(
        f"{source} has {n_labels:,} labels, but the table has {n_rows:,} rows. Give one label a row, "
        "or add a column named row with the row numbers, or one of identifiers that the table has too."
    )


def _bare_list(source: str, like: Dialect) -> pl.Series | None:
    """Every line of a file with one column, a header included."""
    options = ReadOptions(keep_empty_rows=True, header_row=0, like=like)
    with open_table(source, options) as table:
        if len(table.columns) > 1:
            return None
    return read_cells(source, options).to_series()


def _label_column(source: str, cells: pl.DataFrame, stated: str | None, of_table: list[str]) -> str:
    """The one with the stated or a usual name, or else the only one that is new."""
    columns = cells.columns
    found = matching([stated or "label"], columns) or matching(LABEL_NAMES, columns)
    if not found and verdicts_of(cells) is not None:
        found = matching(["accept"], columns)  # the options that were chosen in Prodigy
    new = [name for name in columns if not matching([name], [*of_table, *FORM_COLUMNS, ACTION, FORMER])]
    if not (found or (len(new) == 1 and not stated)):
        raise InputError(
            f"{source} has no column named {stated or 'label'}, only {listed(columns)}.", "label-column"
        )
    return (found or new)[0]


def _listed(source: str, lines: pl.Series, label_column: str | None, n_rows: int) -> pl.Series:
    """One label a line, an empty line for an unlabeled row. The count must leave no doubt of a header."""
    may_have_header = lines.name in numbered_names(1) and not source.lower().endswith(".npy")
    texts = as_text(lines).fill_null("").str.strip_chars()
    if may_have_header and _starts_with_header(source, texts, label_column, n_rows):
        lines = lines[1:]
        texts = texts[1:]
    if len(lines) < n_rows or (texts[n_rows:] != "").any():
        raise wrong_length(source, len(lines), n_rows)
    return lines[:n_rows]


def _starts_with_header(source: str, texts: pl.Series, label_column: str | None, n_rows: int) -> bool:
    first = texts.first()
    counts = Counter(dict(texts.filter(texts != "").value_counts().iter_rows()))
    stands_alone = counts.pop(first, 0) == 1
    is_named = bool(matching([*LABEL_NAMES, label_column or "label"], [str(first)]))
    has_one_more = len(texts) == n_rows + 1
    if (is_named and (stands_alone or has_one_more)) or (stands_alone and has_one_more and texts.last()):
        return True
    # pandas heads a column that has no name with 0, and other programs with nothing.
    may_be_header = len(texts) > n_rows and (stands_alone or first in ("", "0"))
    is_only_singleton = len(texts) >= n_rows and stands_alone and min(counts.values(), default=0) > 2
    if may_be_header or is_only_singleton:
        raise InputError(
            f"{source} has {len(texts):,} lines for {n_rows:,} rows, and its first, {first!r}, may be a "
            "header or a label. Start the file with a line that says label, then one line a row."
        )
    return False
