"""What all labelers share: label handling, fitted attributes, prediction and scoring."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from peakspread.estimators.features import read_features
from peakspread.estimators.labels import Labels, read_labels
from peakspread.estimators.running import running
from peakspread.paper.classifier import nearest_point_classifier
from peakspread.stages.arrays import Array, Matrix
from peakspread.stages.assignment import Anchors, Posterior, label_rows
from peakspread.stages.classifier import Classifier
from peakspread.stages.features import Features
from peakspread.stages.space import PlainSpace


class Prediction(NamedTuple):
    labels: Array
    confidence: Array
    isolated: Array


class Solution(NamedTuple):
    """What an exact method works out. Each row then takes the result of its nearest reference row."""

    space: PlainSpace
    references: Array  # distinct points in `space`
    reference_of_row: Array
    posterior: Posterior


class Labeler(ClassifierMixin, BaseEstimator):
    """Base of the labelers. A subclass has `n_jobs` and `verbose`, and its own `_solve` or `fit`."""

    n_jobs: int | None
    verbose: bool

    def _solve(self, X: Matrix, labels: Labels) -> Solution:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Label every row of `X`. In `y`, -1, NaN, None and "" mark the unlabeled rows."""
        with self._fitting():
            X = self._read(X, reset=True)
            labels = read_labels(y, X.shape[0])
            space, points, reference_of_row, posterior = self._solve(X, labels)
            self._anchors = Anchors(
                reference_of_row.astype(np.int32)[:, None], np.ones(X.shape[0], np.float32)
            )
            self._store(labels, nearest_point_classifier(space, points, posterior))
        return self

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Undo a fit that fails or is interrupted. The kernels would run on parts of two models."""
        before = vars(self).copy()
        try:
            with running(self.n_jobs, self.verbose):
                yield
        except BaseException:
            self.__dict__ = before
            raise

    def _read(self, X: Any, *, reset: bool) -> Matrix:
        return read_features(self, X, reset=reset)

    def _anchor(self, X: Any) -> Anchors:
        X = self._read(X, reset=False)
        return self._classifier.index.anchor(Features(X), getattr(self, "device", "cpu"))

    def _store(self, labels: Labels, classifier: Classifier) -> None:
        """Give the fitted rows their results. Given labels stay."""
        self._labels, self._classifier = labels, classifier
        rows, codes, names = labels
        self.classes_ = np.sort(names)
        self.transduction_, self.confidence_, self.isolated_ = label_rows(
            classifier.posterior, self._anchors, names
        )
        self.transduction_[rows], self.confidence_[rows], self.isolated_[rows] = names[codes], 1, False
        self.__dict__.pop("label_distributions_", None)

    @cached_property
    def label_distributions_(self) -> Array:
        """Each fitted row's probability of each of `classes_`, built when first asked for."""
        self._check_has_rows()
        rows, codes, names = self._labels
        with running(self.n_jobs):
            table = self._classifier.probabilities_anchored(self._anchors)[:, np.argsort(names)]
        table[rows] = names[codes][:, None] == self.classes_
        return table

    def _check_has_rows(self) -> None:
        check_is_fitted(self)
        if not hasattr(self, "_anchors"):
            raise AttributeError("A loaded model only predicts: its file does not hold the fitted rows.")

    def predict_with_confidence(self, X: Any) -> Prediction:
        """Return the `labels`, `confidence` and `isolated` flags of new rows, in one pass."""
        check_is_fitted(self)
        with running(self.n_jobs, self.verbose):
            return Prediction(*label_rows(self._classifier.posterior, self._anchor(X), self._labels.names))

    def predict(self, X: Any) -> Array:
        return self.predict_with_confidence(X).labels

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        with running(self.n_jobs, self.verbose):
            return self._classifier.probabilities_anchored(self._anchor(X))[:, np.argsort(self._labels.names)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labeled rows of `X`."""
        predicted = self.predict(X)
        rows, codes, names = read_labels(y, len(predicted))
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(names[codes] == predicted[rows], weights=weights))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_classifier")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
