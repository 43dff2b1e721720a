"""What every job has, whichever method labels its table."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.job.sample import gather_sample
from peakspread.job.settings import Settings
from peakspread.job.thinning import labels_to_fit
from peakspread.labels.labels import Labels
from peakspread.machine import Machine
from peakspread.model.classifier import Classifier, Labeling
from peakspread.model_file import SavedModel
from peakspread.numerics.arrays import Array
from peakspread.predictor import Predictor, joined
from peakspread.sources.source import Batch, Cells, Source
from peakspread.stages.sampling import pool_rows
from peakspread.structure.landmark_index import LandmarkIndex

NEAREST = 3  # labeled rows in an explanation


class Explanation(NamedTuple):
    """What the model says of some rows, whatever label they were given, and what that rests on."""

    labels: Array
    confidence: Array
    runner_up: Array
    runner_up_confidence: Array
    nearest_rows: Array  # (n_rows, k): the nearest labeled rows, nearest first
    nearest_labels: Array


class BaseJob(ABC):
    """A table, its encoded sample and its labels. A subclass fits a classifier to them.

    The *pool* is the bounded set of rows that the method looks at, and the *examples* are the labeled rows
    that it is fitted on. A *row* is a row number of the table, and a *place* is a position in the pool.
    """

    MAY_NARROW_POOL = True  # to embed fewer texts

    def __init__(
        self, table: Source, settings: Settings, labels: Labels, pool: Array | None, n_rows: int | None
    ) -> None:
        """Read and encode the pool and the labeled rows. A subclass goes on to call `_set_labels`."""
        self.table = table
        self.settings = settings
        self.n_rows = table.count_rows() if n_rows is None else n_rows
        if self.n_rows == 0:
            raise InputError(f"{table.name[:1].upper()}{table.name[1:]} has no rows.")
        if pool is None:
            pool = pool_rows(self.n_rows)
        labels = self._with_listed_classes(labels)
        labeled_rows = labels.rows[labels_to_fit(labels)]
        with settings.machine.running():
            self._sample = gather_sample(
                table, self.n_rows, pool, labeled_rows, settings, self.MAY_NARROW_POOL
            )
        self.encoder = self._sample.encoder
        self.left_out = self._sample.left_out
        self.pool = self._sample.pool.rows
        self.features = self._sample.pool.features

    def _with_listed_classes(self, labels: Labels) -> Labels:
        return labels.within(self.settings.classes) if self.settings.classes else labels

    def _set_labels(self, labels: Labels) -> None:
        """Keep the labels, choose the examples among them, and encode those that the sample lacks."""
        chosen = labels_to_fit(labels)
        self.labels = labels
        self.example_rows = labels.rows[chosen]
        self.example_targets = labels.targets(chosen)
        self._sample = self._sample.holding(self.example_rows, self.table, self.settings)
        self.example_features = self._sample.features_of(self.example_rows)

    @property
    @abstractmethod
    def classifier(self) -> Classifier:
        """What the method learned. Raises `InputError` if there was nothing to learn from."""

    @property
    @abstractmethod
    def pool_predictions(self) -> Labeling:
        """The classifier's result for the pool, without the given labels. It must not be changed."""

    @property
    @abstractmethod
    def index(self) -> LandmarkIndex:
        """Places rows in the space in which the method compares them."""

    @property
    @abstractmethod
    def scaled(self) -> bool:
        """Whether the columns were brought to one scale."""

    @abstractmethod
    def saved_model(self) -> SavedModel:
        """What a model file keeps. It holds nothing of the columns that were left out."""

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.encoder, self.classifier, self.labels.classes)

    @property
    def ignored(self) -> list[str]:
        """The columns that the user asked to leave out. Nothing made to be shared may show them."""
        overrides = self.settings.overrides.among(self.table.columns)
        return list(self.left_out if overrides.features else overrides.ignore)

    def places(self, rows: Array) -> Array:
        """Each row's position in the pool, or -1."""
        return self._sample.pool.places(rows)

    def cells(self, rows: Array) -> Cells:
        """The raw rows, in the order asked. The table is read only for rows outside the pool."""
        places = self.places(rows)
        if (places >= 0).all():
            return self._sample.cells[places]
        return self.table.pick(rows)

    def features_of(self, rows: Array) -> Features:
        """The encoded rows, in the order asked. The table is read only for rows outside the sample."""
        distinct, order = np.unique(rows, return_inverse=True)
        sample = self._sample.holding(distinct, self.table, self.settings)
        return sample.features_of(distinct)[order]

    def label(self, batch: Batch, machine: Machine | None = None) -> Labeling:
        """What the model says of a batch of the table. A batch within the pool was labeled in fitting."""
        first, last = np.searchsorted(self.pool, [batch.start, batch.stop])
        if last - first < batch.stop - batch.start:
            return self.predictor.label(batch, machine or self.settings.machine)
        return Labeling(*(values[first:last].copy() for values in self.pool_predictions))

    def labeling(self) -> Labeling:
        """Every row's result, with the given labels put back."""
        parts = [self.label(batch) for batch in self.table.batches()]
        return self.labels.overrule(joined(parts))

    def pool_labeling(self) -> Labeling:
        """The pool's results, with the given labels put back."""
        labeling = Labeling(*(values.copy() for values in self.pool_predictions))
        return self.labels.at_places(self.places(self.labels.rows)).overrule(labeling)

    def probabilities(self, rows: Array) -> Array:
        """What the model says of some rows, of shape (n_rows, n_classes) in the order of `labels.classes`."""
        machine = self.settings.machine
        with machine.running():
            return self.classifier.probabilities(
                self.classifier.place(self.features_of(rows), machine.device)
            )

    def explain(self, rows: Array) -> Explanation:
        rows = np.atleast_1d(rows)
        are_numbers = rows.ndim == 1 and rows.dtype.kind in "iu"
        if not (are_numbers and ((rows >= 0) & (rows < self.n_rows)).all()):
            raise InputError(f"rows must be row numbers of the fitted table, from 0 to {self.n_rows - 1:,}.")
        return self.explain_features(self.features_of(rows.astype(np.int64)))

    def explain_features(self, features: Features, k: int = NEAREST) -> Explanation:
        """The two likeliest classes of each encoded row, and up to `k` nearest examples."""
        classes = self.labels.classes
        machine = self.settings.machine
        k = min(k, len(self.example_rows))
        with machine.running():
            probabilities = self.classifier.probabilities(self.classifier.place(features, machine.device))
            if k:
                nearest = self.classifier.nearest(features, self.example_features, k)
            else:
                nearest = np.empty((len(features), 0), int)
        ranking = np.argsort(-probabilities, axis=1, stable=True)
        best = ranking[:, 0]
        second = ranking[:, min(1, len(classes) - 1)]  # a single class is its own runner-up, with 0
        every_row = np.arange(len(features))
        return Explanation(
            labels=classes[best],
            confidence=probabilities[every_row, best],
            runner_up=classes[second],
            runner_up_confidence=probabilities[every_row, second] * (best != second),
            nearest_rows=self.example_rows[nearest],
            nearest_labels=classes[self.example_targets.classes[nearest]],
        )
