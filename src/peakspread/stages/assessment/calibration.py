"""Turn class shares into probabilities, and estimate the accuracy, from the given labels."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from peakspread.stages.arrays import Array
from peakspread.stages.assessment.evidence import Evidence
from peakspread.stages.assignment import GUESS
from peakspread.stages.probabilities import softmax

MIN_CHECKED = 10
COVERAGE = 0.9
PRIOR_LABELS = 15  # the method's own sureness counts as much as this many checked labels


class Accuracy(NamedTuple):
    expected: float
    interval: tuple[float, float]  # NaN where too few labels could be checked


def estimate_accuracy(evidence: Evidence) -> Accuracy:
    """Combine the hits of held-out labels with the method's own sureness."""
    seeds, shares = evidence.seeds, evidence.probabilities
    if shares.shape[1] == 1:
        return Accuracy(1, (np.nan, np.nan))
    checked = seeds.checkable()
    hits = evidence.held_out[checked].argmax(axis=1) == seeds.codes[checked]
    # Labels need not follow the class sizes, so each counts for its share of its class.
    weights = (shares.mean(axis=0) / seeds.class_counts)[seeds.codes[checked]]
    # A class with a single label cannot be checked, and such results are less often right than they look.
    sureness = shares.max(axis=1).mean() ** (1 + np.mean(seeds.class_counts == 1) / 2)
    n_effective = weights.sum() ** 2 / np.square(weights).sum() if len(hits) else 0.0
    right = n_effective * np.average(hits, weights=weights) if len(hits) else 0.0
    total = n_effective + PRIOR_LABELS
    expected = (right + PRIOR_LABELS * sureness) / total
    if len(hits) < MIN_CHECKED:
        return Accuracy(float(expected), (np.nan, np.nan))
    tails = np.array([1 - COVERAGE, 1 + COVERAGE]) / 2
    worth = 0.8 * n_effective  # the same labels also chose the members' weights
    low, high = betaincinv(expected * worth + 0.5, (1 - expected) * worth + 0.5, tails)
    high = 1 if hits.all() else high
    return Accuracy(float(expected), (float(min(low, expected)), float(max(high, expected))))


class Calibration(NamedTuple):
    """Turns the ensemble's probabilities into ones that can be believed. It changes no row's class."""

    curve: Array  # float64 coefficients
    support: Array  # (n_landmarks,) from 0 to 1: how far the labels vouch for each landmark

    def apply(self, probabilities: Array, landmarks: Array) -> Array:
        """Calibrate (n, n_known) `probabilities` of rows with these nearest `landmarks`, as float32."""
        n_classes, support = probabilities.shape[1], self.support[landmarks, None]
        tempered = softmax(np.float32(self.curve[0]) * np.log(probabilities + np.float32(0.02 / n_classes)))
        return np.asarray(support * tempered + (1 - support) / n_classes)


def calibrate(evidence: Evidence) -> Calibration:
    """Sharpen or soften the probabilities until their mean confidence is the expected accuracy."""
    structure, table = evidence.structure, evidence.probabilities
    logs, powers = np.log(table + 0.02 / table.shape[1]), np.geomspace(0.05, 5, 14)
    means = [softmax(power * logs).max(axis=1).mean() for power in powers]
    power = np.exp(np.interp(estimate_accuracy(evidence).expected, means, np.log(powers)))
    reached = structure.reached_from(evidence.seeds.cells)[structure.cells.of_row]
    return Calibration(np.array([power]), np.where(reached, 1, GUESS).astype(np.float32))
