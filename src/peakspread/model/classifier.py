"""What a fit leaves for labeling any row."""

from dataclasses import dataclass

import numpy as np

from peakspread.features import Features
from peakspread.model.assignment import Labeling, Posterior, label_rows, row_probabilities
from peakspread.numerics.arrays import Array
from peakspread.structure.landmark_index import Found, LandmarkIndex


@dataclass(frozen=True, eq=False)
class Classifier:
    """Gives a row the class probabilities of its nearest landmarks. It never changes."""

    index: LandmarkIndex
    posterior: Posterior  # of the landmarks, with a column for each of `known`
    known: Array  # the ascending codes of the classes that can be given; the others have probability 0
    n_classes: int

    def label(self, features: Features, device: str = "cpu", found: Found | None = None) -> Labeling:
        """`found` spares the search for rows that have had one."""
        anchors = self.index.anchor(features, device) if found is None else found.anchors
        return label_rows(self.posterior, anchors, self.known)

    def probabilities(self, features: Features, device: str = "cpu") -> Array:
        """Return an array of shape (n, n_classes) whose lines sum to 1."""
        of_known = row_probabilities(self.posterior, self.index.anchor(features, device))
        if len(self.known) == self.n_classes:
            return of_known
        table = np.zeros((len(features), self.n_classes))
        table[:, self.known] = of_known
        return table

    def nearest(self, features: Features, among: Features, k: int) -> Array:
        """Each row's nearest rows in the model's own metric: (n, min(k, len(among))) positions in `among`."""
        return self.index.nearest(features, among, min(k, len(among)))
