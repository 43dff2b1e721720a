"""Undo the effect of labeling about as many rows of each class, whatever its size."""

import numpy as np

from peakspread.stages.arrays import Array

EM_STEPS = 8


def drawn_by_class(class_counts: Array) -> bool:
    """Tell whether the counts are too even for chance. A class with fewer labels may have run out of rows."""
    most = class_counts.max()
    return bool(np.mean(class_counts >= 0.95 * most - (most >= 10)) > 0.5)


def class_weights(probabilities: Array, class_counts: Array) -> Array:
    """Each class's share of the table over its share of the labels, by EM (Saerens et al. 2002).

    `probabilities` are those of unlabeled rows, calibrated on the labels.
    """
    among_labels, weights = class_counts / class_counts.sum(), np.ones(len(class_counts))
    for _ in range(EM_STEPS):
        weights = (
            weights * ((1 / (probabilities @ weights)) @ probabilities) / len(probabilities) / among_labels
        )
        weights = np.maximum(weights, 1e-3)
    return weights
