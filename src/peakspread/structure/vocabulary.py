"""The n-grams that a table's texts share, and the TF-IDF weights that make texts comparable by them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.features.text import N_BUCKETS, N_WORD_BUCKETS
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.compiled import kernel

MAX_SIZE = 2**16  # n-grams, which bounds the size of a model
WORD_SHARE = 0.3  # of a text's squared length goes to its words, and the rest to its runs of letters
STRANGE_SHARE = 0.02  # of a table's own texts count as less familiar than usual


class Weighted(NamedTuple):
    """Texts in terms of a vocabulary."""

    tfidf: Sparse  # (n_rows, n_ngrams). Each row has length 1, or is empty
    known_share: Array  # (n_rows,) of the weight of a text's runs of letters that is in the vocabulary


@dataclass(frozen=True, eq=False)
class Vocabulary:
    buckets: Array  # (n_ngrams,) ascending
    idf: Array  # (n_ngrams,) float32 inverse document frequencies
    usual_known_share: float  # nearly all of the table's texts have at least this

    def __len__(self) -> int:
        return len(self.buckets)

    def weigh(self, counts: Sparse) -> Weighted:
        """Weigh (n_rows, N_BUCKETS) `counts`. A row's result depends on that row alone."""
        n_rows = counts.shape[0]
        columns = np.empty(counts.nnz, np.int32)
        weights = np.empty(counts.nnz, np.float32)
        row_starts = np.zeros(n_rows + 1, np.int32)
        known_share = np.zeros(n_rows, np.float32)
        if len(self):
            given = counts.indptr, counts.indices, counts.data
            _weigh(*given, self._column_of_bucket, self.idf, row_starts, columns, weights, known_share)
        used = slice(row_starts[-1])
        return Weighted(
            sparse.csr_array((weights[used], columns[used], row_starts), (n_rows, len(self))), known_share
        )

    def familiarity(self, weighted: Weighted) -> Array:
        """From 0 for a text with no known letters, to 1 for one with as many as the table's own."""
        return np.asarray(np.minimum(weighted.known_share / np.float32(self.usual_known_share), 1))

    @cached_property
    def _column_of_bucket(self) -> Array:
        columns = np.full(N_BUCKETS, -1, np.int32)
        columns[self.buckets] = np.arange(len(self))
        return columns


def fit_vocabulary(counts: Sparse) -> Vocabulary:
    """Keep the commonest n-grams of those that two or more of the texts have."""
    n_texts = counts.shape[0]
    frequencies = np.bincount(counts.indices)
    buckets = np.flatnonzero(frequencies >= 2)
    buckets = np.sort(buckets[np.argsort(-frequencies[buckets], stable=True)[:MAX_SIZE]])
    idf = (1 + np.log((1 + n_texts) / (1 + frequencies[buckets]))).astype(np.float32)

    known_shares = Vocabulary(buckets, idf, 1).weigh(counts[:: 1 + n_texts // 2000]).known_share
    known_shares = known_shares[known_shares > 0]
    usual_known_share = float(np.quantile(known_shares, STRANGE_SHARE)) if len(known_shares) else 1.0
    return Vocabulary(buckets, idf, usual_known_share)


@kernel
def _weigh(
    starts: Array,
    buckets: Array,
    counts: Array,
    column_of_bucket: Array,
    idf: Array,
    row_starts: Array,
    columns: Array,
    weights: Array,
    known_share: Array,
) -> None:
    """Fill the last four arguments. The first three are the parts of a CSR matrix of counts."""
    unknown_idf = idf.max()
    end = 0
    for row in range(len(known_share)):
        # Sums of squared weights.
        of_words = 0.0
        of_runs = 0.0
        of_unknown_runs = 0.0
        for entry in range(starts[row], starts[row + 1]):
            column = column_of_bucket[buckets[entry]]
            is_word = buckets[entry] < N_WORD_BUCKETS
            frequency = np.float32(1) if counts[entry] == 1 else np.float32(1) + np.log(counts[entry])
            if column < 0:
                of_unknown_runs += 0 if is_word else (frequency * unknown_idf) ** 2
                continue
            weight = frequency * idf[column]
            of_words += weight**2 if is_word else 0
            of_runs += 0 if is_word else weight**2
            columns[end] = column
            weights[end] = -weight if is_word else weight  # the sign marks the words until they are scaled
            end += 1
        row_starts[row + 1] = end
        known_share[row] = of_runs / max(of_runs + of_unknown_runs, 1e-9)

        word_share = 0.0 if not of_words else WORD_SHARE if of_runs else 1.0
        word_scale = np.sqrt(word_share / max(of_words, 1e-9))
        run_scale = np.sqrt((1 - word_share) / max(of_runs, 1e-9))
        for entry in range(row_starts[row], end):
            weights[entry] *= -word_scale if weights[entry] < 0 else run_scale
