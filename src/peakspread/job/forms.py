"""Write a form: some rows of the table, with an empty column for their labels."""

from pathlib import Path

import polars as pl

from peakspread.job.job import Job
from peakspread.labels.label_files import CHECK, ROW, row_checks
from peakspread.sources.files import write_table
from peakspread.sources.names import free_names
from peakspread.sources.table import MemoryTable, Sample, Table
from peakspread.stages.arrays import Array


def write_form(path: Path, name: str, job: Job, rows: Array, label_column: str) -> None:
    """Row numbers, the label column, the rows' cells, and the check that ties them to the table."""
    chosen = Sample(rows, job.cells(rows).drop(job.settings.label_column or []))
    shown = [column for column in chosen.cells if not column.dtype.is_nested()]
    names = free_names([column.name for column in shown], [ROW, label_column, CHECK])
    columns = [
        pl.Series(ROW, rows + 1),
        pl.Series(label_column, [None] * len(rows), pl.String),
        *(column.alias(name) for column, name in zip(shown, names, strict=True)),
        row_checks(chosen),
    ]
    form = MemoryTable(job.table.name, pl.DataFrame(columns))
    form.dialect = job.table.dialect if isinstance(job.table, Table) else None
    write_table(path, name, form, ((batch.cells, pl.DataFrame()) for batch in form.batches()))
