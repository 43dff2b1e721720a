"""90% intervals for shares."""

from typing import NamedTuple

import numpy as np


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
    pull = 1.645**2 / n
    middle, half = share + pull / 2, np.sqrt(pull * (max(share * (1 - share), 0) + pull / 4))
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + pull), 0, 1)
    return Interval(float(share), float(min(low, share)), float(max(high, share)))


def interval_with_variance(share: float, variance: float) -> Interval:
    """The interval of as many trials as would have this variance. It is lopsided near 0 and 1."""
    return binomial_interval(share, max(share * (1 - share), 1e-12) / max(variance, 1e-18))
