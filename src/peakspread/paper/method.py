"""IDPC-LGC as the method of a job, so that it can label a table with columns of any kind."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.job import Job, Method, Settings
from peakspread.labels.labels import Labels
from peakspread.model.assignment import Labeling, label_rows
from peakspread.model.classifier import Classifier
from peakspread.model.learner import Examples
from peakspread.numerics.arrays import Array
from peakspread.paper.idpc_lgc import IDPCLGC
from peakspread.sources.source import Source

MAX_CELLS = 50_000_000


class Structure(NamedTuple):
    """The paper's K depends on the number of classes, so nothing is built before the labels come."""

    pool: Features
    metric: str
    scale: bool


class Fit(NamedTuple):
    classifier: Classifier
    labeling: Labeling
    centers: Array
    scaled: bool
    assessment: None = None


def paper_job(table: Source, settings: Settings, labels: Labels, n_rows: int) -> Job:
    """The paper's method takes no sample, runs on the CPU and scales only on request."""
    if n_rows * len(table.columns) > MAX_CELLS:
        raise InputError(
            f"The paper's method holds every row in memory, and its limit is {MAX_CELLS:,} cells."
        )
    if settings.machine.device != "cpu":
        raise InputError("The paper's method runs only on the CPU.", "device cpu")

    def build_structure(pool: Features, metric: str, scale: bool | str, device: str) -> Structure:
        embedded = len(pool.embeddings) == pool.n_columns
        return Structure(
            pool, metric if metric != "auto" else "cosine" if embedded else "euclidean", scale is True
        )

    def learn(structure: Structure, examples: Examples) -> Fit:
        pool, metric, scale = structure
        inside = examples.places >= 0  # all but empty rows
        y = np.full(len(pool), np.nan)
        y[examples.places[inside]] = examples.codes[inside]
        _, n_jobs, progress = settings.machine
        model = IDPCLGC(metric=metric, scale=scale, n_jobs=n_jobs, verbose=progress).fit(pool.dense(), y)
        known = model._predictor.classes.astype(np.int64)
        classifier = replace(model._predictor.classifier, known=known, n_classes=examples.n_classes)
        return Fit(
            classifier, label_rows(classifier.posterior, model._anchors, known), model.center_indices_, scale
        )

    def embed(structure: Structure, features: Features) -> Any:
        return features.dense()

    return Job(
        table,
        settings._replace(method=Method(build_structure, learn, embed)),
        labels,
        np.arange(n_rows),
        n_rows,
    )
