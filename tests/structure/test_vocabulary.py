import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from peakspread.columns.ngrams import count_ngrams
from peakspread.features.text import N_WORD_BUCKETS
from peakspread.structure import vocabulary as module
from peakspread.structure.vocabulary import WORD_SHARE, fit_vocabulary
from tests.texts import messages

TEXTS = st.lists(st.text("abcd猫 ", max_size=12), min_size=1, max_size=8)


def counted(texts):
    return count_ngrams(pl.Series(texts, dtype=pl.String))


def slow_weights(vocabulary, counts):
    """One row's TF-IDF weights, and its known share."""
    count_of = dict(zip(counts.indices.tolist(), counts.data.tolist(), strict=True))
    known = vocabulary.buckets.tolist()
    weights = vocabulary.idf * [1 + np.log(count_of[b]) if b in count_of else 0 for b in known]
    words = np.where(vocabulary.buckets < N_WORD_BUCKETS, weights, 0)
    runs = weights - words
    parts = [(words, WORD_SHARE), (runs, 1 - WORD_SHARE)]
    tfidf = sum(
        (np.sqrt(share) * part / np.linalg.norm(part) for part, share in parts if part.any()), 0 * runs
    )
    unknown = [1 + np.log(n) for b, n in count_of.items() if b >= N_WORD_BUCKETS and b not in known]
    of_unknown = np.square(unknown).sum() * vocabulary.idf.max(initial=0) ** 2
    return tfidf / (np.linalg.norm(tfidf) or 1), runs @ runs / ((runs @ runs + of_unknown) or 1)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(TEXTS, TEXTS)
def test_weights_are_tfidf_with_fixed_shares_for_words_and_runs(fitted, new):
    vocabulary = fit_vocabulary(counted(fitted))
    weighted = vocabulary.weigh(counted(new))
    for row, text in enumerate(new):
        tfidf, known_share = slow_weights(vocabulary, counted([text]))
        assert_allclose(weighted.tfidf.toarray()[row], tfidf, atol=1e-5)
        assert_allclose(weighted.known_share[row], known_share, atol=1e-5)


def test_the_commonest_of_the_shared_ngrams_are_kept(monkeypatch):
    counts = counted(["ab ab", "ab", "ab cd", "cd", "xyz xyz"])
    of_ab = np.sort(counted(["ab"]).indices)
    assert set(of_ab) < set(fit_vocabulary(counts).buckets) < set(counted(["ab", "cd"]).indices)
    monkeypatch.setattr(module, "MAX_SIZE", len(of_ab))
    vocabulary = fit_vocabulary(counts)
    assert_array_equal(vocabulary.buckets, of_ab)
    assert_allclose(vocabulary.idf, 1 + np.log((1 + 5) / (1 + 3)))


def test_new_texts_are_familiar_and_junk_is_not():
    vocabulary = fit_vocabulary(counted(messages(200)))
    assert vocabulary.familiarity(vocabulary.weigh(counted(messages(50, seed=1)))).min() > 0.95
    assert vocabulary.familiarity(vocabulary.weigh(counted(["asdf qwer", "猫", ""]))).max() < 0.2
