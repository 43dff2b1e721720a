"""Estimate the share of right labels among the inferred ones."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from peakspread.assessment.evidence import Evidence
from peakspread.assessment.intervals import UNKNOWN, Interval, angle, around, binomial_interval, reuse
from peakspread.assessment.reliability import Reliability, curve_inputs
from peakspread.assessment.selection import drawn_by_class
from peakspread.numerics.arrays import Array

MIN_TESTED = 10  # labels, held out or audited
FULL_AUDIT = 100  # with so many audited rows, the estimate uses only those
FULL_AUDIT_SHARE = 0.2  # and so it does if they are this share of the other labels
MAX_SINGLETON_SHARE = 1 / 3  # of the labels may be the only ones of their class
# Of a plain count's variance. However sure the model is, the labels can miss a rare kind of error.
MIN_VARIANCE = 1.05
# With as many labels of each class, the classes' sizes are unknown. That adds this variance to the log odds.
UNKNOWN_SIZES = 0.05
CONTINUITY = 0.3  # of a label, so that labels without a miss leave room for a perfect result
EXTRAPOLATION = 0.5  # the curve's error, as a share of the correction that it makes to the labels' hit rate

Basis = Literal["audit", "held out"]  # the labels that an estimate rests on


class Cutoff(NamedTuple):
    """What it takes to meet a target accuracy."""

    reached: bool | None  # by all rows together; None while the interval spans the target
    confidence: float  # rows at least this confident meet it; NaN if there are none
    share: float  # of the unlabeled rows are that confident


def held_out_accuracy(
    evidence: Evidence, reliability: Reliability, n_unlabeled: int, unsupported_share: float
) -> Interval:
    """Average the reliability curve over the unlabeled rows. No label vouches for `unsupported_share`."""
    counts = evidence.label_counts
    n_held_out = len(evidence.classes)
    singleton_share = np.count_nonzero(counts == 1) / max(counts.sum(), 1)
    if n_held_out < MIN_TESTED or len(counts) == 1 or singleton_share > MAX_SINGLETON_SHARE:
        return UNKNOWN
    mean, variance = _mean_chance(evidence, reliability, n_unlabeled)
    # Rows of classes without a label are all wrong. They are those that no label vouches for or, with random
    # labels, as large a share as that of the classes seen once (Good 1953). They may also be none.
    unseen_share = max(singleton_share / 2, unsupported_share)
    estimate = mean * (1 - unseen_share)
    below, above = np.hypot(around(mean, variance) - mean, mean * unseen_share)
    above += CONTINUITY / n_held_out
    return Interval(estimate, float(max(estimate - below, 0)), float(min(estimate + above, 1)))


def _mean_chance(evidence: Evidence, reliability: Reliability, n_unlabeled: int) -> tuple[float, float]:
    """The unlabeled rows' mean chance of being right, and the variance of its `angle`."""
    inputs = curve_inputs(evidence.sample).astype(np.float64)
    chances = expit(inputs @ reliability.curve.coefficients)
    mean = chances.mean()
    n_effective = reliability.weights.sum()
    hit_rate = evidence.hits @ reliability.weights / n_effective
    to_angle = 1 / (4 * mean * (1 - mean))  # turns the variance of a share into that of its angle

    gradient = chances * (1 - chances) @ inputs / len(inputs)
    of_curve = to_angle * gradient @ reliability.curve.covariance @ gradient * reuse(n_effective)
    of_labels = max(of_curve, MIN_VARIANCE / (4 * n_effective))
    of_extrapolation = (EXTRAPOLATION * (angle(mean) - angle(hit_rate))) ** 2
    of_class_sizes = drawn_by_class(evidence.label_counts) * UNKNOWN_SIZES * mean * (1 - mean) / 4
    # Only some rows are scored.
    of_sampling = to_angle * chances.var() * max(1 / len(inputs) - 1 / n_unlabeled, 0)
    # Each is right or wrong by chance.
    of_outcomes = to_angle * np.mean(chances * (1 - chances)) / n_unlabeled
    return float(mean), float(of_labels + of_extrapolation + of_class_sizes + of_sampling + of_outcomes)


def with_audit(held_out: Interval, hits: Array, n_labels: int) -> tuple[Interval, Basis | None]:
    """Join the `held_out` estimate from `n_labels` with the `hits` among the audited rows.

    A large audit is used alone. A small one only adds to the held-out labels, unless it contradicts them.
    """
    audit = binomial_interval(hits.sum() / max(len(hits), 1), len(hits))
    is_large = len(hits) >= min(FULL_AUDIT, FULL_AUDIT_SHARE * n_labels)
    agree = audit.low <= held_out.high and held_out.low <= audit.high
    if len(hits) >= MIN_TESTED and (is_large or not agree):
        return audit, "audit"
    if np.isnan(held_out.estimate):
        return UNKNOWN, None
    if not len(hits):
        return held_out, "held out"
    # Each counts by its precision. Their errors are independent, so the held-out interval shrinks.
    weight = 1 / (1 + ((held_out.high - held_out.low) / (audit.high - audit.low)) ** 2)
    estimate = weight * held_out.estimate + (1 - weight) * audit.estimate
    offsets = np.array([held_out.low, held_out.high]) - held_out.estimate
    low, high = np.clip(estimate + np.sqrt(weight) * offsets, 0, 1)
    return Interval(estimate, float(low), float(high)), "held out"


def find_cutoff(confidence: Array, accuracy: Interval, target: float) -> Cutoff:
    """Take the most confident rows while they would meet `target` at the low end of the `accuracy`."""
    if np.isnan(accuracy.estimate):
        return Cutoff(None, np.nan, 0.0)
    if accuracy.low >= target:
        return Cutoff(True, 0.0, 1.0)
    reached = False if accuracy.high < target else None
    levels, counts = np.unique(confidence, return_counts=True)
    levels = levels[::-1]
    counts = counts[::-1]
    n_taken = np.cumsum(counts)
    n_right = np.cumsum(counts * _with_mean(levels, counts, accuracy.low))
    n_levels = np.count_nonzero(n_right >= target * n_taken)
    if not n_levels:
        return Cutoff(reached, np.nan, 0.0)
    return Cutoff(reached, float(levels[n_levels - 1]), float(n_taken[n_levels - 1] / n_taken[-1]))


def _with_mean(chances: Array, weights: Array, mean: float) -> Array:
    """Shift the log odds of all `chances` alike, so that they have this weighted mean."""
    log_odds = logit(chances.astype(np.float64).clip(1e-4, 1 - 1e-4))
    counts, edges = np.histogram(log_odds, 256, (-10, 10), weights=weights)
    middles = (edges[1:] + edges[:-1]) / 2
    shifts = np.linspace(-12, 12, 193)
    means = expit(shifts[:, None] + middles) @ counts / counts.sum()
    return np.asarray(expit(log_odds + np.interp(mean, means, shifts)))
