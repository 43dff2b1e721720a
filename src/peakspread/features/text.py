"""The block of one column of texts, which are seen both by their meaning and by their n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from scipy import sparse

from peakspread.features.block import take
from peakspread.features.embedding import Embedding
from peakspread.numerics.arrays import Array, Sparse

N_BUCKETS = 2**20  # columns that n-grams are hashed to
N_WORD_BUCKETS = 2**19  # the first ones are for words and pairs of words, and the rest for runs of letters
TEXT_POOL_SIZE = 15_000  # of a large table's texts are embedded to fit on, which takes most of the time


@dataclass(frozen=True, eq=False)
class Text(Embedding):
    """The vectors come from a pretrained model, or else they are a sketch of the n-grams."""

    ngrams: Sparse = field(kw_only=True)  # (n_rows, N_BUCKETS) counts
    is_sketch: bool = field(kw_only=True)

    def __getitem__(self, rows: slice | Array) -> Self:
        openings = None if self.openings is None else take(self.openings, rows)
        ngrams = take(self.ngrams, rows)
        return replace(self, vectors=take(self.vectors, rows), openings=openings, ngrams=ngrams)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        joined = Embedding.concatenate(batches)
        ngrams = sparse.vstack([batch.ngrams for batch in batches], "csr")
        return cls(joined.vectors, joined.openings, ngrams=ngrams, is_sketch=batches[0].is_sketch)

    @property
    def has_meaning(self) -> bool:
        return not self.is_sketch
