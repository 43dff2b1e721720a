"""The job: sample, fit, and label in batches."""

from copy import copy
from numbers import Integral
from typing import NamedTuple

import numpy as np

from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.job.classes import class_shares, class_vectors
from peakspread.job.sample import gather_sample
from peakspread.job.settings import Settings
from peakspread.job.thinning import labels_to_fit
from peakspread.labels.doubts import settle_doubts
from peakspread.labels.labels import Labels
from peakspread.machine import Machine
from peakspread.model import learner
from peakspread.model.assignment import Labeling
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import pool_rows
from peakspread.predictor import Predictor, joined
from peakspread.progress import tell
from peakspread.sources.source import Batch, Cells, Source

NO_LABELS = "No row is labeled. Label a few rows of each class; `suggest` tells which."
NEAREST = 3  # labeled rows in an explanation


class Suspects(NamedTuple):
    """Given labels that are probably wrong, worst first."""

    rows: Array
    given: Array
    likely: Array
    doubt: Array  # from 0 to 1


class Explanation(NamedTuple):
    """What the model says of some rows, whatever label they were given, and what that rests on."""

    labels: Array
    confidence: Array
    runner_up: Array
    runner_up_confidence: Array
    nearest_rows: Array  # (n_rows, k): the nearest labeled rows, nearest first
    nearest_labels: Array


class Job:
    """A table, its sample and structure, and one set of labels with what was learned from them.

    A job never changes: `relabel` returns a new one, so a refit can run beside readers of the old.
    """

    def __init__(
        self,
        table: Source,
        settings: Settings,
        labels: Labels = Labels(),  # noqa: B008  (immutable)
        pool: Array | None = None,
        n_rows: int | None = None,
    ) -> None:
        """`pool` overrides the rows to build the structure from. Pass `n_rows` if they have been counted."""
        self.table, self.settings = table, settings
        self.n_rows = table.count_rows() if n_rows is None else n_rows
        if self.n_rows == 0:
            raise InputError(f"{table.name[:1].upper()}{table.name[1:]} has no rows.")
        pool = pool_rows(self.n_rows) if pool is None else pool
        labels = self._checked(labels)
        with settings.machine.running():
            self._sample = gather_sample(
                table, self.n_rows, pool, labels.rows[labels_to_fit(labels)], settings
            )
            self.encoder, self.left_out = self._sample.encoder, self._sample.left_out
            self.pool, self.features = self._sample.pool
            tell("Finding similar rows")
            self.structure = settings.method.build_structure(
                self.features, settings.metric, settings.scale, settings.machine.device
            )
            self._learn(labels)

    def relabel(self, labels: Labels, settings: Settings | None = None) -> "Job":
        """The job that these labels would have given from the start.

        New `settings` may differ in the classes, their shares and the machine.
        """
        job = copy(self)
        job.settings = settings or self.settings
        if not len(labels.recent):
            labels = labels._replace(recent=np.setdiff1d(labels.rows, self.labels.rows, assume_unique=True))
        with job.settings.machine.running():
            job._learn(job._checked(labels))
        return job

    def _checked(self, labels: Labels) -> Labels:
        return labels.within(self.settings.classes) if self.settings.classes else labels

    def _points(self, rows: Array) -> Array:
        self._sample = self._sample.holding(rows, self.table, self.settings)
        points = self.settings.method.embed(self.structure, self._sample.features_of(rows))
        return np.asarray(points.toarray() if hasattr(points, "toarray") else points)

    def _learn(self, labels: Labels) -> None:
        labels = settle_doubts(labels, self._points)
        settings, chosen = self.settings, labels_to_fit(labels)
        self.labels, self.example_rows = labels, labels.rows[chosen]
        self._sample = self._sample.holding(self.example_rows, self.table, settings)
        self.examples = learner.Examples(
            self._sample.features_of(self.example_rows),
            labels.codes[chosen],
            self._sample.pool.places(self.example_rows),
            np.isin(self.example_rows, labels.audited),
            len(labels.classes),
            class_shares(settings.class_prior, labels.classes) if len(labels.classes) else None,
            class_vectors(
                labels.classes, settings.classes or {}, self.encoder, self.features, settings.machine
            ),
            np.isin(self.example_rows, labels.recent),
        )
        if self.examples.audited.all() and self.examples.class_vectors is None:
            # With nothing else to learn from, they serve as any random labels would.
            self.examples = self.examples._replace(audited=np.zeros(len(chosen), bool))
        can_learn = len(chosen) or self.examples.class_vectors is not None
        self.fit: learner.Fit | None = (
            settings.method.learn(self.structure, self.examples) if can_learn else None
        )

    @property
    def fitted(self) -> learner.Fit:
        if self.fit is None:
            told = (
                " Class names alone serve only for texts, and must be words." if self.settings.classes else ""
            )
            raise InputError(NO_LABELS + told)
        return self.fit

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.encoder, self.fitted.classifier, self.labels.classes)

    @property
    def ignored(self) -> list[str]:
        """The columns that the user asked to leave out. Nothing made to be shared may show them."""
        overrides = self.settings.overrides.among(self.table.columns)
        return list(self.left_out if overrides.features else overrides.ignore)

    @property
    def importances(self) -> dict[str, float]:
        return dict(zip(self.encoder.names, self.fitted.importances.tolist(), strict=True))

    def label(self, batch: Batch, machine: Machine | None = None) -> Labeling:
        """What the model says of a batch of the table. Rows of the pool were labeled in fitting."""
        first, last = np.searchsorted(self.pool, [batch.start, batch.stop])
        if last - first < batch.stop - batch.start:
            return self.predictor.label(batch, machine or self.settings.machine)
        return Labeling(*(values[first:last].copy() for values in self.fitted.labeling))

    def labeling(self) -> Labeling:
        """Every row's result, with the given labels put back."""
        return self.labels.overrule(joined([self.label(batch) for batch in self.table.batches()]))

    def pool_labeling(self) -> Labeling:
        """`labeling` for the pool alone. With nothing to learn from, every code is -1."""
        places, size = self._sample.pool.places(self.labels.rows), len(self.pool)
        unknown = (np.full(size, -1), np.zeros(size), np.ones(size, bool))
        labeling = Labeling(*(values.copy() for values in (self.fit.labeling if self.fit else unknown)))
        return Labels(places[places >= 0], self.labels.codes[places >= 0]).overrule(labeling)

    def suggest(self, n: int) -> Array:
        """The `n` open rows most worth labeling, best first, or all there are."""
        closed = self._closed(self.labels.audited)  # a row that was chosen would be no random one
        with self.settings.machine.running():
            return np.asarray(self.pool[learner.suggest(self.structure, self.fit, _count(n), closed)])

    def audit(self, n: int) -> Array:
        """`n` open rows at random. They depend on no label, so their labels measure without bias."""
        order = np.random.default_rng(self.n_rows).permutation(len(self.pool))
        return np.asarray(self.pool[order[~np.isin(order, self._closed())][: _count(n)]])

    def auditing(self, rows: Array) -> "Job":
        """The same job, noting that these unlabeled rows were drawn by `audit`."""
        job = copy(self)
        job.labels = self.labels._replace(audited=np.union1d(self.labels.audited, rows))
        return job

    def _closed(self, *others: Array) -> Array:
        """The pool's rows that need no asking."""
        places = self._sample.pool.places(np.concatenate([self.labels.closed, *others]))
        return np.unique(places[places >= 0])

    def suspects(self) -> Suspects:
        with self.settings.machine.running():
            which, likely, doubt = self.fitted.assessment.suspects
        classes = self.labels.classes
        return Suspects(self.example_rows[which], classes[self.examples.codes[which]], classes[likely], doubt)

    def cells(self, rows: Array) -> Cells:
        """The raw rows, in the order asked. The table is read only for rows outside the pool."""
        places = self._sample.pool.places(rows)
        if (places >= 0).all():
            return self._sample.cells[places]
        return self.table.pick(rows)

    def explain(self, rows: Array) -> Explanation:
        rows = np.atleast_1d(rows)
        if rows.ndim > 1 or rows.dtype.kind not in "iu" or not ((rows >= 0) & (rows < self.n_rows)).all():
            raise InputError(f"rows must be row numbers of the fitted table, from 0 to {self.n_rows - 1:,}.")
        return self.explain_features(self._features_of(rows.astype(np.int64)))

    def probabilities(self, rows: Array) -> Array:
        """What the model says of some rows: a line for each, and a column for each of `labels.classes`."""
        with self.settings.machine.running():
            return self.fitted.classifier.probabilities(self._features_of(rows), self.settings.machine.device)

    def _features_of(self, rows: Array) -> Features:
        distinct, order = np.unique(rows, return_inverse=True)
        return self._sample.holding(distinct, self.table, self.settings).features_of(distinct)[order]

    def explain_features(self, features: Features, k: int = NEAREST) -> Explanation:
        classifier, classes, machine = self.fitted.classifier, self.labels.classes, self.settings.machine
        k = min(k, len(self.example_rows))
        with machine.running():
            probabilities = classifier.probabilities(features, machine.device)
            nearest = np.empty((len(features), 0), int)
            if k:
                nearest = classifier.nearest(features, self.examples.features, k)
        best, second = np.argsort(-probabilities, axis=1, stable=True)[:, [0, min(1, len(classes) - 1)]].T
        every = np.arange(len(features))
        return Explanation(
            classes[best],
            probabilities[every, best],
            classes[second],
            probabilities[every, second] * (best != second),
            self.example_rows[nearest],
            classes[self.examples.codes[nearest]],
        )


def _count(n: int) -> int:
    if not isinstance(n, Integral) or n < 0:
        raise InputError(f"n is the number of rows to suggest, so it cannot be {n!r}.")
    return n
