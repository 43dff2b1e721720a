"""The ways in which the texts or vectors of one column are compared.

A text is seen in five *views*:

- Its *meaning* is its embedding, with the strong axes stressed.
- Its *context* is the mean meaning of its neighborhood.
- Its *opening* is a second, shorter vector that says how it begins.
- Its *n-grams* are its words and runs of letters, weighted by TF-IDF.
- Its *n-gram context* is the mean of the *topics*, the n-grams' principal components, in its neighborhood.

A view that a column lacks has no columns. Pictures have only the first two, and short strings the last two.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.features import Embedding, Text
from peakspread.features.text import N_BUCKETS
from peakspread.numerics.arrays import Array, Sparse


class Views(NamedTuple):
    """The views of some rows. `EmbeddingGraph.meaning` turns the coordinates into the meaning."""

    coordinates: Array  # (n_rows, n_axes) on the embedding's principal axes, not centered
    context: Array  # (n_rows, at most n_axes) of unit length
    openings: Array  # (n_rows, opening_length) less the mean opening
    ngrams: Sparse  # (n_rows, n_ngrams) of unit length
    ngram_context: Array  # (n_rows, n_topics) of unit length

    def __len__(self) -> int:
        return len(self.coordinates)

    def take(self, rows: slice | Array) -> "Views":
        """The views of only these rows."""
        return Views(*(view[rows] for view in self))

    def followed_by(self, others: "Views") -> "Views":
        pairs = zip(self, others, strict=True)
        return Views(*(sparse.vstack(p, "csr") if sparse.issparse(p[0]) else np.vstack(p) for p in pairs))


def unit_length(vectors: Array) -> Array:
    """Scale each row to length 1, as float32. A row of zeros or of NaN becomes zeros."""
    vectors = np.nan_to_num(np.asarray(vectors, np.float32))
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-30))
    return np.asarray(vectors / lengths[:, None])


def vectors_of(block: Embedding) -> Array:
    """The rows' embeddings at unit length. A sketch gives no columns, since the n-grams say it better."""
    return unit_length(block.vectors if block.has_meaning else block.vectors[:, :0])


def openings_of(block: Embedding) -> Array:
    """The rows' openings at unit length: (n_rows, opening_length). That length is 0 if there are none."""
    return unit_length(block.vectors[:, :0] if block.openings is None else block.openings)


def ngrams_of(block: Embedding) -> Sparse:
    """The rows' counts of n-grams, (n_rows, N_BUCKETS). They are all 0 unless the rows are texts."""
    if isinstance(block, Text):
        return block.ngrams
    return sparse.csr_array((len(block), N_BUCKETS), dtype=np.float32)
