"""The labeled rows, as they are given and as the ensemble's members take them."""

from typing import NamedTuple

import numpy as np

from peakspread.features import Features
from peakspread.numerics.arrays import Array
from peakspread.structure.clusters import class_counts


class Examples(NamedTuple):
    """The labeled rows, and what else is known of the classes."""

    features: Features
    codes: Array  # from 0 to n_classes − 1. A class may have no example
    places: Array  # each one's position in the pool, or −1
    audited: Array  # bool: drawn at random to measure the result, and so never learned from
    n_classes: int
    class_prior: Array | None = None  # (n_classes,) known shares of the table
    class_vectors: Array | None = None  # (n_classes, d) embedded names; a line of NaN where there is none
    recent: Array | None = None  # bool: given in the last round


class Seeds(NamedTuple):
    """The given labels, each attached to its nearest landmark and that row's cell."""

    landmarks: Array
    cells: Array
    codes: Array
    class_counts: Array

    def tally(self, places: Array, n_places: int) -> Array:
        """Count the labels of each class at each place, given each label's place."""
        return class_counts(places, self.codes, n_places)

    def checkable(self) -> Array:
        """The labels that can be held out: those whose class has another one."""
        return np.flatnonzero(self.class_counts[self.codes] > 1)

    def one_hot(self, which: Array) -> Array:
        return np.asarray(self.codes[which, None] == np.arange(len(self.class_counts)))
