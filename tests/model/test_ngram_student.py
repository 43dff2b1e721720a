import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax

from peakspread.columns.ngrams import count_ngrams
from peakspread.model.student.ngrams import DAMPING, LEARNING_RATE, NgramRegression, _descend
from tests.texts import messages


def slow_descent(inputs, targets, order):
    coefficients = np.zeros((inputs.shape[1], targets.shape[1]))
    squared_gradients = np.full(inputs.shape[1], DAMPING)
    for row in order:
        gradient = np.outer(inputs[row], softmax(inputs[row] @ coefficients) - targets[row])
        squared_gradients += np.square(gradient).sum(axis=1)
        coefficients -= LEARNING_RATE * gradient / np.sqrt(squared_gradients)[:, None]
    return coefficients


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 8), st.integers(1, 10), st.integers(2, 20), st.integers(0, 99))
def test_the_descent_is_adagrad(n_rows, n_ngrams, n_classes, seed):
    rng = np.random.default_rng(seed)
    inputs = (rng.random((n_rows, n_ngrams)) - 0.5).clip(0).astype(np.float32)
    targets = rng.dirichlet(np.ones(n_classes), n_rows).astype(np.float32)
    order = rng.integers(n_rows, size=12)
    rows = sparse.csr_array(inputs)
    coefficients = np.zeros((n_ngrams, n_classes), np.float32)
    _descend(rows.indptr, rows.indices, rows.data, targets, order, coefficients)
    np.testing.assert_allclose(coefficients, slow_descent(inputs, targets, order), atol=1e-3)


def test_it_learns_the_votes_and_finds_junk_and_empty_texts_unusual():
    truth = np.arange(300) % 3
    student = NgramRegression.fit(count_ngrams(pl.Series(messages(300))), np.eye(4)[truth])
    votes = student.vote(count_ngrams(pl.Series([*messages(60, seed=1), "asdf qwer", None])))
    np.testing.assert_array_equal(votes[:60, :3].argmax(axis=1), truth[:60])
    np.testing.assert_array_equal(votes[:, 3], [0] * 60 + [1, 1])
