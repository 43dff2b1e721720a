"""Show rows as what they are: pictures, texts, and a record with the columns that matter first."""

from collections.abc import Collection
from typing import Any, Literal, TypedDict

import numpy as np
import polars as pl
from scipy import sparse

from peakspread.columns.choice import EXPLANATION_COLUMNS, RESULT_COLUMNS
from peakspread.columns.content import holds_pictures, to_pictures, words_a_row
from peakspread.columns.vectors import holds_vectors
from peakspread.embedding import thumbnail
from peakspread.job import BaseJob, Job
from peakspread.numerics.arrays import Array
from peakspread.sources.table import as_text

FieldKind = Literal["picture", "text", "value"]

LONGEST_CELL = 20_000  # letters; some eight pages
_PROSE_WORDS = 4  # a column that the model does not read is still shown as text if its cells have this many
_PREVIEW_LETTERS = 120
_LOOKED_AT = 100  # rows
_SHOWN_AS: dict[str, FieldKind] = {"image": "picture", "text": "text"}


class Field(TypedDict):
    """One cell of a row."""

    name: str  # of its column
    kind: FieldKind
    value: str


class Display:
    """How one table's rows are shown. Labels change only the order of the columns."""

    def __init__(self, job: BaseJob, hidden: Collection[str] = ()) -> None:
        # An earlier run's results would give the guess away.
        passed_over = {*hidden, job.settings.label_column, *RESULT_COLUMNS, *EXPLANATION_COLUMNS}
        used = {column.name: column.kind for column in job.encoder.columns}
        self.kinds = {name: _SHOWN_AS.get(kind, "value") for name, kind in used.items()}
        cells = job.cells(job.pool[:_LOOKED_AT])
        if isinstance(cells, pl.DataFrame):
            for column in cells:
                if column.name not in used and column.name not in passed_over:
                    self.kinds[column.name] = _kind_of(column.drop_nulls(), job)
        # Nobody can read an embedding, so it is named only where there is nothing else.
        readable = {name: kind for name, kind in self.kinds.items() if used.get(name) != "embedding"}
        self.kinds = readable or self.kinds

    def fields(self, job: BaseJob, rows: Array, most: int) -> list[list[Field]]:
        """For each row, up to `most` cells: pictures and texts first, then the columns that matter most."""
        if not len(rows):
            return []
        with job.settings.machine.running():
            importances = job.importances if isinstance(job, Job) and job.fit else {}
        names = sorted(self.kinds, key=lambda name: (self.kinds[name] == "value", -importances.get(name, 0)))
        fields: list[list[Field]] = [[] for _ in rows]
        for column in _as_frame(job, job.cells(rows), names[:most]):
            kind = self.kinds[column.name]
            for of_row, text in zip(fields, _texts(column, kind), strict=True):
                of_row.append({"name": column.name, "kind": kind, "value": text})
        return fields


def picture(job: BaseJob, row: int, column: str, size: int) -> bytes | None:
    """A JPEG of the picture that one row names in `column`."""
    cells = job.cells(np.array([row]))[column]
    return thumbnail(to_pictures(cells)[0], job.table.folder, size)


def preview(row: int, fields: list[Field]) -> str:
    """A line that helps to recognize a row: the start of its text, or else its number."""
    text = next((field["value"] for field in fields if field["kind"] == "text"), "") or f"Row {row + 1:,}"
    return text if len(text) <= _PREVIEW_LETTERS else f"{text[:_PREVIEW_LETTERS]}…"


def _kind_of(cells: pl.Series, job: BaseJob) -> FieldKind:
    if not len(cells):
        return "value"
    if holds_pictures(cells, job.table.folder):
        return "picture"
    return "text" if words_a_row(cells) >= _PROSE_WORDS else "value"


def _as_frame(job: BaseJob, cells: Any, names: list[str]) -> pl.DataFrame:
    if isinstance(cells, pl.DataFrame):
        return cells[names]
    if job.encoder.columns[0].kind == "embedding":
        return pl.DataFrame({names[0]: cells})
    place_of = {name: place for place, name in enumerate(job.encoder.names)}
    chosen = cells[:, [place_of[name] for name in names]]
    return pl.DataFrame(chosen.toarray() if sparse.issparse(chosen) else chosen, names, orient="row")


def _texts(cells: pl.Series, kind: FieldKind) -> list[str]:
    if kind == "picture":
        return [cell if isinstance(cell, str) else "" for cell in to_pictures(cells)]
    if holds_vectors(cells):
        return ["" if cell is None else f"{len(cell):,} numbers" for cell in cells]
    if cells.dtype == pl.Binary:
        return ["" if cell is None else f"{len(cell):,} bytes" for cell in cells]
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.Float64)
        return ["" if cell is None else _rounded(cell) for cell in cells]
    return [_shortened(text) for text in as_text(cells).fill_null("")]


def _rounded(number: float) -> str:
    """A large number gets more digits, so that an amount keeps its cents."""
    digits = 6 if abs(number) < 1e4 else 12
    return f"{number:.{digits}g}"


def _shortened(text: str) -> str:
    if len(text) <= LONGEST_CELL:
        return text
    return f"{text[:LONGEST_CELL]}… and {len(text) - LONGEST_CELL:,} more letters"
