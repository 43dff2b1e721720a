"""Encode the chosen columns as `Features`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.categories import level_codes
from peakspread.columns.content import to_pictures, to_texts
from peakspread.columns.quantities import lack_percent_sign, to_quantities
from peakspread.columns.values import Notation, any_days, filled, plain_numbers, to_days
from peakspread.columns.vectors import holds_vectors, to_vectors
from peakspread.embedding import EmbeddedTexts, embed_images, embed_texts
from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.machine import Machine
from peakspread.numerics.arrays import Array
from peakspread.numerics.threads import map_each
from peakspread.sources.names import find_column, listed
from peakspread.sources.table import as_text

# In the order of `Features`. Texts lead the embeddings, since class names are compared with the first.
KINDS = ("number", "date", "category", "text", "image", "embedding")
SUMMARY = "it holds totals or another summary of other rows"

log = logging.getLogger("peakspread.columns")
_INFINITE = "is infinite. Put a number there, or leave it empty"


class Column(NamedTuple):
    """How one column is encoded."""

    name: str
    kind: str
    levels: Sequence[str] = ()  # of a category; the first is "", for an empty cell
    unit: str = ""  # beside a number, as in "12 kg" or "EUR 8.38"
    length: int = 1  # of an embedding
    model: str = ""  # that embeds a text or a picture
    # Such a model was fitted on "12%" as 12, on "NA" as a level, and on the opening of each text.
    format_1: bool = False


class Encoder(NamedTuple):
    columns: Sequence[Column]  # in the order of `KINDS`
    # The rest belongs to the table being read.
    notation: Notation = Notation()
    folder: Path = Path()  # where relative paths of pictures start
    summaries: Sequence[int] = ()  # rows of totals and the like, which are read as empty

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def among(self, names: Sequence[str]) -> "Encoder":
        """Find the columns in another table, which may spell and order them otherwise."""
        exact = set(names)
        columns = [
            c if c.name in exact else c._replace(name=find_column(c.name, names, "by the model"))
            for c in self.columns
        ]
        return self._replace(columns=columns, summaries=())

    def encode(self, cells: pl.DataFrame, rows: Array, machine: Machine) -> Features:
        """`rows` are the table's numbers for the rows of `cells`, which errors name."""
        series = {column.name: column for column in cells.get_columns()}
        if len(self.summaries) and (blank := np.flatnonzero(np.isin(rows, self.summaries))).size:
            places = pl.Series(np.arange(len(rows))).scatter(blank, None)
            series = {name: series[name].gather(places) for name in self.names}

        def of(*kinds: str) -> list[tuple[Column, pl.Series]]:
            return [(column, series[column.name]) for column in self.columns if column.kind in kinds]

        scalars = [self._scalars(*pair, rows) for pair in of("number", "date")]
        codes = map_each(lambda one: level_codes(one[1], one[0].levels, one[0].format_1), of("category"))
        numbers = _matrix(scalars, rows)  # any refusal comes before the slow work
        texts = [_embed_texts(*pair, machine) for pair in of("text")]
        others = [self._embedding(*pair, rows, machine) for pair in of("image", "embedding")]
        return Features.of(
            numbers,
            pl.DataFrame(codes, orient="col").to_numpy(order="c", writable=True) if codes else None,
            tuple(len(column.levels) for column, _ in of("category")),
            (*(text.vectors for text in texts), *others),
            texts[0].openings if texts else None,
        )

    def rows_left_out(self, cells: pl.DataFrame, rows: Array, machine: Machine) -> dict[int, str]:
        """The rows to leave unlabeled, and why."""
        reasons = dict.fromkeys(rows[np.isin(rows, self.summaries)].tolist(), SUMMARY)
        for column in self.columns:
            if column.kind == "image":  # the vectors come from the cache
                reasons |= self._pictures(column, cells[column.name], rows, machine)[1]
        return reasons

    def _scalars(self, column: Column, cells: pl.Series, rows: Array) -> pl.Series:
        dtype, (decimal, order) = cells.dtype, self.notation
        if column.kind == "number" and (dtype.is_numeric() or dtype == pl.Boolean):
            is_native = dtype.is_float() or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128))
            return cells if is_native else cells.cast(pl.Float64)
        if column.kind == "date":
            cells = cells if dtype.is_temporal() else as_text(cells)
            values = to_days(cells, order)
        elif (values := plain_numbers(cells := as_text(cells), decimal)).null_count() > cells.null_count():
            values = to_quantities(cells, column.unit, decimal, percent=1 if column.format_1 else 100)
            if not column.format_1:
                problem = "has no percent sign, as other cells have. Write all of them the same way"
                _refuse(lack_percent_sign(cells, values).to_numpy(), cells, rows, problem)
        if values.null_count() > cells.null_count():
            at = (values.is_null() & cells.is_not_null()).arg_true()
            if len(at := at.filter(filled(cells.gather(at)))):
                cell = cells.gather(at[:1])
                _refuse(np.ones(1, bool), cell, rows[at[0] :], *_unread(column, cell, order))
        return values.alias(column.name)

    def _embedding(self, column: Column, cells: pl.Series, rows: Array, machine: Machine) -> Array:
        if column.kind == "image":
            vectors, unreadable = self._pictures(column, cells, rows, machine)
            if unreadable:
                log.warning("These labels are guesses: %s.", listed(list(unreadable.values())))
            return vectors
        if not (holds_vectors(cells) or cells.dtype in (pl.String, pl.Categorical) or cells.is_null().all()):
            raise InputError(
                f"Column {cells.name!r} must hold lists of {column.length} numbers, not {cells.dtype}."
            )
        vectors, bad = to_vectors(cells, column.length)
        if bad.any() and "..." in as_text(cells.filter(bad).head(1)).item():
            _refuse(bad, cells, rows, "was cut short with dots when it was saved. Save the vectors as lists")
        problem = f"does not have {column.length} numbers as the others do. Mend it, or leave the column out"
        _refuse(bad, cells, rows, problem, f"ignore {column.name!r}")
        _refuse(np.asarray(np.isinf(vectors).any(axis=1)), cells, rows, _INFINITE)
        return vectors

    def _pictures(
        self, column: Column, cells: pl.Series, rows: Array, machine: Machine
    ) -> tuple[Array, dict[int, str]]:
        pictures = to_pictures(cells)
        vectors, unreadable = embed_images(pictures, self.folder, column.model, **_options(machine))
        reasons = {}
        for at, why in unreadable.items():
            name = repr(pictures[at]) if isinstance(pictures[at], str) else f"in row {rows[at] + 1:,}"
            reasons[int(rows[at])] = f"the picture {name} cannot be read ({why})"
        return vectors, reasons


def _embed_texts(column: Column, cells: pl.Series, machine: Machine) -> EmbeddedTexts:
    texts = as_text(cells).to_list() if column.format_1 else to_texts(cells)
    return embed_texts(texts, column.model, format_1=column.format_1, **_options(machine))


def _options(machine: Machine) -> dict[str, Any]:
    return {"device": machine.device, "n_jobs": machine.n_jobs, "progress": machine.progress}


def _matrix(columns: list[pl.Series], rows: Array) -> Array:
    """Row by row, as the kernels read it, in the narrowest type that holds every column."""
    if not columns:
        return np.empty((len(rows), 0), np.float32)
    matrix = pl.DataFrame(columns).to_numpy(order="c", writable=True)
    if matrix.dtype.kind == "f" and (infinite := np.isinf(matrix)).any():
        at = int(infinite.any(axis=0).argmax())
        _refuse(infinite[:, at], columns[at], rows, _INFINITE)
    return matrix


def _unread(column: Column, cell: pl.Series, order: str | None) -> tuple[str, ...]:
    """What is wrong with the cell, and the options that get past it."""
    if column.kind == "number" and to_quantities(cell, column.unit, ".").count():
        problem = (
            "may have a decimal comma or a thousands comma. Write the numbers without commas, or say which"
        )
        return problem, "decimal comma", "decimal point"
    if column.kind == "date" and order is None and any_days(cell).count():
        problem = "may have the day or the month first. Write the dates as 2024-01-31, or say which"
        return problem, "date-order dmy", "date-order mdy"
    problem = f"is not a {column.kind}. Mend or empty it, leave the column out, or make it a category"
    return problem, f"ignore {column.name!r}", f"categorical {column.name!r}"


def _refuse(bad: Array, cells: pl.Series, rows: Array, problem: str, *options: str) -> None:
    if bad.any():
        at = int(bad.argmax())
        cell = as_text(cells.slice(at, 1)).item()[:40]
        raise InputError(f"Row {rows[at] + 1:,}, column {cells.name!r}: {cell!r} {problem}.", *options)
