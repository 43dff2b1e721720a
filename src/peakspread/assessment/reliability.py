"""Learn from held-out labels how the chance of being right grows with the ensemble's own sureness.

Chosen rows are no random sample. But a choice by `suggest` depends only on features and earlier labels, so
it leaves this curve as it is, and the curve can be averaged over the rows that were not chosen.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peakspread.numerics.arrays import Array

FLOOR = 0.02  # keeps the log odds finite
PRIOR_PRECISION = np.diag([2.0, 3.0])  # of the intercept and the slope


class Curve(NamedTuple):
    """A logistic regression on `design`, with Laplace's approximation to its posterior."""

    coefficients: Array
    covariance: Array


def design(probabilities: Array) -> Array:
    """A line for each row: 1, and the log odds of its best class against its rivals.

    The runner-up counts for most. Unlike the others' sum, it is much the same for held-out and final models.
    """
    if probabilities.shape[1] == 1:
        return np.ones((len(probabilities), 2), probabilities.dtype)
    second, best = np.partition(probabilities, -2, axis=1)[:, -2:].T
    odds = np.log(best + FLOOR) - 0.75 * np.log(second + FLOOR) - 0.25 * np.log(1 + FLOOR - best)
    return np.column_stack([np.ones_like(odds), odds])


def usual_curve(n_classes: int) -> Array:
    """The intercept and slope before any label is checked, fitted on 50 sets."""
    return np.array([-0.15, 1.2 + 0.3 * np.log(max(n_classes / 2, 1))])


def fit_curve(lines: Array, hits: Array, prior: Array, weights: Array | float = 1) -> Curve:
    """Find the most probable coefficients by Newton's method."""
    coefficients = prior.copy()
    for _ in range(30):
        chances = expit(lines @ coefficients)
        covariance = np.linalg.inv((lines.T * (weights * chances * (1 - chances))) @ lines + PRIOR_PRECISION)
        step = covariance @ (
            lines.T @ (weights * (hits - chances)) - PRIOR_PRECISION @ (coefficients - prior)
        )
        coefficients += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return Curve(coefficients, covariance)


def with_confidence(probabilities: Array, confidence: Array) -> Array:
    """Move each line towards its best class or towards even odds, until that class has this `confidence`."""
    rows, best, even = np.arange(len(confidence)), probabilities.argmax(axis=1), 1 / probabilities.shape[1]
    top = probabilities[rows, best]
    sharpen = ((confidence - top) / np.maximum(1 - top, 1e-9)).clip(0, 1)
    flatten = ((top - confidence) / np.maximum(top - even, 1e-9)).clip(0, 0.99)  # the best class stays best
    table = probabilities * (1 - sharpen - flatten)[:, None] + (flatten * even)[:, None]
    table[rows, best] += sharpen
    return np.asarray(table.clip(0, 1), np.float32)
