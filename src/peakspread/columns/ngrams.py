"""Count the n-grams of texts: their words, pairs of words, and runs of 1 to 4 letters within a word.

Each n-gram is hashed to one of `N_BUCKETS` columns, so no vocabulary is needed and any script will do. Saved
models hold these columns, so the hash must never change.
"""

import numpy as np
import polars as pl
from scipy import sparse

from peakspread.features.text import N_BUCKETS, N_WORD_BUCKETS
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.compiled import inlined, kernel
from peakspread.numerics.threads import map_blocks

MAX_LETTERS = 800  # of a text are read, which bounds the memory that a row takes
LONGEST_RUN = 4
BLOCK_ROWS = 2048
SKETCH_LENGTH = 128
_SPACE = 32
_MULTIPLIER = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio, as in Fibonacci hashing


def count_ngrams(texts: pl.Series) -> Sparse:
    """Return float32 counts of shape (n_texts, N_BUCKETS).

    Letter case is ignored, and a null or a blank text has no n-grams.
    """

    def count(block: slice) -> Sparse:
        letters, text_ends = _letters(texts[block])
        # Each letter begins at most one run of each length, one word and one pair of words.
        buckets = np.empty((LONGEST_RUN + 1) * len(letters), np.int32)
        counts = np.empty(len(buckets), np.float32)
        row_starts = np.zeros(len(text_ends) + 1, np.int32)
        _count(letters, text_ends, np.full(N_BUCKETS, -1, np.int32), buckets, counts, row_starts)
        used = slice(row_starts[-1])
        return sparse.csr_array(
            (counts[used].copy(), buckets[used].copy(), row_starts), (len(text_ends), N_BUCKETS)
        )

    parts = map_blocks(count, len(texts), BLOCK_ROWS)
    return sparse.vstack(parts, "csr") if parts else sparse.csr_array((0, N_BUCKETS), dtype=np.float32)


def sketch_ngrams(counts: Sparse, length: int = SKETCH_LENGTH) -> Array:
    """Fold the `counts` into (n_texts, length) vectors of unit length, or of NaN for an empty text.

    This is a count sketch (Charikar et al. 2002), which roughly keeps the cosines between texts.
    """
    sketch = np.zeros((counts.shape[0], length), np.float32)
    _fold(counts.indptr, counts.indices, sketch)
    return sketch


@kernel
def _fold(starts: Array, buckets: Array, sketch: Array) -> None:
    """A bucket is a hash already, so it can give both the column and the sign."""
    n_columns = sketch.shape[1]
    for row in range(len(sketch)):
        for entry in range(starts[row], starts[row + 1]):
            sign = 1 - 2 * (buckets[entry] // n_columns % 2)
            sketch[row, buckets[entry] % n_columns] += sign
        length = np.sqrt(np.square(sketch[row]).sum())
        sketch[row] *= 1 / length if length else np.nan


def _letters(texts: pl.Series) -> tuple[Array, Array]:
    """The code points of all texts in a row, and where each text ends. One space stands around every word."""
    plain = texts.fill_null("").str.slice(0, MAX_LETTERS).str.normalize("NFKC").str.to_lowercase()
    # A sign or an emoji is a word of its own.
    spaced = " " + plain.str.extract_all(r"\w+|[^\w\s]").list.join(" ") + " "
    letters = np.frombuffer(spaced.str.join().item().encode("utf-32-le"), "<u4")
    return letters, np.cumsum(spaced.str.len_chars().to_numpy(), dtype=np.int64)


@inlined
def _extended(digest: np.uint64, letter: np.uint64) -> np.uint64:
    """The hash of a sequence after one more element."""
    mixed = (digest + np.uint64(letter) + np.uint64(1)) * np.uint64(_MULTIPLIER)
    return np.uint64(mixed ^ (mixed >> np.uint64(32)))


@kernel
def _count(
    letters: Array, text_ends: Array, entry_of: Array, buckets: Array, counts: Array, row_starts: Array
) -> None:
    """Fill the parts of a CSR matrix.

    `entry_of` remembers each bucket's latest entry, so repeats are added up.
    """

    def add(bucket: np.uint64, row: int) -> None:
        if entry_of[bucket] >= row_starts[row]:
            counts[entry_of[bucket]] += 1
        else:
            entry = row_starts[row + 1]
            entry_of[bucket] = entry
            buckets[entry] = bucket
            counts[entry] = 1
            row_starts[row + 1] = entry + 1

    n_word_buckets = np.uint64(N_WORD_BUCKETS)
    n_run_buckets = np.uint64(N_BUCKETS - N_WORD_BUCKETS)
    start = 0
    for row in range(len(text_ends)):
        row_starts[row + 1] = row_starts[row]
        end = text_ends[row]
        word = previous_word = np.uint64(0)
        for first in range(start, end - 1):
            if letters[first] != _SPACE:
                word = _extended(word, letters[first])
                if letters[first + 1] == _SPACE:
                    add(word % n_word_buckets, row)
                    add(_extended(previous_word, word) % n_word_buckets, row)
                    previous_word = word
                    word = np.uint64(0)
            elif letters[first + 1] == _SPACE:  # the text has no words
                break
            # A run may begin or end with the space beside its word, but a space alone is none.
            run = np.uint64(0)
            for last in range(first, min(first + LONGEST_RUN, end)):
                run = _extended(run, letters[last])
                if last > first or letters[first] != _SPACE:
                    add(n_word_buckets + run % n_run_buckets, row)
                if last > first and letters[last] == _SPACE:
                    break
        start = end
