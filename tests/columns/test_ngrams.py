"""The n-gram kernels, each beside a slow and obvious version."""

import re
import unicodedata
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from peakspread.columns import ngrams
from peakspread.columns.ngrams import MAX_LETTERS, SKETCH_LENGTH, count_ngrams, sketch_ngrams
from peakspread.features.text import N_BUCKETS, N_WORD_BUCKETS

# Python and Polars agree on which of these are letters.
TEXTS = st.lists(st.none() | st.text("aab B1_é猫ßﬁ \t\n\0.!😍", max_size=30), max_size=12)


def counted(texts):
    return count_ngrams(pl.Series(texts, dtype=pl.String))


def as_dicts(counts):
    rows = (counts[[row]] for row in range(counts.shape[0]))
    return [dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in rows]


def hashed(elements, digest=0):
    for element in elements:
        mixed = (digest + element + 1) * 0x9E3779B97F4A7C15 % 2**64
        digest = mixed ^ (mixed >> 32)
    return digest


def slow_counts(text):
    plain = unicodedata.normalize("NFKC", (text or "")[:MAX_LETTERS]).lower()
    buckets = []
    previous = 0
    for word in re.findall(r"\w+|[^\w\s]", plain):
        digest = hashed(map(ord, word))
        buckets += [digest % N_WORD_BUCKETS, hashed([digest], previous) % N_WORD_BUCKETS]
        previous = digest
        padded = f" {word} "
        runs = [padded[at : at + size] for size in (1, 2, 3, 4) for at in range(len(padded) - size + 1)]
        buckets += [bucket_of_run(run) for run in runs if run != " "]
    return Counter(buckets)


def bucket_of_run(run):
    return N_WORD_BUCKETS + hashed(map(ord, run)) % (N_BUCKETS - N_WORD_BUCKETS)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(TEXTS)
def test_counts_are_those_of_the_words_their_pairs_and_their_runs(texts):
    counts = counted(texts)
    assert counts.shape == (len(texts), N_BUCKETS)
    assert as_dicts(counts) == [slow_counts(text) for text in texts]


def test_the_hash_never_changes_since_saved_models_hold_its_buckets():
    [counts] = as_dicts(counted(["Ab 猫"]))
    assert " ".join(map(str, sorted(counts))) == (
        "58849 71501 315558 361100 595789 612705 615255 650915 706199 768551 802569 885388 927058 "
        "989448 1016295 1032113"
    )


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=20), min_size=1, max_size=9))
def test_a_row_of_any_letters_is_counted_alike_in_any_batch(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "BLOCK_ROWS", 4)
        together = counted(texts)
    for row, text in enumerate(texts):
        alone = counted([text])
        # The order counts too, since later sums follow it.
        assert_array_equal(together[[row]].indices, alone.indices)
        assert_array_equal(together[[row]].data, alone.data)


def test_case_spacing_and_the_form_of_a_letter_do_not_count():
    first, *others = as_dicts(counted(["café no.1", "  CAFE\u0301\tNo . 1 ", "ｃａｆé no．１"]))
    assert others == [first, first]


@pytest.mark.parametrize("piece", ["a", "!", "a ", "ﷺ"])
def test_only_the_start_of_a_long_text_is_read(piece):
    text = piece * 100_000
    assert as_dicts(counted([text + " end"])) == [slow_counts(text[:MAX_LETTERS])]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(TEXTS)
def test_a_sketch_adds_a_sign_for_each_bucket(texts):
    expected = np.zeros((len(texts), SKETCH_LENGTH))
    for row, text in enumerate(texts):
        for bucket in slow_counts(text):
            expected[row, bucket % SKETCH_LENGTH] += (-1) ** (bucket // SKETCH_LENGTH)
    with np.errstate(invalid="ignore"):  # an empty text gets NaN
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert_allclose(sketch_ngrams(counted(texts)), expected, atol=1e-6)


def test_similar_strings_have_similar_sketches():
    first, similar, other = sketch_ngrams(counted(["corner bakery 12", "corner bakery 98", "night taxi"]))
    assert first @ similar > 0.6 > 0.3 > abs(first @ other)
