"""Write a form: some rows of the table, with an empty column for their labels."""

from pathlib import Path

import polars as pl

from peakspread.job.job import Job
from peakspread.labels.annotations import Draw
from peakspread.labels.given import GivenLabels
from peakspread.labels.label_files import ASKED, FORM_COLUMNS, GUESS, ROW, SKIP, check_cells
from peakspread.labels.labels import class_order
from peakspread.numerics.arrays import Array
from peakspread.sources import files
from peakspread.sources.names import free_names
from peakspread.sources.table import Table

_LONGEST_TEXT = 30_000  # characters; a cell of a workbook holds little more


def write_form(
    path: Path, name: str, job: Job, given: GivenLabels, rows: Array, label_column: str, draw: Draw
) -> None:
    """Ask for the labels of `rows`, which were drawn by `draw`. An audit shows no guess."""
    keyed = given.keyed
    cells = job.cells(rows)
    shown = [column.gather(rows) for column in given.identifiers]
    shown += _readable(cells.drop(given.column or []), job, keyed.table)
    names = free_names([column.name for column in shown], [*FORM_COLUMNS, label_column])
    empty = pl.Series([None] * len(rows), dtype=pl.String)
    has_guesses = draw != Draw.AUDIT and job.fit is not None
    guesses = [pl.Series(GUESS, job.explain(rows).labels.tolist())] if has_guesses else []
    columns = [
        pl.Series(ROW, rows + 1),
        empty.alias(label_column),
        *guesses,
        empty.alias(SKIP),
        *(column.alias(name) for column, name in zip(shown, names, strict=True)),
        pl.Series(ASKED, [draw.name.lower()] * len(rows)),
        check_cells(keyed, cells),
    ]
    classes = job.labels.classes
    choices = classes[class_order(classes)].tolist()
    files.write_form(path, name, pl.DataFrame(columns), keyed.table.dialect, {label_column: choices})


def _readable(cells: pl.DataFrame, job: Job, table: Table) -> list[pl.Series]:
    """The columns that help a person to choose: no vectors or bytes, and none that the user ignores."""
    vectors = [column.name for column in job.encoder.columns if column.kind == "embedding"]
    hidden = {*vectors, *table.derived_columns, *job.settings.overrides.among(table.columns).ignore}
    shown = []
    for column in cells.drop(hidden, strict=False):
        if isinstance(column.dtype, pl.Struct) and "path" in column.struct.fields:
            column = column.struct.field("path").alias(column.name)  # a picture, as Hugging Face stores it
        is_flat = not column.dtype.is_nested() and column.dtype != pl.Binary
        if column.dtype == pl.String:
            shown.append(column.str.slice(0, _LONGEST_TEXT))
        elif is_flat or column.dtype == pl.List(pl.String):
            shown.append(column)
    return shown
