"""Write a form: some rows of the table, with an empty column for their labels."""

from pathlib import Path

import numpy as np
import polars as pl

from peakspread.job.job import Job
from peakspread.labels.label_files import ASKED, AUDIT, CHECK, FORM_COLUMNS, GUESS, ROW, SKIP
from peakspread.labels.labels import Labels, class_order
from peakspread.labels.matching import row_keys
from peakspread.numerics.arrays import Array
from peakspread.sources import files
from peakspread.sources.names import free_names
from peakspread.sources.table import Table

_LONGEST_TEXT = 30_000  # characters; a cell of a workbook holds little more


def write_form(
    path: Path, name: str, job: Job, rows: Array, label_column: str, audit: bool, identifiers: pl.DataFrame
) -> None:
    """`identifiers` has a line for each row of the table, or no column. An audit shows no guess."""
    assert isinstance(job.table, Table)
    cells = job.cells(rows).drop(job.settings.label_column or [])
    shown = [*(column.gather(rows) for column in identifiers), *_readable(cells, job, job.table)]
    names = free_names([column.name for column in shown], [*FORM_COLUMNS, label_column])
    empty = pl.Series([None] * len(rows), dtype=pl.String)
    guesses = [] if audit or job.fit is None else [pl.Series(GUESS, job.explain(rows).labels.tolist())]
    columns = [
        pl.Series(ROW, rows + 1),
        empty.alias(label_column),
        *guesses,
        empty.alias(SKIP),
        *(column.alias(name) for column, name in zip(shown, names, strict=True)),
        pl.Series(ASKED, [AUDIT if audit else "suggested"] * len(rows)),
        pl.Series(CHECK, row_keys(cells)),
    ]
    classes = job.labels.classes.tolist()
    choices = [classes[code] for code in class_order(job.labels.classes)]
    files.write_form(path, name, pl.DataFrame(columns), job.table.dialect, {label_column: choices})


def write_filled_form(path: Path, name: str, job: Job, labels: Labels) -> None:
    """These labels of the job's table alone, as a form that still applies when the rows move."""
    columns = {
        ROW: labels.rows + 1,
        job.settings.label_column or "label": labels.names().tolist(),
        ASKED: pl.Series(np.where(np.isin(labels.rows, labels.audited), AUDIT, "")).replace("", None),
        CHECK: row_keys(job.cells(labels.rows).drop(job.settings.label_column or [])),
    }
    files.write_form(path, name, pl.DataFrame(columns))


def _readable(cells: pl.DataFrame, job: Job, table: Table) -> list[pl.Series]:
    """The columns that help a person to choose: no vectors or bytes, and none that the user ignores."""
    vectors = [column.name for column in job.encoder.columns if column.kind == "embedding"]
    hidden = {*vectors, *table.derived_columns, *job.settings.overrides.among(table.columns).ignore}
    shown = []
    for column in cells.drop(hidden, strict=False):
        if isinstance(column.dtype, pl.Struct) and "path" in column.struct.fields:
            column = column.struct.field("path").alias(column.name)  # a picture, as Hugging Face stores it
        if column.dtype == pl.String:
            shown.append(column.str.slice(0, _LONGEST_TEXT))
        elif column.dtype == pl.List(pl.String) or not (
            column.dtype.is_nested() or column.dtype == pl.Binary
        ):
            shown.append(column)
    return shown
