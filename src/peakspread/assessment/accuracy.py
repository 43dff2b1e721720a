"""Estimate the share of right labels among the inferred ones."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from peakspread.assessment.calibration import Checks
from peakspread.assessment.evidence import Evidence
from peakspread.assessment.intervals import UNKNOWN, Interval, angle, around, binomial_interval, reuse
from peakspread.assessment.reliability import design
from peakspread.assessment.selection import drawn_by_class
from peakspread.numerics.arrays import Array

MIN_CHECKED = 10
FULL_AUDIT, AUDIT_SHARE = 100, 0.2  # so many audited rows, or this share of the others, speak alone
MOST_LONE = 1 / 3  # of the labels may be the only ones of their class
# Of a plain count's variance. However sure the model is, the labels can miss a rare kind of error.
LEAST_VARIANCE = 1.05
# With as many labels of each class, the classes' sizes are unknown. That adds this variance to the log odds.
UNKNOWN_SIZES = 0.05
CONTINUITY = 0.3  # of a label, so that labels without a miss leave room for a perfect result
EXTRAPOLATION = 0.5  # the curve's error, as a share of the correction that it makes to the labels' hit rate


class Cutoff(NamedTuple):
    """What it takes to meet a target accuracy."""

    reached: bool | None  # by all rows together; None while the interval spans the target
    confidence: float  # rows at least this confident meet it; NaN if there are none
    share: float  # of the unlabeled rows


def held_out_accuracy(evidence: Evidence, checks: Checks, support: Array) -> Interval:
    """Average the reliability curve over the unlabeled rows. `support` is that of each cell."""
    counts = evidence.seeds.class_counts
    n_checked, lone = len(checks.hits), np.count_nonzero(counts == 1) / max(counts.sum(), 1)
    if n_checked < MIN_CHECKED or len(counts) == 1 or lone > MOST_LONE:
        return UNKNOWN
    mean, variance = _mean_chance(evidence, checks)
    # Rows of classes without a label are all wrong. They are those that no label vouches for or, with random
    # labels, as large a share as that of the classes seen once (Good 1953). They may also be none.
    unknown = max(lone / 2, 1 - float(np.average(support, weights=evidence.structure.cell_sizes)))
    estimate = mean * (1 - unknown)
    below, above = np.hypot(around(mean, variance) - mean, mean * unknown)
    above += CONTINUITY / n_checked
    return Interval(estimate, float(max(estimate - below, 0)), float(min(estimate + above, 1)))


def _mean_chance(evidence: Evidence, checks: Checks) -> tuple[float, float]:
    """The unlabeled rows' mean chance of being right, and the variance of its `angle`."""
    lines, n_checked = design(evidence.unlabeled_sample()[0]).astype(np.float64), checks.weights.sum()
    chances = expit(lines @ checks.curve.coefficients)
    mean, gradient = chances.mean(), chances * (1 - chances) @ lines / len(lines)
    to_angle, n_unlabeled = 1 / (4 * mean * (1 - mean)), evidence.unlabeled().sum()
    of_curve = to_angle * gradient @ checks.curve.covariance @ gradient * reuse(n_checked)
    variance = (
        max(of_curve, LEAST_VARIANCE / (4 * n_checked))
        + (EXTRAPOLATION * (angle(mean) - angle(checks.hits @ checks.weights / n_checked))) ** 2
        + drawn_by_class(evidence.seeds.class_counts) * UNKNOWN_SIZES * mean * (1 - mean) / 4
        + to_angle * chances.var() * max(1 / len(lines) - 1 / n_unlabeled, 0)  # only some rows are scored
        + to_angle * np.mean(chances * (1 - chances)) / n_unlabeled  # and each is right or wrong by chance
    )
    return float(mean), float(variance)


def with_audit(held_out: Interval, hits: Array, n_taught: int) -> tuple[Interval, str | None]:
    """Return the estimate and its kind, given the `hits` among the audited rows.

    A small audit only adds to the held-out labels, unless it contradicts them.
    """
    audit = binomial_interval(hits.sum() / max(len(hits), 1), len(hits))
    agree = audit.low <= held_out.high and held_out.low <= audit.high
    if len(hits) >= MIN_CHECKED and (len(hits) >= min(FULL_AUDIT, AUDIT_SHARE * n_taught) or not agree):
        return audit, "audit"
    if np.isnan(held_out.estimate):
        return UNKNOWN, None
    if not len(hits):
        return held_out, "held out"
    # Each counts by its precision. Independent errors then shrink the held-out interval by `kept`.
    kept = 1 / (1 + ((held_out.high - held_out.low) / (audit.high - audit.low)) ** 2)
    estimate = kept * held_out.estimate + (1 - kept) * audit.estimate
    low, high = np.clip(estimate + kept**0.5 * np.subtract(held_out[1:], held_out.estimate), 0, 1)
    return Interval(estimate, float(low), float(high)), "held out"


def find_cutoff(confidence: Array, accuracy: Interval, target: float) -> Cutoff:
    """Take the most confident rows for as long as they meet `target` at the interval's low end."""
    if np.isnan(accuracy.estimate):
        return Cutoff(None, np.nan, 0.0)
    if accuracy.low >= target:
        return Cutoff(True, 0.0, 1.0)
    levels, counts = (part[::-1] for part in np.unique(confidence, return_counts=True))
    taken = np.cumsum(counts)
    meets = np.cumsum(counts * with_mean(levels, counts, accuracy.low)) >= target * taken
    reached, last = False if accuracy.high < target else None, np.count_nonzero(meets) - 1
    if last < 0:
        return Cutoff(reached, np.nan, 0.0)
    return Cutoff(reached, float(levels[last]), float(taken[last] / taken[-1]))


def with_mean(chances: Array, weights: Array, mean: float) -> Array:
    """Shift the log odds of all `chances` alike, so that they have this weighted mean."""
    log_odds, shifts = logit(chances.astype(np.float64).clip(1e-4, 1 - 1e-4)), np.linspace(-12, 12, 193)
    counts, edges = np.histogram(log_odds, 256, (-10, 10), weights=weights)
    means = expit(shifts[:, None] + (edges[1:] + edges[:-1]) / 2) @ counts / counts.sum()
    return np.asarray(expit(log_odds + np.interp(mean, means, shifts)))
