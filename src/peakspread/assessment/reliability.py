"""Learn from held-out labels how the chance of being right grows with the model's own sureness.

The *reliability curve* is a logistic regression of "the best class is right" on the log odds of that class.

Rows that were asked for are no random sample. But that choice depends only on features and earlier labels, so
it leaves the curve as it is, and the curve can be averaged over the rows that were not chosen.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peakspread.assessment.evidence import Evidence
from peakspread.assessment.selection import drawn_by_class, label_weights
from peakspread.numerics.arrays import Array

FLOOR = 0.02  # keeps the log odds finite
RUNNER_UP_SHARE = 0.75  # of the log odds are against the runner-up, and the rest against all other classes
MAX_STEPS = 30


class CurvePrior(NamedTuple):
    """A Gaussian prior on the curve's intercept and slope."""

    mean: Array  # (2,)
    precision: Array  # (2, 2)


class Curve(NamedTuple):
    """The intercept and the slope, with Laplace's approximation to their posterior."""

    coefficients: Array  # (2,)
    covariance: Array  # (2, 2)


class Reliability(NamedTuple):
    """What the held-out labels show if they were drawn in one particular way."""

    weights: Array  # (n_held_out,) they sum to the number of random labels that these are worth
    curve: Curve


def fit_reliabilities(evidence: Evidence, prior: CurvePrior) -> list[Reliability]:
    """Take the labels as drawn without regard to their class, and as drawn by class.

    The likelier comes first.
    """
    inputs = curve_inputs(evidence.held_out)
    hits = evidence.hits
    equal_weights = np.ones(len(hits))
    at_random = Reliability(equal_weights, fit_curve(inputs, hits, prior, equal_weights))
    if not len(hits):
        return [at_random]
    calibrated = with_confidence(evidence.sample, chances_of(evidence.sample, at_random.curve.coefficients))
    weights = label_weights(calibrated, evidence.label_counts, evidence.classes)
    by_class = Reliability(weights, fit_curve(inputs, hits, prior, weights))
    return [by_class, at_random] if drawn_by_class(evidence.label_counts) else [at_random, by_class]


def curve_inputs(probabilities: Array) -> Array:
    """For each row, a constant 1 and the log odds of its best class, with shape (n_rows, 2).

    The runner-up counts for most. Unlike the sum of the rivals, it is much the same for held-out and final
    models.
    """
    if probabilities.shape[1] == 1:
        return np.ones((len(probabilities), 2), probabilities.dtype)
    second, best = np.partition(probabilities, -2, axis=1)[:, -2:].T
    against = RUNNER_UP_SHARE * np.log(second + FLOOR) + (1 - RUNNER_UP_SHARE) * np.log(1 + FLOOR - best)
    log_odds = np.log(best + FLOOR) - against
    return np.column_stack([np.ones_like(log_odds), log_odds])


def chances_of(probabilities: Array, coefficients: Array) -> Array:
    """Each row's chance of being right, by the curve with these `coefficients`."""
    return np.asarray(
        expit(np.einsum("ij,j->i", curve_inputs(probabilities), coefficients.astype(np.float32)))
    )


def fit_curve(inputs: Array, hits: Array, prior: CurvePrior, weights: Array | float = 1) -> Curve:
    """Find the most probable coefficients by Newton's method, from `curve_inputs` and the rows' `hits`."""
    coefficients = prior.mean.copy()
    for _ in range(MAX_STEPS):
        chances = expit(inputs @ coefficients)
        curvature = (inputs.T * (weights * chances * (1 - chances))) @ inputs + prior.precision
        gradient = inputs.T @ (weights * (hits - chances)) - prior.precision @ (coefficients - prior.mean)
        covariance = np.linalg.inv(curvature)
        step = covariance @ gradient
        longest = np.abs(step).max()
        coefficients += step / max(1, longest)
        if longest < 1e-3:
            break
    return Curve(coefficients, covariance)


def with_confidence(probabilities: Array, confidence: Array) -> Array:
    """Move each row toward its best class or toward even odds, until that class has this `confidence`."""
    rows = np.arange(len(confidence))
    best = probabilities.argmax(axis=1)
    highest = probabilities[rows, best]
    even = 1 / probabilities.shape[1]
    to_best = ((confidence - highest) / np.maximum(1 - highest, 1e-9)).clip(0, 1)
    # The best class stays best.
    to_even = ((highest - confidence) / np.maximum(highest - even, 1e-9)).clip(0, 0.99)
    table = probabilities * (1 - to_best - to_even)[:, None] + (to_even * even)[:, None]
    table[rows, best] += to_best
    return np.asarray(table.clip(0, 1), np.float32)
