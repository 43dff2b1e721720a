"""Turn the ensemble's probabilities into ones that can be believed."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peakspread.assessment.evidence import Evidence
from peakspread.assessment.novelty import cell_support
from peakspread.assessment.reliability import Curve, design, fit_curve, usual_curve, with_confidence
from peakspread.assessment.selection import drawn_by_class, label_weights
from peakspread.model.named_classes import named_codes
from peakspread.numerics.arrays import Array
from peakspread.structure.neighbors import FEW_COLUMNS

# With one label a class the ensemble is far less often right than it is sure, except in few dimensions,
# where gaps are plain to see. These take the place of `usual_curve`.
LONE, LONE_IN_FEW_COLUMNS = np.array([-0.7, 0.55]), np.array([1.1, 0.55])
# Held-out results come from models that lack up to a fifth of the labels. The final one is a little better.
FINAL_GAIN = 1.05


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
    """The held-out labels, and what they show if they were chosen in one way."""

    hits: Array
    weights: Array  # they sum to the number of random labels that these are worth
    curve: Curve


def calibrate(evidence: Evidence, checks: Checks) -> Calibration:
    support = cell_support(evidence.structure, evidence.seeds).astype(np.float32)
    return Calibration(checks.curve.coefficients, support[evidence.structure.cells.of_row])


def check_labels(evidence: Evidence) -> list[Checks]:
    """Take the labels as chosen without regard to their class, and as chosen by it; the likelier first."""
    checked, counts = evidence.checked(), evidence.seeds.class_counts
    held_out, codes = evidence.held_out[checked], evidence.seeds.codes[checked]
    lines, hits = design(held_out), held_out.argmax(axis=1) == codes

    def weighted(weights: Array) -> Checks:
        coefficients, covariance = fit_curve(lines, hits, _prior(evidence), weights)
        return Checks(hits, weights, Curve(FINAL_GAIN * coefficients, covariance))

    plain, sample = weighted(np.ones(len(hits))), evidence.unlabeled_sample()[0]
    if not len(hits):
        return [plain]
    sample = with_confidence(sample, expit(design(sample) @ plain.curve.coefficients))
    by_class = weighted(label_weights(sample, counts, codes))
    return [by_class, plain] if drawn_by_class(counts) else [plain, by_class]


def _prior(evidence: Evidence) -> Array:
    counts = evidence.seeds.class_counts
    usual = usual_curve(len(counts))
    if len(named_codes(evidence.examples)):  # a class's name is worth several labels
        return usual
    lone = LONE_IN_FEW_COLUMNS if 0 < evidence.structure.cell_means.shape[1] <= FEW_COLUMNS else LONE
    return np.asarray(usual + (lone - usual) * (len(counts) / counts.sum()) ** 2)
