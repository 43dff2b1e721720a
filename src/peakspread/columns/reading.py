"""Work out how to read a table's columns, from a sample of its rows."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import polars as pl

from peakspread.columns.choice import LOST_PICTURES, ListedClasses, Overrides, choose_columns
from peakspread.columns.content import sample_texts
from peakspread.columns.encoder import SUMMARY, Encoder
from peakspread.columns.kinds import (
    Column,
    EmbeddingColumn,
    ImageColumn,
    NumberColumn,
    ScalarColumn,
    TextColumn,
)
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.notation import find_notation
from peakspread.columns.summaries import SUMMED_COLUMNS, summary_rows
from peakspread.columns.values import Notation
from peakspread.embedding.language import AUTO, SAMPLE_TEXTS, choose_text_model
from peakspread.embedding.runtime import needing_extra
from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.sources.names import listed
from peakspread.sources.source import Origin, Source
from peakspread.sources.table import Table
from peakspread.stages.sampling import POOL_SIZE

log = logging.getLogger("peakspread.columns")


def make_encoder(
    table: Source,
    cells: pl.DataFrame,
    rows: Array,
    n_rows: int,
    label_column: str | None,
    overrides: Overrides,
    stated: Notation,
    text_model: str,
    classes: ListedClasses,
) -> tuple[Encoder, dict[str, str]]:
    """Return the encoder that these `rows` call for, and the reason for each column that is left out."""
    overrides = overrides.among(table.columns)
    if label_column in (*overrides.features, *overrides.categorical, *overrides.text, *overrides.images):
        raise InputError(f"Column {label_column!r} holds the labels, so it cannot be a feature.")
    columns, left_out = choose_columns(table, cells, n_rows, overrides, text_model, classes)
    notation = _notation(table, cells, columns, stated)
    # A total is known only beside all its parts, and a Dask partition does not know its rows' numbers.
    is_whole = n_rows <= POOL_SIZE and isinstance(table, Table)
    summaries = rows[_summaries(cells, columns, notation)].tolist() if is_whole else []
    if summaries:
        log.warning("Left out of the fit, as %s: row %s, counting from 0.", SUMMARY, listed(summaries))
        cells = cells.filter(~np.isin(rows, summaries))
        columns, left_out = choose_columns(table, cells, n_rows, overrides, text_model, classes)
        notation = _notation(table, cells, columns, stated)
    for name, reason in left_out.items():
        if reason == LOST_PICTURES:
            log.warning("Column %r is left out: %s.", name, reason)
    columns = [_with_origin(column, table) for column in columns]
    _check_extras(columns, [*overrides.text, *overrides.images, *table.image_columns])
    columns = _with_text_models(columns, cells, classes.phrases)
    return Encoder(columns, notation, table.folder, summaries), left_out


def _check_extras(columns: list[Column], named: Sequence[str]) -> None:
    """A user who did not ask for a column's model may prefer to leave the column out."""
    for column in columns:
        if column.name in named:
            continue
        if isinstance(column, ImageColumn):
            _check_extra("images", ["torch", "transformers"], column.name)
        elif isinstance(column, TextColumn) and column.model == AUTO:
            _check_extra("text", ["huggingface_hub", "onnxruntime", "tokenizers"], column.name)


def _check_extra(extra: str, packages: list[str], name: str) -> None:
    with needing_extra(extra, f"Unless it is left out, column {name!r}", f"ignore {name!r}"):
        for package in packages:
            if not find_spec(package):  # to import them would take seconds
                raise ImportError(f"No module named {package!r}")


def _with_text_models(
    columns: list[Column], cells: pl.DataFrame, class_phrases: Sequence[str]
) -> list[Column]:
    """Choose the model of each text column for which the user named none."""
    chosen: list[Column] = []
    for column in columns:
        if isinstance(column, TextColumn) and column.model == AUTO:
            model = choose_text_model(sample_texts(cells[column.name], SAMPLE_TEXTS), class_phrases)
            chosen.append(replace(column, model=model))
            class_phrases = ()  # the names are compared with the first text column alone
        else:
            chosen.append(column)
    return chosen


def _with_origin(column: Column, table: Source) -> Column:
    if isinstance(column, EmbeddingColumn):
        return replace(column, origin=table.origin_of(column.name))
    return column


def origins_of(encoder: Encoder | MatrixEncoder) -> dict[str, Origin | None]:
    """What `Source.for_model` takes."""
    return {c.name: c.origin if isinstance(c, EmbeddingColumn) else None for c in encoder.columns}


def text_models_of(encoder: Encoder | MatrixEncoder) -> dict[str, str]:
    """The model of each text column that has one."""
    return {c.name: c.model for c in encoder.columns if isinstance(c, TextColumn) and c.model}


def adapt_encoder(saved: Encoder | MatrixEncoder, table: Table, stated: Notation) -> Encoder:
    """Find a model's columns in another file, and see how that writes numbers and dates."""
    encoder = saved.among(table.columns)
    opening = []
    n_rows = 0
    for batch in table.batches():
        opening.append(batch.cells[encoder.names])
        n_rows = batch.stop
        if n_rows > POOL_SIZE:
            break
    if not n_rows:
        raise InputError(f"{table.name} has no rows.")
    cells = pl.concat(opening)
    decimal, date_order = _notation(table, cells, encoder.columns, stated)
    notation = Notation(decimal, date_order or encoder.notation.date_order)
    summaries = _summaries(cells, encoder.columns, notation).tolist() if n_rows <= POOL_SIZE else []
    return Encoder(encoder.columns, notation, table.folder, summaries)


def _summaries(cells: pl.DataFrame, columns: Sequence[Column], notation: Notation) -> Array:
    """Look in a few number columns, first in those that the last row fills."""
    lacks_last_cell = cells.tail(1).null_count().row(0, named=True)
    numbers = [column for column in columns if isinstance(column, NumberColumn)]
    numbers.sort(key=lambda column: lacks_last_cell[column.name])
    values = [column.read(cells[column.name], notation) for column in numbers[:SUMMED_COLUMNS]]
    return summary_rows(pl.DataFrame(values).to_numpy()) if values else np.empty(0, int)


def _notation(table: Source, cells: pl.DataFrame, columns: Sequence[Column], stated: Notation) -> Notation:
    """Find how `table` writes numbers and dates, and keep its decimal mark for the writers."""
    names = {column.name for column in columns if isinstance(column, ScalarColumn)}
    scalars = [column for column in cells.get_columns() if column.name in names]
    if not (isinstance(table, Table) and table.dialect):
        notation = find_notation(scalars, stated, None)
        # What made the frame's floats from a file would have read 1,234 too, if its comma were decimal.
        has_floats = table.is_frame and any(column.dtype.is_float() for column in scalars)
        return notation._replace(decimal=notation.decimal or ("." if has_floats else None))
    notation = find_notation(scalars, stated, table.dialect.separator)
    table.dialect = table.dialect._replace(decimal=notation.decimal)
    return notation
