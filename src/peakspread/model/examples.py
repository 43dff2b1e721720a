"""What the learner is given besides the structure."""

from typing import NamedTuple

import numpy as np

from peakspread.features import Features
from peakspread.model.targets import Targets
from peakspread.numerics.arrays import Array


class Examples(NamedTuple):
    """The labeled rows, and what else is known of the classes. A class may have no example."""

    features: Features
    targets: Targets
    places: Array  # (n_examples,) each one's position in the pool, or −1 outside it
    audited: Array  # (n_examples,) bool: drawn at random to measure the result, and so never learned from
    class_prior: Array | None = None  # (n_classes,) known shares of the table
    class_vectors: Array | None = None  # (n_classes, length) embedded names; a row of NaN where there is none
    recent: Array | None = None  # (n_examples,) bool: given in the last round

    @property
    def n_classes(self) -> int:
        return self.targets.n_classes

    def named_classes(self) -> Array:
        """The classes that have a vector, in ascending order."""
        if self.class_vectors is None:
            return np.empty(0, np.int64)
        return np.flatnonzero(~np.isnan(self.class_vectors[:, 0]))

    def take(self, which: Array) -> "Examples":
        """The examples at these positions."""
        return self._replace(
            features=self.features[which],
            targets=self.targets[which],
            places=self.places[which],
            audited=self.audited[which],
            recent=None if self.recent is None else self.recent[which],
        )
