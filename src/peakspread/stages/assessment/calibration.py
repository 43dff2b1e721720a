"""Turn class shares into probabilities, and estimate the accuracy, from the given labels."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from peakspread.stages.arrays import Array
from peakspread.stages.assessment.evidence import Evidence
from peakspread.stages.probabilities import softmax
from peakspread.stages.sampling import spread_rows
from peakspread.stages.threads import map_blocks

MIN_CHECKED = 10
COVERAGE = 0.9
PRIOR_LABELS = 15  # the method's own sureness counts as much as this many checked labels


class Accuracy(NamedTuple):
    expected: float
    interval: tuple[float, float]  # NaN where too few labels could be checked


def estimate_accuracy(evidence: Evidence) -> Accuracy:
    """Combine the hits of held-out labels with the method's own sureness."""
    seeds, shares = evidence.seeds, evidence.posterior.probabilities
    if shares.shape[1] == 1:
        return Accuracy(1, (np.nan, np.nan))
    sample, checked = spread_rows(len(shares), 1000), seeds.checkable()
    counts = evidence.structure.landmarks.counts[sample]
    hits = evidence.held_out[checked].argmax(axis=1) == seeds.codes[checked]
    # Labels need not follow the class sizes, so each counts for its share of its class.
    weights = (counts @ shares[sample] / seeds.class_counts)[seeds.codes[checked]]
    # A class with a single label cannot be checked, and such results are less often right than they look.
    sureness = (counts @ shares[sample].max(axis=1) / counts.sum()) ** (
        1 + np.mean(seeds.class_counts == 1) / 2
    )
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


def calibrate(evidence: Evidence) -> Array:
    """Sharpen or soften the landmarks' probabilities until their mean confidence is the expected accuracy."""
    shares, accuracy = evidence.posterior.probabilities.copy(), estimate_accuracy(evidence).expected
    sample = spread_rows(len(shares), 1000)
    weights = evidence.structure.landmarks.counts[sample]
    floor = np.float32(0.02 / shares.shape[1])
    logs = np.log(shares[sample] + floor)
    logs -= logs.max(axis=1, keepdims=True)
    powers = np.geomspace(0.05, 5, 14, dtype=np.float32)
    means = [weights @ (1 / np.einsum("ij->i", np.exp(power * logs))) / weights.sum() for power in powers]
    power = np.exp(np.interp(accuracy, means, np.log(powers))).astype(np.float32)

    def temper(block: slice) -> None:
        shares[block] = softmax(power * np.log(shares[block] + floor))

    map_blocks(temper, len(shares), 256 + 2**17 // shares.shape[1])
    return shares
