"""Show rows as what they are: pictures, texts, and a record with the columns that matter first."""

from collections.abc import Collection
from typing import Any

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

Field = dict[str, Any]  # name; kind: picture, text or value; and the cell as text

LONGEST_CELL = 20_000  # letters; some eight pages
_PROSE_WORDS = 4  # a column that the model does not read is still shown as text if its cells have this many
_PREVIEW_LETTERS = 120
_LOOKED_AT = 100  # rows
_SHOWN_AS = {"image": "picture", "text": "text"}


class Display:
    """How one table's rows are shown. Labels change only the order of the columns."""

    def __init__(self, job: BaseJob, hidden: Collection[str] = ()) -> None:
        # An earlier run's results would give the guess away.
        passed_over = {*hidden, job.settings.label_column, *RESULT_COLUMNS, *EXPLANATION_COLUMNS}
        used = {column.name: column.kind for column in job.encoder.columns}
        self.kinds = {name: _SHOWN_AS.get(kind, "value") for name, kind in used.items()}
        cells = job.cells(job.pool[:_LOOKED_AT])
        for column in cells if isinstance(cells, pl.DataFrame) else ():
            if column.name not in used and column.name not in passed_over:
                self.kinds[column.name] = _kind_of(column.drop_nulls(), job)
        # Nobody can read an embedding, so it is named only where there is nothing else.
        self.kinds = {
            name: kind for name, kind in self.kinds.items() if used.get(name) != "embedding"
        } or self.kinds

    def fields(self, job: BaseJob, rows: Array, most: int) -> list[list[Field]]:
        """For each row, its `most` telling cells."""
        if not len(rows):
            return []
        with job.settings.machine.running():
            importances = job.importances if isinstance(job, Job) and job.fit else {}
        names = sorted(self.kinds, key=lambda name: (self.kinds[name] == "value", -importances.get(name, 0)))
        cells = _as_frame(job, job.cells(rows), names[:most])
        columns = [
            [
                {"name": column.name, "kind": self.kinds[column.name], "value": text}
                for text in _texts(column, self.kinds[column.name])
            ]
            for column in cells
        ]
        return list(map(list, zip(*columns, strict=True)))


def picture(job: BaseJob, row: int, column: str, size: int) -> bytes | None:
    """A JPEG of the picture that one row names in `column`."""
    return thumbnail(to_pictures(job.cells(np.array([row]))[column])[0], job.table.folder, size)


def preview(row: int, fields: list[Field]) -> str:
    """A line that helps to recognize a row: the start of its text, or else its number."""
    text = next((field["value"] for field in fields if field["kind"] == "text"), "") or f"Row {row + 1:,}"
    return text if len(text) <= _PREVIEW_LETTERS else f"{text[:_PREVIEW_LETTERS]}…"


def _kind_of(cells: pl.Series, job: BaseJob) -> str:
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


def _texts(cells: pl.Series, kind: str) -> list[str]:
    if kind == "picture":
        return [cell if isinstance(cell, str) else "" for cell in to_pictures(cells)]
    if holds_vectors(cells):
        return ["" if cell is None else f"{len(cell):,} numbers" for cell in cells]
    if cells.dtype == pl.Binary:
        return ["" if cell is None else f"{len(cell):,} bytes" for cell in cells]
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.Float64)
        return ["" if cell is None else f"{cell:.{6 if abs(cell) < 1e4 else 12}g}" for cell in cells]
    return [
        text
        if len(text) <= LONGEST_CELL
        else f"{text[:LONGEST_CELL]}… and {len(text) - LONGEST_CELL:,} more letters"
        for text in as_text(cells).fill_null("")
    ]
