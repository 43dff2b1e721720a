"""A column of texts, which a pretrained model turns into vectors."""

from dataclasses import dataclass

import polars as pl

from peakspread.columns.content import to_texts
from peakspread.columns.kinds.column import Context, VectorColumn
from peakspread.embedding import ENGLISH_MODEL, embed_texts
from peakspread.features import Embedding


@dataclass(frozen=True)
class TextColumn(VectorColumn):
    kind = "text"
    model: str = ENGLISH_MODEL

    def encode(self, cells: pl.Series, context: Context) -> Embedding:
        machine = context.machine
        vectors, openings = embed_texts(
            to_texts(cells),
            self.model,
            device=machine.device,
            n_jobs=machine.n_jobs,
            progress=machine.progress,
        )
        return Embedding(vectors, openings)
