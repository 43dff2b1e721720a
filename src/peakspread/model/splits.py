"""Divide labeled rows so that every part has the classes in the same proportions. The results never vary."""

import numpy as np

from peakspread.numerics.arrays import Array

NO_FOLD = -1


def ranks_within_class(classes: Array) -> Array:
    """Number the rows of each class from 0, in a random order."""
    order = np.lexsort((np.random.default_rng(0).random(len(classes)), classes))
    first_of_class = np.searchsorted(classes[order], classes[order])
    ranks = np.empty(len(classes), np.int64)
    ranks[order] = np.arange(len(classes)) - first_of_class
    return ranks


def stratified_folds(classes: Array, n_folds: int) -> Array:
    """Return each row's fold for cross-validation.

    A class's only row gets `NO_FOLD`, so every fit sees it.
    """
    counts = np.bincount(classes)
    rows_of_earlier_classes = np.cumsum(counts) - counts
    folds = (ranks_within_class(classes) + rows_of_earlier_classes[classes]) % n_folds
    return np.where(counts[classes] > 1, folds, NO_FOLD)


def stratified_sample(classes: Array, size: int) -> Array:
    """Return the positions of at most `size` rows. Any first few of them are a stratified sample too."""
    share_of_class = ranks_within_class(classes) / np.bincount(classes)[classes]
    return np.argsort(share_of_class, stable=True)[:size]
