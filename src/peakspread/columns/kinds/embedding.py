"""A column of vectors that the user made: lists of numbers of one length, typed or saved as text."""

from dataclasses import dataclass, field
from typing import NoReturn, Self

import numpy as np
import polars as pl

from peakspread.columns.kinds.column import INFINITE, Context, VectorColumn
from peakspread.columns.sample import GRADES, CellSample
from peakspread.columns.spellings import is_text, spread
from peakspread.columns.vectors import as_lists, holds_vectors, to_vectors, usual_length, written_length
from peakspread.errors import InputError
from peakspread.features import Embedding
from peakspread.sources.source import Origin
from peakspread.sources.table import as_text

_PARSED_CELLS = 30  # enough to tell written vectors, each of which is slow to read


@dataclass(frozen=True)
class EmbeddingColumn(VectorColumn):
    kind = "embedding"
    length: int
    origin: Origin | None = field(default=None, repr=False, hash=False)

    @classmethod
    def recognize(cls, sample: CellSample) -> Self | None:
        if holds_vectors(sample.column):
            length = usual_length(as_lists(sample.cells)) or usual_length(as_lists(sample.column))
            return cls(sample.name, length) if length else None
        if not sample.spells_figures:
            return None
        length = written_length(spread(sample.cells, _PARSED_CELLS))
        # A few pairs that recur are ranges, such as (0, 5].
        are_ranges = length == 2 and len(sample.distinct) <= min(GRADES, len(sample.cells) // 2)
        return cls(sample.name, length) if length and not are_ranges else None

    def encode(self, cells: pl.Series, context: Context) -> Embedding:
        if not (holds_vectors(cells) or is_text(cells) or cells.is_null().all()):
            raise InputError(
                f"Column {cells.name!r} must hold lists of {self.length} numbers, not {cells.dtype}."
            )
        vectors, is_malformed = to_vectors(cells, self.length)
        if is_malformed.any():
            self._refuse(cells, int(is_malformed.argmax()), context)
        is_infinite = np.isinf(vectors).any(axis=1)
        if is_infinite.any():
            context.refuse(cells, int(is_infinite.argmax()), INFINITE)
        return Embedding(vectors)

    def _refuse(self, cells: pl.Series, position: int, context: Context) -> NoReturn:
        if "..." in as_text(cells.slice(position, 1)).item():
            problem = "was cut short with dots when it was saved. Save the vectors as lists"
            context.refuse(cells, position, problem)
        problem = f"does not have {self.length} numbers as the others do. Mend it, or leave the column out"
        context.refuse(cells, position, problem, f"ignore {self.name!r}")
