"""Labels that come in a file of their own: a filled-in `suggest` file, or one label a row."""

import hashlib
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.values import plain_words, to_numbers
from peakspread.errors import InputError
from peakspread.labels.classes import LABEL_NAMES
from peakspread.sources.files import Dialect, ReadOptions, Sample, open_table
from peakspread.sources.names import find_column, listed, matching, plain_name
from peakspread.stages.arrays import Array

ROW, CHECK = "row", "row_check"


class LabelFile(NamedTuple):
    name: str
    rows: Array
    labels: pl.Series
    others: pl.DataFrame  # its other columns, which show what data it belongs to
    numbered: bool

    def verify(self, sample: Sample, table_name: str) -> None:
        """Refuse a file whose rows are not the table's. `sample` holds no label column."""
        if self.others.is_empty():
            return
        own = np.flatnonzero(np.isin(self.rows, sample.rows))
        theirs, ours = self.others[own], sample.cells[np.searchsorted(sample.rows, self.rows[own])]
        if check := matching([CHECK], theirs.columns):
            stated, actual = plain_words(theirs[check[0]]), row_checks(Sample(self.rows[own], ours))
        elif shared := matching(theirs.columns, ours.columns):
            stated = row_checks(Sample(self.rows[own], theirs.select(matching(shared, theirs.columns))))
            actual = row_checks(Sample(self.rows[own], ours.select(shared)))
        else:
            return
        # A row that was added by hand has no check.
        if len(wrong := (stated != actual).arg_true()):
            raise InputError(
                f"{self.name} belongs to other data: its row {self.rows[own[wrong[0]]] + 1:,} differs from "
                f"that of {table_name}. Pass the table it was made from, with rows and columns unchanged."
            )


def row_checks(sample: Sample) -> pl.Series:
    """A short digest of each row's number and cells.

    A spreadsheet may round the cells that it shows, but it leaves this word alone. Numbers count by
    their first digits and columns in any order, so the table itself may change its format.
    """
    columns = [_comparable(sample.cells[name]) for name in sorted(sample.cells.columns, key=plain_name)]
    rows = zip(sample.rows.tolist(), *columns, strict=True)
    digests = [
        hashlib.sha256(repr([cell for cell in row if cell != ""]).encode()).hexdigest() for row in rows
    ]
    return pl.Series(CHECK, [f"r{digest[:10]}" for digest in digests], pl.String)


def _comparable(cells: pl.Series) -> list[str]:
    words = plain_words(cells).fill_null("").str.replace(r"[ t]00:00:00(\.0+)?$", "")
    numbers = to_numbers(words.str.replace(",", ".", literal=True), ".")
    return [word if number is None else f"{number:.10g}" for word, number in zip(words, numbers, strict=True)]


def read_label_file(source: str, label_column: str | None, n_rows: int, like: Dialect) -> LabelFile:
    cells = _read(source, ReadOptions(keep_empty_rows=True, header_row=0, like=like))
    if cells.width == 1:
        # A bare list, in which an empty line is an unlabeled row.
        labels = cells.to_series()
        named = len(labels) and matching([*LABEL_NAMES, label_column or "label"], [str(labels[0])])
        return _one_a_row(source, labels[1:] if named else labels, pl.DataFrame(), n_rows)
    cells = _read(source, ReadOptions(like=like))
    found = matching([label_column or "label"], cells.columns) or matching(LABEL_NAMES, cells.columns)
    if not found:
        raise InputError(
            f"{source} has no column named {label_column or 'label'}, only {listed(cells.columns)}."
        )
    labels, others = cells[found[0]], cells.drop(found[0])
    if not matching([ROW, CHECK], others.columns):
        return _one_a_row(source, labels, others, n_rows)
    numbers = others[find_column(ROW, others.columns, source)]
    rows = to_numbers(plain_words(numbers).str.replace_all(r"[.,](\d{3})\b", "${1}"), ".").to_numpy() - 1
    if len(bad := np.flatnonzero(~((rows >= 0) & (rows < n_rows) & (rows == np.floor(rows))))):
        raise InputError(
            f"{source} belongs to other data or is damaged: it names row {numbers[int(bad[0])]!r}, "
            f"and the table has rows 1 to {n_rows:,}."
        )
    return LabelFile(source, rows.astype(np.int64), labels, others.drop(numbers.name), numbered=True)


def _one_a_row(source: str, labels: pl.Series, others: pl.DataFrame, n_rows: int) -> LabelFile:
    if len(labels) < n_rows or labels[n_rows:].count():
        raise InputError(
            f"{source} has {len(labels):,} labels, but the table has {n_rows:,} rows. Give one label a row, "
            "or add a column named row with the row numbers."
        )
    return LabelFile(source, np.arange(n_rows), labels[:n_rows], others[:n_rows], numbered=False)


def _read(source: str, options: ReadOptions) -> pl.DataFrame:
    with open_table(source, options) as table:
        parts: list[pl.DataFrame] = [batch.cells for batch in table.batches()]
        return pl.concat(parts or [pl.DataFrame(schema=table.columns)])
