"""A job for IDPC-LGC, so that it can label a table with columns of any kind."""

from dataclasses import replace

import numpy as np

from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.job import BaseJob, Settings
from peakspread.labels.labels import Labels
from peakspread.model.classifier import Classifier, Labeling
from peakspread.model_file import SavedModel
from peakspread.paper.idpc_lgc import IDPCLGC
from peakspread.sources.source import Source
from peakspread.structure.landmark_index import LandmarkIndex

MAX_CELLS = 50_000_000


class PaperJob(BaseJob):
    """The paper's method takes every row into its pool, runs on the CPU and scales only on request."""

    MAY_NARROW_POOL = False

    def __init__(self, table: Source, settings: Settings, labels: Labels, n_rows: int) -> None:
        machine = settings.machine
        if n_rows * len(table.columns) > MAX_CELLS:
            raise InputError(
                f"The paper's method holds every row in memory, and its limit is {MAX_CELLS:,} cells."
            )
        if machine.device != "cpu":
            raise InputError("The paper's method runs only on the CPU.", "device cpu")
        super().__init__(table, settings, labels, np.arange(n_rows), n_rows)
        with machine.running():
            self._set_labels(self._with_listed_classes(labels))
            self._fit()

    def _fit(self) -> None:
        places = self.places(self.example_rows)
        in_pool = places >= 0  # all but empty rows
        y = np.full(len(self.pool), np.nan)
        y[places[in_pool]] = self.example_targets.classes[in_pool]

        machine = self.settings.machine
        self._metric = _metric_for(self.features, self.settings.metric)
        model = IDPCLGC(
            metric=self._metric, scale=self.scaled, n_jobs=machine.n_jobs, verbose=machine.progress
        )
        model.fit(self.features.dense(), y)

        # The model's classes are our codes, and a class without an example is not among them.
        known = model._predictor.classes.astype(np.int64)
        n_classes = len(self.labels.classes)
        self._classifier = replace(model._predictor.classifier, known=known, n_classes=n_classes)
        self._pool_predictions = self._classifier.label(model._rows)

    @property
    def classifier(self) -> Classifier:
        return self._classifier

    @property
    def pool_predictions(self) -> Labeling:
        return self._pool_predictions

    @property
    def index(self) -> LandmarkIndex:
        return self._classifier.index

    @property
    def scaled(self) -> bool:
        return self.settings.scale is True

    def saved_model(self) -> SavedModel:
        parameters = {"metric": self._metric, "scale": self.scaled}
        return SavedModel(self.predictor, "IDPCLGC", parameters, scaled=self.scaled)


def _metric_for(features: Features, asked: str) -> str:
    if asked != "auto":
        return asked
    has_only_embeddings = len(features.embeddings) == features.n_columns
    return "cosine" if has_only_embeddings else "euclidean"
