"""The evidential nearest-neighbor classifier."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from peakspread.estimators.matrices import read_matrix
from peakspread.machine import Machine
from peakspread.numerics.arrays import Array
from peakspread.paper.baselines.baseline import Baseline
from peakspread.paper.baselines.evidence import edit_labels
from peakspread.paper.lgc import Spread
from peakspread.paper.posterior import Posterior
from peakspread.predictor import Prediction


@dataclass(kw_only=True, eq=False, repr=False)
class EEKNN(Baseline):
    """k nearest neighbors with evidentially edited labels. It learns nothing from unlabeled rows.

    Editing: with φ(d) = 1 / (1 + d²/σ²), labeled row i's support for class c sums φ over itself and
    those of its `n_editors` nearest labeled rows that are of class c. Divided by the largest, this
    is the plausibility π_ic of a mass on nested sets: the j best classes get π_(j) − π_(j+1).

    Classifying: each of a query's `n_neighbors` nearest labeled rows is discounted by its distance,
    p_ic = 1 − 0.95 φ(d_i)(1 − π_ic). Edited labels are not independent, so these are pooled by Frank's
    t-norm with s = 1 − `dependence`, which runs from Dempster's product (near 0) to the minimum (near 1).

    Source: Jiao, Geng and Pan, Electronics 8(5):592, 2019, whose abstract gives this outline.
    Every formula here is our reconstruction, and so is the default `sigma`: the mean distance
    from a labeled row to the next.
    """

    n_neighbors: int = 3
    n_editors: int = 3
    sigma: float | None = None
    dependence: float = 0.5

    def prepare(self, points: Array, n_classes: int) -> Spread:
        return partial(self._edit_and_pool, points)

    def _edit_and_pool(self, points: Array, seeds: Array) -> Posterior:
        labeled = seeds.any(axis=1)
        self._evidence = edit_labels(points[labeled], seeds[labeled], self.n_editors, self.sigma)
        pooled = self._evidence.pool(points, self.n_neighbors, self.dependence)
        return Posterior(pooled, isolated=np.zeros(len(points), bool))

    def _pooled(self, X: Any) -> Array:
        """New rows are classified like fitted ones, not by way of the nearest fitted row."""
        check_is_fitted(self)
        with Machine("cpu", self.n_jobs, self.verbose).running():
            points = self._predictor.classifier.index.space.embed(read_matrix(self, X, reset=False))
            return self._evidence.pool(points, self.n_neighbors, self.dependence)

    def predict_with_confidence(self, X: Any) -> Prediction:
        pooled = self._pooled(X)
        labels = self._labels.classes[pooled.argmax(axis=1)]
        return Prediction(labels, confidence=pooled.max(axis=1), isolated=np.zeros(len(pooled), bool))

    def predict_proba(self, X: Any) -> Array:
        return self._pooled(X)[:, np.argsort(self._labels.classes)]
