"""What all labelers share: they predict, score and save through one `Predictor`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from peakspread.errors import InputError
from peakspread.estimators import results
from peakspread.estimators.inputs import read_new_rows
from peakspread.job.job import NO_LABELS
from peakspread.labels.labels import Labels
from peakspread.labels.vectors import read_labels
from peakspread.machine import Machine
from peakspread.model_file import SavedModel, write_model
from peakspread.numerics.arrays import Array
from peakspread.predictor import Prediction, Predictor
from peakspread.sources.source import Source


class Labeler(ClassifierMixin, BaseEstimator):
    """Base of the labelers. A subclass has `n_jobs` and `verbose`, and a `fit` that sets `_predictor`."""

    n_jobs: int | None
    verbose: bool
    unlabeled: Any = -1  # a parameter only where a subclass makes it one
    _predictor: Predictor

    @property
    def _machine(self) -> Machine:
        return Machine(getattr(self, "device", "cpu"), self.n_jobs, self.verbose)

    @contextmanager
    def _fitting(self, afresh: bool = False) -> Iterator[None]:
        """Undo a fit that fails or is interrupted. `afresh` first forgets the last one."""
        before = vars(self).copy()
        if afresh:
            self.__dict__ = {
                name: value for name, value in before.items() if not (name.endswith("_") or name == "_loaded")
            }
        try:
            with self._machine.running():
                yield
        except BaseException:
            self.__dict__ = before
            raise

    def _read_labels(self, y: Any, n_rows: int, classes: Array | None = None) -> Labels:
        labels = read_labels(y, n_rows, self.unlabeled, classes)
        if not len(labels.rows):
            raise InputError(NO_LABELS)
        return labels

    def _new_rows(self, X: Any) -> tuple[Source, Predictor]:
        """`X` as a source, and the predictor that finds its columns."""
        check_is_fitted(self)
        predictor = self._predictor
        with self._machine.running():
            source = read_new_rows(self, X, predictor.encoder)
        if source.columns:
            encoder = predictor.encoder.among(source.columns)._replace(folder=source.folder)
            predictor = Predictor(encoder, predictor.classifier, predictor.classes)
        return source, predictor

    def predict_with_confidence(self, X: Any) -> Prediction:
        """Return the `labels`, `confidence` and `isolated` flags of new rows, in one pass."""
        return results.prediction(*self._new_rows(X), self._machine)

    def predict(self, X: Any) -> Array:
        return self.predict_with_confidence(X).labels

    def predict_proba(self, X: Any) -> Any:
        """Return the rows' probabilities of each of `classes_`."""
        return results.probabilities(*self._new_rows(X), self._machine)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labeled rows of `X`."""
        source, predictor = self._new_rows(X)
        labels = self._read_labels(y, source.count_rows(), predictor.classes)
        predicted = np.asarray(results.prediction(source, predictor, self._machine).labels[labels.rows])
        weights = None if sample_weight is None else np.asarray(sample_weight)[labels.rows]
        return float(np.average(labels.names() == predicted, weights=weights))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_predictor")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class SavableLabeler(Labeler):
    _loaded: SavedModel  # only in a model from a file

    def _to_save(self) -> SavedModel:
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str], metadata: dict[str, Any] | None = None) -> None:
        """Write what prediction needs, with no pickle. The file holds a sample of the feature rows.

        `metadata` must be fit for JSON; the loaded model has it as `metadata_`.
        """
        check_is_fitted(self)
        metadata = getattr(self, "metadata_", {}) if metadata is None else metadata
        model = self._loaded if hasattr(self, "_loaded") else self._to_save()
        write_model(path, model._replace(metadata=metadata))
