"""The base of the exact methods: they take every row of a matrix, and have no use for a job."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from peakspread.columns.matrix import MatrixEncoder
from peakspread.estimators.labeler import Labeler
from peakspread.estimators.matrices import read_matrix
from peakspread.features import Features
from peakspread.labels.labels import Labels
from peakspread.numerics.arrays import Array, Matrix
from peakspread.paper.classifier import nearest_point_classifier
from peakspread.paper.posterior import Posterior
from peakspread.predictor import Predictor
from peakspread.structure.landmark_index import Anchors
from peakspread.structure.placed_rows import PlacedRows
from peakspread.structure.space import PlainSpace


class Solution(NamedTuple):
    """What an exact method works out. Each row then takes the result of its nearest point."""

    space: PlainSpace
    points: Array  # distinct, in `space`
    point_of_row: Array
    posterior: Posterior


class ExactLabeler(Labeler):
    def _solve(self, X: Matrix, labels: Labels) -> Solution:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Label every row of `X`. In `y`, -1, NaN, None and "" mark the unlabeled rows."""
        with self._fitting(afresh=True):
            X = read_matrix(self, X, reset=True)
            labels = self._read_labels(y, X.shape[0])
            self._labels = labels
            space, points, point_of_row, posterior = self._solve(X, labels)
            classifier = nearest_point_classifier(space, points, posterior)
            encoder = MatrixEncoder(X.shape[1], header=tuple(getattr(self, "feature_names_in_", ())))
            self._predictor = Predictor(encoder, classifier, labels.classes)
            self.classes_ = np.sort(labels.classes)
            own_point = point_of_row.astype(np.int32)[:, None]
            anchors = Anchors(own_point, trust=np.ones(X.shape[0], np.float32))
            no_columns = Features.of(np.empty((X.shape[0], 0)))  # the anchors say all that is needed
            self._rows = PlacedRows(no_columns, classifier.index, None, _anchors=anchors)
            labeling = labels.overrule(classifier.label(self._rows))
            self.transduction_, self.confidence_, self.isolated_ = self._predictor.named(labeling)
        return self

    @cached_property
    def label_distributions_(self) -> Array:
        """Each fitted row's probability of each of `classes_`, built when first read."""
        check_is_fitted(self)
        with self._machine.running():
            table = self._predictor.classifier.probabilities(self._rows)
        return self._labels.overrule_probabilities(table)[:, np.argsort(self._labels.classes)]
