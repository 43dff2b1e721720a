"""Estimate the table's confusion matrix, and from it each class's share, precision and recall.

The model says how often it expects each confusion, and checked labels correct that. This is
prediction-powered inference (Angelopoulos et al. 2023) with a ratio in place of a difference, so
that a correction learned on hard rows also suits easy ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.stages.arrays import Array
from peakspread.stages.assessment.intervals import (
    UNKNOWN,
    Interval,
    binomial_interval,
    interval_with_variance,
)

PRIOR_ERRORS = 2.0  # the model's own expectation counts as much as this many errors seen in a class
SPREAD = 0.1  # the share of a class's errors that may go to any class, whatever the runners-up are
N_CONFUSED = 5


class Tested(NamedTuple):
    """Labeled rows whose predictions were made without their labels."""

    predicted: Array
    given: Array
    confidence: Array
    weights: Array


class Confusion(NamedTuple):
    """Shares of the unlabeled rows, each of shape (predicted class, true class)."""

    shares: Array
    variances: Array  # of the errors; 0 on the diagonal


class Confused(NamedTuple):
    true: int
    predicted: int
    share: float  # of the table


def runners_up(probabilities: Array) -> Array:
    """For each predicted class, how the model expects its errors to divide among the true classes."""
    n_rows, n_classes = probabilities.shape
    predicted = sparse.csr_array(
        (np.ones(n_rows), (probabilities.argmax(axis=1), np.arange(n_rows))), (n_classes, n_rows)
    )
    others = 1 - np.eye(n_classes)
    expected = (predicted @ probabilities + 1e-9) * others
    anywhere = (probabilities.mean(axis=0) + 1 / n_classes) * others
    return np.asarray((1 - SPREAD) * _by_line(expected) + SPREAD * _by_line(anywhere))


def _by_line(table: Array) -> Array:
    return np.asarray(table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300))


def estimate_confusion(predicted: Array, confidence: Array, division: Array, tested: Tested) -> Confusion:
    """Give each kind of error a gamma posterior: errors seen over errors expected among the tested rows."""
    n_classes = len(division)
    sizes = np.bincount(predicted, minlength=n_classes) / len(predicted)
    errors = np.bincount(predicted, 1 - confidence, n_classes) / len(predicted)
    seen = np.zeros((n_classes, n_classes))
    np.add.at(seen, (tested.predicted, tested.given), tested.weights * (tested.predicted != tested.given))
    seen += PRIOR_ERRORS * division
    expected = (
        np.bincount(tested.predicted, tested.weights * (1 - tested.confidence), n_classes) + PRIOR_ERRORS
    )
    # As odds, so that a class cannot have more errors than rows.
    unit = errors / expected
    unit *= sizes / np.maximum(sizes - errors + unit * seen.sum(axis=1), 1e-300)
    shares = seen * unit[:, None]
    variances = shares * unit[:, None]
    return Confusion(shares + np.diag((sizes - shares.sum(axis=1)).clip(0)), variances)


def class_shares(confusion: Confusion, labeled: Array, n_unlabeled: int) -> list[Interval]:
    """Each class's share of all rows, of which `labeled` counts those whose class is given."""
    shares, variances = confusion
    variance = variances.sum(axis=0) + variances.sum(axis=1)
    found = np.array(list(map(interval_with_variance, shares.sum(axis=0), variance)))
    whole = (labeled[:, None] + n_unlabeled * found) / (labeled.sum() + n_unlabeled)
    return [Interval(*line) for line in whole.tolist()]


def hit_rates(shares: Array, n_tested: Array) -> list[Interval]:
    """The diagonal's share of each line: precision or, for the transposed matrix, recall."""
    lines = zip(shares.diagonal(), shares.sum(axis=1), n_tested, strict=True)
    return [binomial_interval(right / total, n) if total else UNKNOWN for right, total, n in lines]


def most_confused(confusion: Confusion, tested: Tested, unlabeled_share: float) -> list[Confused]:
    """The commonest errors, among those that a label has shown."""
    wrong = tested.predicted != tested.given
    predicted, true = np.unique(np.stack([tested.predicted[wrong], tested.given[wrong]]), axis=1)
    shares = unlabeled_share * confusion.shares[predicted, true]
    commonest = np.argsort(-shares, stable=True)[: min(N_CONFUSED, np.count_nonzero(shares))]
    return [Confused(int(true[pair]), int(predicted[pair]), float(shares[pair])) for pair in commonest]
