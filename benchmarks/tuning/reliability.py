"""Fit the prior of the reliability curve.

Each trial's held-out labels move the curve from the prior, as they do in a fit. The constants minimize the
log loss of the resulting confidence on the unlabeled rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from benchmarks.tuning.selection import Problem, trial_weights
from peakspread.assessment.reliability import curve_inputs, fit_curve
from peakspread.model.calibration import Coefficients, curve_prior
from peakspread.model.learner import learn

SCORED_ROWS = 400
START = Coefficients(slope=1, singleton_slope=1, intercept_precision=2, slope_precision=2)
REQUIRED = ("slope", "singleton_slope", "intercept_precision", "slope_precision")


class Trial(NamedTuple):
    situation: tuple  # the arguments of `curve_prior`
    held_out: tuple  # the curve's inputs, the hits and the weights of the held-out labels
    inputs: np.ndarray  # of unlabeled rows
    hits: np.ndarray


def record(data, places):
    fit = learn(data.structure, data.examples(places))
    training = fit.training
    scored = data.unlabeled_sample(places, SCORED_ROWS)
    # Other rows are left to the search for new classes.
    scored = scored[np.isin(data.truth[scored], training.known)]
    table = fit.fitted.ensemble.probabilities(data.structure.pool_rows(scored))
    return Trial(
        (training.n_classes, len(training) / training.n_classes, data.structure.is_low_dimensional),
        (curve_inputs(fit.evidence.held_out).astype(float), fit.evidence.hits, fit.reliabilities[0].weights),
        curve_inputs(table).astype(float),
        training.known[table.argmax(axis=1)] == data.truth[scored],
    )


def problem(trials, sets):
    def loss(values, weights):
        parts = [
            weight * _loss_and_gradient(trial, values)
            for trial, weight in zip(trials, weights, strict=True)
            if weight
        ]
        total = np.sum(parts, axis=0)
        return total[0], total[1:]

    weights = trial_weights([data.name for data in sets])
    sources = np.array([data.source for data in sets])
    return Problem(START._asdict(), REQUIRED, sources, loss, weights, penalty=1e-3, tolerance=0.02)


def calibration_error(trial, values):
    """The mean gap between confidence and the share right, over five bins of equal size, in percent."""
    confidence = expit(trial.inputs @ _curve(trial, _prior(trial, values)).coefficients)
    bins = np.array_split(np.argsort(confidence), 5)
    return 100 * sum(abs((confidence - trial.hits)[rows].sum()) for rows in bins) / len(confidence)


def _prior(trial, values):
    return curve_prior(*trial.situation, Coefficients(*values))


def _curve(trial, prior):
    inputs, hits, weights = trial.held_out
    return fit_curve(
        inputs, hits, prior._replace(precision=np.maximum(prior.precision, 0.1 * np.eye(2))), weights
    )


def _loss_and_gradient(trial, values):
    """The log loss in hundredths of a nat, and then its gradient, by the implicit function theorem."""
    prior = _prior(trial, values)
    curve = _curve(trial, prior)
    logits = trial.inputs @ curve.coefficients
    loss = np.mean(np.logaddexp(0, logits) - trial.hits * logits)
    by_coefficient = (expit(logits) - trial.hits) @ trial.inputs / len(logits)
    by_pull = by_coefficient @ curve.covariance

    def effect(other):
        return by_pull @ other.precision @ (other.mean - curve.coefficients)

    gradient = [
        (effect(_prior(trial, values + step)) - effect(prior)) / 1e-6 for step in 1e-6 * np.eye(len(values))
    ]
    return 100 * np.array([loss, *gradient])
