"""Bound the labels that a model is fitted on. All of them stay in the results."""

import numpy as np

from peakspread.labels.labels import Labels
from peakspread.numerics.arrays import Array

FITTED_LABELS = 100_000
FITTED_A_CLASS = 100  # at the least, so that thinning spares a rare class


def labels_to_fit(labels: Labels) -> Array:
    """The positions of a random share of the labels. A typo is never among them."""
    codes = labels.codes
    shares = np.maximum(FITTED_LABELS / max(len(codes), 1), FITTED_A_CLASS / np.bincount(codes).clip(1))
    drawn = np.random.default_rng(0).random(len(codes), np.float32) < shares[codes]
    return np.flatnonzero(drawn & ~np.isin(codes, labels.typos))
