"""90% intervals for shares."""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array

Z = 1.645  # standard deviations
REUSE = 4.0  # set by hand; `benchmarks.estimates` checks that the intervals hold


class Interval(NamedTuple):
    """An estimate and its 90% interval. All are NaN where the labels cannot support one."""

    estimate: float
    low: float
    high: float


UNKNOWN = Interval(np.nan, np.nan, np.nan)


def binomial_interval(share: float, n: float) -> Interval:
    """Wilson's (1927) interval for a share seen in `n` independent trials, which need not be whole."""
    if not n > 0:
        return UNKNOWN
    pull = Z**2 / n
    middle = share + pull / 2
    half = np.sqrt(pull * (max(share * (1 - share), 0) + pull / 4))
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + pull), 0, 1)
    return Interval(float(share), float(min(low, share)), float(max(high, share)))


def reuse(n: float) -> float:
    """How many times more `n` held-out results vary than independent trials do.

    Their models share labels, and none is quite the final one (Bates, Hastie and Tibshirani 2024).
    """
    return float(1 + REUSE / np.sqrt(n))


def angle(share: Array | float) -> Array:
    """The scale on which a share seen in n trials has variance 1 / 4n, however near it is to 0 or 1."""
    return np.asarray(np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def around(share: Array | float, variance: Array | float) -> Array:
    """The low and the high end of the interval around a share whose `angle` has this variance."""
    ends = angle(share) + np.multiply.outer([-Z, Z], np.sqrt(variance))
    return np.asarray(np.sin(ends.clip(0, np.pi / 2)) ** 2)
