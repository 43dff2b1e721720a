"""Fit named constants, and drop those that do not help on held-out data sets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

N_FOLDS = 5


class Problem(NamedTuple):
    start: dict[str, float]  # each constant and its first value. A dropped one is 0
    required: tuple[str, ...]  # constants that cannot be dropped
    sources: np.ndarray  # the source of each trial's data set
    # Takes the constants' values and a weight for each trial, and returns the weighted loss and its gradient.
    loss: Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]
    weights: np.ndarray  # of the trials; they sum to 1
    penalty: float  # on the constants' squares
    tolerance: float  # a constant stays if the held-out loss is higher by this much without it


class Selection(NamedTuple):
    constants: dict[str, float]  # fitted on all the sets
    by_fold: list[np.ndarray]  # the values fitted without each fold
    folds: np.ndarray  # of each trial
    losses_without: dict[str, float]  # how much the held-out loss rose when each constant was tried without


def select(problem):
    """Backward elimination. Constants are tried from the one whose loss is felt least."""
    names = list(problem.start)
    _, source_numbers = np.unique(problem.sources, return_inverse=True)
    folds = source_numbers % N_FOLDS
    start = np.array(list(problem.start.values()))
    is_kept = np.ones(len(names), bool)
    by_fold, held_out_loss = _cross_validate(problem, folds, is_kept, [start] * N_FOLDS)

    overall = fit(problem, is_kept, start, problem.weights)
    zeroed = [
        problem.loss(overall * (np.arange(len(names)) != i), problem.weights)[0] for i in range(len(names))
    ]
    losses_without = {}
    for position in np.argsort(zeroed):
        if names[position] in problem.required:
            continue
        fewer = is_kept & (np.arange(len(names)) != position)
        refitted, loss = _cross_validate(problem, folds, fewer, by_fold)
        losses_without[names[position]] = loss - held_out_loss
        if loss < held_out_loss + problem.tolerance:
            is_kept, by_fold, held_out_loss = fewer, refitted, loss
    values = fit(problem, is_kept, overall, problem.weights)
    constants = {
        name: round(float(value), 2) for name, value, kept in zip(names, values, is_kept, strict=True) if kept
    }
    return Selection(constants, by_fold, folds, losses_without)


def fit(problem, is_kept, start, weights):
    """Return the values that minimize the penalized loss, with 0 for those that are not kept."""

    def objective(values):
        loss, gradient = problem.loss(values, weights / weights.sum())
        return loss + problem.penalty * values @ values, (gradient + 2 * problem.penalty * values) * is_kept

    return minimize(
        objective, start * is_kept, jac=True, method="L-BFGS-B", options={"maxiter": 80, "ftol": 1e-6}
    ).x


def _cross_validate(problem, folds, is_kept, starts):
    by_fold = [
        fit(problem, is_kept, start, problem.weights * (folds != fold)) for fold, start in enumerate(starts)
    ]
    losses = [
        problem.loss(values, problem.weights * (folds == fold))[0] for fold, values in enumerate(by_fold)
    ]
    return by_fold, sum(losses)


def trial_weights(names):
    """Each set counts alike, however many trials it has. `names` holds each trial's set."""
    _, set_of_trial, n_trials = np.unique(names, return_inverse=True, return_counts=True)
    return 1 / (len(n_trials) * n_trials[set_of_trial])
