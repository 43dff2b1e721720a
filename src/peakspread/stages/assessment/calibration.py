"""Turn the ensemble's probabilities into ones that can be believed."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peakspread.stages.arrays import Array
from peakspread.stages.assessment.evidence import Evidence
from peakspread.stages.assessment.novelty import cell_support
from peakspread.stages.assessment.reliability import Curve, design, fit_curve, with_confidence
from peakspread.stages.assessment.selection import class_weights, drawn_by_class
from peakspread.stages.sampling import spread_rows

MAX_CHECKED = 20_000  # these pin the accuracy down to half a point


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

    seeds: Array  # positions among the seeds
    hits: Array
    weights: Array  # they sum to the number of random labels that these are worth
    curve: Curve


def calibrate(evidence: Evidence) -> Calibration:
    support = cell_support(evidence.structure, evidence.seeds).astype(np.float32)
    return Calibration(check_labels(evidence).curve.coefficients, support[evidence.structure.cells.of_row])


def check_labels(evidence: Evidence) -> Checks:
    checked, counts = evidence.checked(), evidence.seeds.class_counts
    checked = checked[spread_rows(len(checked), MAX_CHECKED)]
    held_out, codes, weights = (
        evidence.held_out[checked],
        evidence.seeds.codes[checked],
        np.ones(len(checked)),
    )
    lines, hits = design(held_out), held_out.argmax(axis=1) == codes
    curve = fit_curve(lines, hits, weights)
    if len(checked) and drawn_by_class(counts):
        table = evidence.unlabeled_sample()[0]
        table = with_confidence(table, expit(design(table) @ curve.coefficients))
        weights = class_weights(table, counts)[codes]
        weights *= weights.sum() / np.square(weights).sum()
        curve = fit_curve(lines, hits, weights)
    return Checks(checked, hits, weights, curve)
