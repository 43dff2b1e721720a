"""Undo the effect of choosing labels by their class, such as ten of each whatever its size."""

import numpy as np

from peakspread.numerics.arrays import Array

EM_STEPS = 20


def drawn_by_class(class_counts: Array) -> bool:
    """Tell whether most classes have about the same count. One with fewer may have run out of rows."""
    most = class_counts.max()
    return bool(np.mean(class_counts >= most - (most >= 8) - most // 100) > 0.5)


def label_weights(probabilities: Array, class_counts: Array, codes: Array) -> Array:
    """Weigh labels by their class's share of the table over its share of the labels.

    The shares come by EM (Saerens et al. 2002) from `probabilities` of unlabeled rows, calibrated on the
    labels. The weights sum to the number of random labels that they are worth (Kish 1965).
    """
    among_labels, ratios = (class_counts + 1e-3) / class_counts.sum(), np.ones(len(class_counts), np.float32)
    for _ in range(EM_STEPS):
        shares = ratios * ((1 / (probabilities @ ratios)) @ probabilities) / len(probabilities)
        ratios = np.maximum(shares / among_labels, 1e-3).astype(np.float32)
    weights = ratios[codes].astype(np.float64)
    return np.asarray(weights * weights.sum() / np.square(weights).sum())
