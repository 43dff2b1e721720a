"""A column of texts, read as n-grams and, unless they are short strings, by a pretrained model too."""

from dataclasses import dataclass

import polars as pl

from peakspread.columns.content import to_texts
from peakspread.columns.kinds.column import Context, VectorColumn
from peakspread.columns.ngrams import count_ngrams, sketch_ngrams
from peakspread.embedding import ENGLISH_MODEL, embed_texts
from peakspread.features import Embedding, Text
from peakspread.numerics.arrays import Sparse


@dataclass(frozen=True)
class TextColumn(VectorColumn):
    kind = "text"
    model: str = ENGLISH_MODEL  # empty for none

    def count_ngrams(self, cells: pl.Series) -> Sparse:
        return count_ngrams(to_texts(cells))

    def encode(self, cells: pl.Series, context: Context) -> Embedding:
        ngrams = self.count_ngrams(cells)
        if not self.model:
            return Text(sketch_ngrams(ngrams), ngrams=ngrams, is_sketch=True)
        machine = context.machine
        vectors, openings = embed_texts(
            to_texts(cells).to_list(),
            self.model,
            device=machine.device,
            n_jobs=machine.n_jobs,
            progress=machine.progress,
        )
        return Text(vectors, openings, ngrams=ngrams, is_sketch=False)
