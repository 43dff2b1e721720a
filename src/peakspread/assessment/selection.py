"""Undo the effect of drawing labels by their class, such as ten of each whatever its size."""

import numpy as np

from peakspread.numerics.arrays import Array

EM_STEPS = 20


def drawn_by_class(label_counts: Array) -> bool:
    """Tell whether most classes have about the largest count. One with fewer may have run out of rows."""
    most = label_counts.max()
    miscounted = int(most >= 8) + most // 100  # people who aim at a round number miss it by a label or so
    return bool(np.mean(label_counts >= most - miscounted) > 0.5)


def label_weights(probabilities: Array, label_counts: Array, classes: Array) -> Array:
    """Weigh labels of these `classes` by their class's share of the table over its share of the labels.

    The shares come by EM (Saerens et al. 2002) from the calibrated `probabilities` of unlabeled rows. The
    weights sum to the number of random labels that they are worth (Kish 1965).
    """
    label_shares = (label_counts + 1e-3) / label_counts.sum()
    ratios = np.ones(len(label_counts), np.float32)
    for _ in range(EM_STEPS):
        row_sums = probabilities @ ratios
        table_shares = ratios * ((1 / row_sums) @ probabilities) / len(probabilities)
        ratios = np.maximum(table_shares / label_shares, 1e-3).astype(np.float32)
    weights = ratios[classes].astype(np.float64)
    return np.asarray(weights * weights.sum() / np.square(weights).sum())
