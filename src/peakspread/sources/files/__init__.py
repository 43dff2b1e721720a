"""Read and write tables in batches of rows, whatever their format and size."""

from peakspread.sources.files.formats import format_of, open_table, write_form, write_table
from peakspread.sources.files.formulas import unguarded
from peakspread.sources.table import Batch, Dialect, Parts, ReadOptions, Sample, Table

__all__ = [
    "Batch",
    "Dialect",
    "Parts",
    "ReadOptions",
    "Sample",
    "Table",
    "format_of",
    "open_table",
    "unguarded",
    "write_form",
    "write_table",
]
