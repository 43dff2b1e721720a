"""Turn the ensemble's probabilities into ones that can be believed."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peakspread.stages.arrays import Array
from peakspread.stages.assessment.evidence import Evidence
from peakspread.stages.assessment.novelty import cell_support
from peakspread.stages.assessment.reliability import Curve, design, fit_curve, with_confidence


class Calibration(NamedTuple):
    """Sets each row's confidence, and changes no row's class."""

    curve: Array  # the coefficients of `reliability.design`
    support: Array  # (n_landmarks,) from 0 to 1: how far the labels vouch for each landmark

    def apply(self, probabilities: Array, landmarks: Array) -> Array:
        """Calibrate (n, n_known) `probabilities` of rows with these nearest `landmarks`, as float32."""
        support = self.support[landmarks]
        chances = expit(np.einsum("ij,j->i", design(probabilities), self.curve.astype(np.float32)))
        return with_confidence(probabilities, support * chances + (1 - support) / probabilities.shape[1])


class Checks(NamedTuple):
    """The held-out labels, and what they show."""

    hits: Array
    curve: Curve


def calibrate(evidence: Evidence) -> Calibration:
    support = cell_support(evidence.structure, evidence.seeds).astype(np.float32)
    return Calibration(check_labels(evidence).curve.coefficients, support[evidence.structure.cells.of_row])


def check_labels(evidence: Evidence) -> Checks:
    checked = evidence.checked()
    held_out = evidence.held_out[checked]
    hits = held_out.argmax(axis=1) == evidence.seeds.codes[checked]
    return Checks(hits, fit_curve(design(held_out), hits))
