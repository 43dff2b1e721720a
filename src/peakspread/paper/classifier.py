"""Let an exact method label new rows."""

import numpy as np

from peakspread.model.classifier import Classifier
from peakspread.model.ensemble import Ensemble
from peakspread.numerics.arrays import Array
from peakspread.paper.posterior import Posterior
from peakspread.structure.landmark_index import LandmarkIndex
from peakspread.structure.space import PlainSpace


def nearest_point_classifier(space: PlainSpace, points: Array, posterior: Posterior) -> Classifier:
    """A row takes the result of the nearest of the distinct `points`, found by an exact search."""
    # These methods know no local scale, so only a row far from the whole table is doubted.
    sample = points[:: 1 + len(points) // 10_000]
    reach = np.full(len(points), sample.var(axis=0).sum())
    n_classes = posterior.probabilities.shape[1]
    return Classifier(
        LandmarkIndex(space, points, reach, 1),
        Ensemble(posterior.probabilities),
        posterior.isolated,
        np.arange(n_classes),
        n_classes,
    )
