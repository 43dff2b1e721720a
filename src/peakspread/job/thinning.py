"""Bound the labels that a model is fitted on. All of them stay in the results."""

import numpy as np

from peakspread.labels.labels import Labels
from peakspread.numerics.arrays import Array

FITTED_LABELS = 100_000
FITTED_A_CLASS = 100  # at the least, so that thinning spares a rare class


def labels_to_fit(labels: Labels) -> Array:
    """The positions in `labels.rows` of a random share of the labels, which for most tables is all."""
    n_labels = len(labels.rows)
    if n_labels <= FITTED_LABELS:
        return np.arange(n_labels)
    class_shares = np.maximum(FITTED_LABELS / n_labels, FITTED_A_CLASS / labels.counts().clip(1))
    chances = np.random.default_rng(0).random(n_labels, np.float32)
    return np.flatnonzero(chances < class_shares[labels.codes])
