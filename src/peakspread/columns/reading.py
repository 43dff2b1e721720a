"""Work out how to read a table's columns, from a sample of its rows."""

from collections.abc import Sequence

import polars as pl

from peakspread.columns.choice import Overrides, choose_columns
from peakspread.columns.encoder import Column, Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.values import Notation, find_notation
from peakspread.errors import InputError
from peakspread.sources.source import Source
from peakspread.sources.table import Table


def make_encoder(
    table: Source,
    cells: pl.DataFrame,
    n_rows: int,
    label_column: str | None,
    overrides: Overrides,
    stated: Notation,
    text_model: str,
) -> tuple[Encoder, dict[str, str]]:
    """Return the encoder, and the reason for each column that is left out."""
    overrides = overrides.among(table.columns)
    if label_column in (*overrides.features, *overrides.categorical, *overrides.text, *overrides.images):
        raise InputError(f"Column {label_column!r} holds the labels, so it cannot be a feature.")
    columns, left_out = choose_columns(cells, n_rows, overrides, text_model)
    return Encoder(columns, _notation(table, cells, columns, stated), table.folder), left_out


def adapt_encoder(saved: Encoder | MatrixEncoder, table: Table, stated: Notation) -> Encoder:
    """Find a model's columns in another file, and see how that writes numbers and dates."""
    first = next(table.batches(), None)
    if first is None:
        raise InputError(f"{table.name} has no rows.")
    encoder = saved.among(table.columns)
    decimal, date_order = _notation(table, first.cells, encoder.columns, stated)
    return Encoder(
        encoder.columns, Notation(decimal, date_order or encoder.notation.date_order), table.folder
    )


def _notation(table: Source, cells: pl.DataFrame, columns: Sequence[Column], stated: Notation) -> Notation:
    """Find how `table` writes numbers and dates, and keep its decimal mark for the writers."""
    scalars = [cells[column.name] for column in columns if column.kind in ("number", "date")]
    if not (isinstance(table, Table) and table.dialect):
        return find_notation(scalars, stated, None)
    notation = find_notation(scalars, stated, table.dialect.separator)
    table.dialect = table.dialect._replace(decimal=notation.decimal)
    return notation
