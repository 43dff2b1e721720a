"""Estimate the confusion matrix of the unlabeled rows.

The model says how often it expects each confusion, and tested labels correct that. This is prediction-powered
inference (Angelopoulos et al. 2023) with a ratio in place of a difference, so that a correction learned on
hard rows also suits easy ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array

PRIOR_ERRORS = 1.0  # the model's own expectation counts as much as this many errors seen in a class
STRAY_SHARE = 0.1  # of a class's errors may be of any class, whatever the runners-up are


class Predictions(NamedTuple):
    """Labeled rows that were predicted without their labels. Each array has a value for each row."""

    predicted: Array
    given: Array
    confidence: Array


class Expectation(NamedTuple):
    """What the model believes of the unlabeled rows."""

    sizes: Array  # (n_classes,) the share of those rows that it gives each class
    errors: Array  # (n_classes,) the share that it gives each class wrongly
    error_split: Array  # (predicted, true): how each class's errors divide; each row sums to 1


class Confusion(NamedTuple):
    shares: Array  # (predicted, true): of the unlabeled rows
    variances: Array  # (predicted, true): of those shares; 0 on the diagonal
    tested: Predictions
    weights: Array  # of the tested rows; they sum to the number of random labels that the rows are worth


def expect(predicted: Array, confidence: Array, sample: Array) -> Expectation:
    """Sum up the unlabeled rows' `predicted` classes and `confidence`.

    `sample` holds the (n_sample, n_classes) probabilities of some of them, which show each class's
    runners-up.
    """
    n_sampled, n_classes = sample.shape
    is_best = sparse.csr_array(
        (np.ones(n_sampled), (sample.argmax(axis=1), np.arange(n_sampled))), sample.shape[::-1]
    )

    def among_other_classes(table: Array) -> Array:
        table = table * (1 - np.eye(n_classes))
        return np.asarray(table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300))

    runners_up = among_other_classes(is_best @ sample + 1e-9)
    strays = among_other_classes(sample.mean(axis=0) + 1 / n_classes)
    return Expectation(
        sizes=np.bincount(predicted, minlength=n_classes) / len(predicted),
        errors=np.bincount(predicted, 1 - confidence, n_classes) / len(predicted),
        error_split=(1 - STRAY_SHARE) * runners_up + STRAY_SHARE * strays,
    )


def estimate_confusion(expected: Expectation, tested: Predictions, weights: Array) -> Confusion:
    """Give each kind of error a gamma posterior: errors seen over errors foreseen among the tested rows."""
    seen = PRIOR_ERRORS * expected.error_split
    np.add.at(seen, (tested.predicted, tested.given), weights * (tested.predicted != tested.given))
    foreseen = PRIOR_ERRORS + np.bincount(
        tested.predicted, weights * (1 - tested.confidence), len(expected.sizes)
    )
    share_an_error = expected.errors / foreseen  # the share of the rows that one error seen stands for
    # The ratio applies to the odds, so that a class cannot have more errors than rows.
    expected_right = expected.sizes - expected.errors
    share_an_error *= expected.sizes / np.maximum(expected_right + share_an_error * seen.sum(axis=1), 1e-300)
    errors = seen * share_an_error[:, None]
    right = (expected.sizes - errors.sum(axis=1)).clip(0)
    return Confusion(errors + np.diag(right), errors * share_an_error[:, None], tested, weights)
