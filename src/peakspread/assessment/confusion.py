"""Estimate the confusion matrix of the unlabeled rows.

The model says how often it expects each confusion, and checked labels correct that. This is
prediction-powered inference (Angelopoulos et al. 2023) with a ratio in place of a difference, so
that a correction learned on hard rows also suits easy ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array

PRIOR_ERRORS = 1.0  # the model's own expectation counts as much as this many errors seen in a class
STRAYS = 0.1  # the share of a class's errors that may be of any class, whatever the runners-up are


class Expected(NamedTuple):
    """What the model believes of the unlabeled rows, by predicted class."""

    sizes: Array  # shares of those rows
    errors: Array  # likewise
    division: Array  # (predicted, true): how each class's errors divide; lines sum to 1


class Tested(NamedTuple):
    """Labeled rows whose predictions were made without their labels."""

    predicted: Array
    given: Array
    confidence: Array
    weights: Array  # they sum to the number of random labels that the rows are worth


class Confusion(NamedTuple):
    """Arrays of shape (predicted class, true class)."""

    shares: Array  # of the unlabeled rows
    variances: Array  # of the errors; 0 on the diagonal
    tested: Tested


def expect(predicted: Array, confidence: Array, sample: Array) -> Expected:
    """`sample` holds the probabilities of some of the rows, which show each class's runners-up."""
    n_rows, n_classes = sample.shape
    by_best = sparse.csr_array(
        (np.ones(n_rows), (sample.argmax(axis=1), np.arange(n_rows))), sample.shape[::-1]
    )

    def among_others(table: Array) -> Array:
        table = table * (1 - np.eye(n_classes))
        return np.asarray(table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300))

    runners_up, strays = by_best @ sample + 1e-9, sample.mean(axis=0) + 1 / n_classes
    return Expected(
        np.bincount(predicted, minlength=n_classes) / len(predicted),
        np.bincount(predicted, 1 - confidence, n_classes) / len(predicted),
        (1 - STRAYS) * among_others(runners_up) + STRAYS * among_others(strays),
    )


def estimate_confusion(expected: Expected, tested: Tested) -> Confusion:
    """Give each kind of error a gamma posterior: errors seen over errors foreseen among the tested rows."""
    (sizes, errors, division), (predicted, given, confidence, weights) = expected, tested
    seen = PRIOR_ERRORS * division
    np.add.at(seen, (predicted, given), weights * (predicted != given))
    foreseen = PRIOR_ERRORS + np.bincount(predicted, weights * (1 - confidence), len(sizes))
    unit = errors / foreseen  # the share of the rows that one error seen stands for
    # The ratio applies to the odds, so that a class cannot have more errors than rows.
    unit *= sizes / np.maximum(sizes - errors + unit * seen.sum(axis=1), 1e-300)
    shares = seen * unit[:, None]
    return Confusion(shares + np.diag((sizes - shares.sum(axis=1)).clip(0)), shares * unit[:, None], tested)
