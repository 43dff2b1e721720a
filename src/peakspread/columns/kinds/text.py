"""A column of texts, read as n-grams and, unless they are short strings, by a pretrained model too."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from peakspread.columns.content import to_texts
from peakspread.columns.kinds.column import Context, VectorColumn
from peakspread.columns.ngrams import count_ngrams, sketch_ngrams
from peakspread.embedding import ENGLISH_MODEL, embed_texts
from peakspread.embedding.text import TextReader
from peakspread.features import Embedding, Text
from peakspread.numerics.arrays import Sparse

# Texts that the model cannot tell apart, as with emoji, would count as one row. This much of the n-grams'
# sketch is added to a text's vector to keep them distinct.
NGRAM_TRACE = 0.05


@dataclass(frozen=True)
class TextColumn(VectorColumn):
    kind = "text"
    model: str = ENGLISH_MODEL  # empty for none

    def count_ngrams(self, cells: pl.Series) -> Sparse:
        return count_ngrams(to_texts(cells))

    def encode(self, cells: pl.Series, context: Context) -> Embedding:
        texts = to_texts(cells)
        ngrams = count_ngrams(texts)
        if not self.model:
            return Text(sketch_ngrams(ngrams), ngrams=ngrams, is_sketch=True)
        embedded = self.embed(texts, context)
        trace = NGRAM_TRACE * np.nan_to_num(sketch_ngrams(ngrams, embedded.width))
        return Text(embedded.vectors + trace, embedded.openings, ngrams=ngrams, is_sketch=False)

    def embed(self, texts: pl.Series, context: Context, reader: TextReader | None = None) -> Embedding:
        """What the model alone makes of the texts."""
        machine = context.machine
        vectors, openings = embed_texts(
            texts.to_list(),
            self.model,
            device=machine.device,
            n_jobs=machine.n_jobs,
            progress=machine.progress,
            reader=reader,
        )
        return Embedding(vectors, openings)
