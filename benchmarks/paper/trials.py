"""Score and time one method on one data set."""

from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import ParameterGrid

from benchmarks.measure import timed
from benchmarks.paper.datasets import draws
from benchmarks.paper.methods import METHODS
from peakspread.machine import Machine
from peakspread.paper.baselines.baseline import Baseline
from peakspread.paper.peaks.cutoff import distance_quantile

SEARCH_SEED, SCORE_SEED = 1, 0  # the search never sees the draws that are scored


class Trial(NamedTuple):
    load: partial  # gives the rows and their true classes
    per_class: int  # labels given
    method: str
    runs: int
    search_runs: int
    search_load: partial  # the data on which parameters are searched
    fixed: tuple = ()  # (name, value) pairs, for a method with no search


class Outcome(NamedTuple):
    accuracy: np.ndarray  # percent of the unlabeled rows, one figure a run
    parameters: dict
    n_centers: int | None
    seconds: float = np.nan


def build(method, parameters, X, n_jobs=None):
    if "sigma" in parameters:
        parameters = parameters | {"sigma": parameters["sigma"] * distance_quantile(X, np.ones(len(X)), 0.01)}
    return METHODS[method].estimator(**parameters, n_jobs=n_jobs)


def accuracies(estimator, X, truth, labelings):
    """Fit on each labeling. A baseline's graph needs no labels, so it is built once."""
    classes = np.arange(truth.max() + 1)
    with Machine(n_jobs=1).running():
        spread = estimator.prepare(X, len(classes)) if isinstance(estimator, Baseline) else None
        scores = []
        for y in labelings:
            if spread:
                found = spread(1.0 * (y[:, None] == classes)).probabilities.argmax(axis=1)
            else:
                found = estimator.fit(X, y).transduction_
            scores.append(100 * np.mean((found == truth)[y < 0]))
    return np.array(scores)


def search(method, load, per_class, runs):
    """Return the grid's best parameters, judged with the true class of every row."""
    grid, (X, truth) = ParameterGrid(METHODS[method].grid), load()
    labelings = list(draws(truth, per_class, runs, SEARCH_SEED))
    return max(grid, key=lambda choice: accuracies(build(method, choice, X, 1), X, truth, labelings).mean())


def search_and_score(trial, cache):
    parameters = dict(trial.fixed)
    if METHODS[trial.method].grid:
        parameters = cache(search)(trial.method, trial.search_load, trial.per_class, trial.search_runs)
    return cache(score)(trial, parameters)


def score(trial, parameters):
    X, truth = trial.load()
    estimator = build(trial.method, parameters, X, 1)
    accuracy = accuracies(estimator, X, truth, draws(truth, trial.per_class, trial.runs, SCORE_SEED))
    return Outcome(accuracy, parameters, len(getattr(estimator, "center_indices_", ())) or None)


def clock(trial, parameters):
    """Return the median seconds of a whole warm fit, on all cores."""
    X, truth = trial.load()
    y = next(draws(truth, trial.per_class, 1, SCORE_SEED))
    estimator = build(trial.method, parameters, X)
    estimator.fit(X[:200], truth[:200])
    return timed(partial(estimator.fit, X, y), repeats=trial.search_runs, budget=0.5)[1]
