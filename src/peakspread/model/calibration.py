"""Turn the ensemble's probabilities into ones that can be believed.

A reliability curve maps how sure the ensemble is of a row to the chance that it is right. The held-out labels
move the curve from a prior, whose constants `python -m benchmarks.tuning` fits and writes to `constants.py`.
"""

from typing import NamedTuple

import numpy as np

from peakspread.assessment.reliability import CurvePrior, chances_of, with_confidence
from peakspread.model import constants
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import fade


class Coefficients(NamedTuple):
    """`curve_prior` shows what each does."""

    slope: float = 0
    slope_growth: float = 0
    singleton_slope: float = 0
    singleton_low_dimension: float = 0
    intercept_precision: float = 0
    slope_precision: float = 0


class Calibration(NamedTuple):
    """Sets each row's confidence, and changes no row's class."""

    curve: Array  # the reliability curve's intercept and slope
    support: Array  # (n_landmarks,) from 0 to 1: how far the labels vouch for each landmark

    def by_curve(self, probabilities: Array) -> Array:
        """Calibrate the (n_rows, n_classes) `probabilities` of rows that the labels vouch for, as float32."""
        return with_confidence(probabilities, chances_of(probabilities, self.curve))

    def at_landmarks(self, probabilities: Array, landmarks: Array) -> Array:
        """Calibrate the `probabilities` of rows that have these nearest `landmarks`."""
        return fade(self.by_curve(probabilities), self.support[landmarks])


def curve_prior(
    n_classes: int, labels_a_class: float, is_low_dimensional: bool, fitted: Coefficients | None = None
) -> CurvePrior:
    """What is expected of the curve before any label is held out.

    With one label a class the ensemble is far less often right than it is sure, except in few dimensions,
    where gaps between classes are plain to see. That effect fades quickly with more labels.
    """
    fitted = fitted or Coefficients(**constants.RELIABILITY)
    usual = np.array([0, fitted.slope + fitted.slope_growth * np.log(max(n_classes / 2, 1))])
    singleton_intercept = fitted.singleton_low_dimension * is_low_dimensional
    with_singletons = np.array([singleton_intercept, fitted.singleton_slope])
    mean = usual + (with_singletons - usual) / max(labels_a_class, 1) ** 2
    return CurvePrior(mean, np.diag([fitted.intercept_precision, fitted.slope_precision]))
