"""Fit the members' priors and the coefficients that weigh their opinions.

Each trial's opinions are recorded once. The weights then maximize a smooth count of the unlabeled rows that
their weighted average gets right.
"""

from typing import NamedTuple

import numba
import numpy as np
from scipy.special import softmax

from benchmarks.tuning.selection import Problem, trial_weights
from peakspread.model.ensemble import combine, fit_members
from peakspread.model.training_set import make_training_set
from peakspread.model.weighting import (
    Coefficients,
    Performance,
    Situation,
    describe_situation,
    evidence_for,
    measure_performance,
)

SCORED_ROWS = 800
N_RIVALS = 3
SMOOTHNESS = 0.04  # a row whose true class is ahead by this much counts as 73% right
OF_TEXTS = {"self-training": 0.0, "column_lead": 0.5}  # the constants that only texts need, and their starts


class Trial(NamedTuple):
    situation: Situation
    performances: dict[str, Performance]
    # By opinion, (n_rows, N_RIVALS): the true class's probability less each rival's, on the rows in dispute.
    margins: dict[str, np.ndarray]
    n_always_right: int  # rows that every opinion gets right
    n_rows: int


def record(data, places):
    training = make_training_set(data.structure, data.examples(places))
    opinions, _ = fit_members(training)
    scored = data.unlabeled_sample(places, SCORED_ROWS)
    scored = scored[np.isin(data.truth[scored], training.known)]
    truth = np.searchsorted(training.known, data.truth[scored])
    rows = data.structure.pool_rows(scored)
    alone = [
        combine({name: opinion._replace(strict_held_out=None)}, {name: 1.0}, training)[0]
        for name, opinion in opinions.items()
    ]
    tables = np.array([ensemble.probabilities(rows) for ensemble in alone])  # (n_opinions, n_rows, n_classes)

    every = np.arange(len(scored))
    margins = tables[:, every, truth, None] - tables
    margins[:, every, truth] = 1
    rivals = np.argsort(margins.min(axis=0), axis=1)[:, np.arange(N_RIVALS) % training.n_classes]
    margins = np.take_along_axis(margins, rivals[None], axis=2)
    is_always_right = (margins > 0).all(axis=(0, 2))
    is_always_wrong = (margins < 0).all(axis=0).any(axis=1)
    return Trial(
        describe_situation(opinions, training),
        {name: measure_performance(opinion, training) for name, opinion in opinions.items()},
        dict(zip(opinions, margins[:, ~is_always_right & ~is_always_wrong], strict=True)),
        int(is_always_right.sum()),
        len(scored),
    )


class Trials:
    """All trials as arrays with a row for each trial and a column for each opinion."""

    def __init__(self, trials, left_out=(), fixed=None):
        """Given the `fixed` general constants, only those of texts are fitted.

        Otherwise the general ones are.
        """
        self.names = sorted({name for trial in trials for name in trial.performances} - set(left_out))
        self.fixed = fixed or {}
        every = dict.fromkeys(self.names, 0.0) | dict.fromkeys(Coefficients._fields, 0.5)
        self.start = (
            OF_TEXTS if fixed else {name: start for name, start in every.items() if name not in OF_TEXTS}
        )
        self.is_present = np.array([[name in trial.performances for name in self.names] for trial in trials])
        absent = Performance(*[0] * len(Performance._fields))
        performances = [[trial.performances.get(name, absent) for name in self.names] for trial in trials]
        self.performance = Performance(*np.moveaxis(np.array(performances, float), 2, 0))
        self.situation = Situation(*np.array([trial.situation for trial in trials], float).T[..., None])
        self.n_always_right = np.array([trial.n_always_right for trial in trials])
        self.n_rows = np.array([trial.n_rows for trial in trials])
        margins = [_margins_of(trial, self.names) for trial in trials]
        self.margins = np.concatenate(margins)
        self.starts = np.cumsum([0, *map(len, margins)])

    def problem(self, sets):
        """`sets` holds each trial's data set."""
        weights = trial_weights([data.name for data in sets])
        sources = np.array([data.source for data in sets])
        # The sets' texts are either decisive or idle. A fold that holds out one kind leaves more of the
        # other, so the folds would count against any prior that lies between them.
        required = tuple(OF_TEXTS)
        return Problem(self.start, required, sources, self.loss, weights, penalty=0.005, tolerance=0.005)

    def log_weights(self, values):
        priors, coefficients = split(self.fixed | dict(zip(self.start, values, strict=True)))
        evidence = evidence_for(self.performance, self.situation, Coefficients(**coefficients))
        return np.array([priors.get(name, 0) for name in self.names]) + evidence

    def weights(self, values):
        return softmax(np.where(self.is_present, self.log_weights(values), -1e9), axis=1)

    def accuracies(self, weights, smoothness=1e-6):
        """Each trial's accuracy in percent, and its gradient in that trial's weights."""
        counts, gradients = _count_right(self.margins, self.starts, weights.astype(np.float32), smoothness)
        return 100 * (self.n_always_right + counts) / self.n_rows, 100 * gradients / self.n_rows[:, None]

    def loss(self, values, trial_weights):
        weights = self.weights(values)
        accuracies, by_weight = self.accuracies(weights, SMOOTHNESS)
        by_log_weight = (
            trial_weights[:, None] * weights * (by_weight - (weights * by_weight).sum(axis=1, keepdims=True))
        )
        here = self.log_weights(values)
        steps = 1e-6 * np.eye(len(values))
        gradient = [np.vdot(by_log_weight, self.log_weights(values + step) - here) / 1e-6 for step in steps]
        return -trial_weights @ accuracies, -np.array(gradient)


def split(constants):
    """Return the priors by opinion, and the other coefficients."""
    priors = {name: value for name, value in constants.items() if name not in Coefficients._fields}
    return priors, {name: value for name, value in constants.items() if name in Coefficients._fields}


def _margins_of(trial, names):
    absent = np.zeros_like(next(iter(trial.margins.values())))
    return np.stack([trial.margins.get(name, absent) for name in names], axis=2)


@numba.njit(fastmath=True)
def _count_right(margins, starts, weights, smoothness):
    counts = np.zeros(len(weights))
    gradients = np.zeros(weights.shape)
    for trial in range(len(weights)):
        for row in range(starts[trial], starts[trial + 1]):
            least, closest = 2.0, 0
            for rival in range(margins.shape[1]):
                margin = 0.0
                for opinion in range(margins.shape[2]):
                    margin += weights[trial, opinion] * margins[row, rival, opinion]
                if margin < least:
                    least, closest = margin, rival
            right = 1 / (1 + np.exp(min(-least / smoothness, 50)))
            counts[trial] += right
            for opinion in range(margins.shape[2]):
                gradients[trial, opinion] += right * (1 - right) / smoothness * margins[row, closest, opinion]
    return counts, gradients
