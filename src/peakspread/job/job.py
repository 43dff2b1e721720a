"""A job for the default method, which also suggests rows and assesses its own result."""

from copy import copy
from numbers import Integral
from typing import NamedTuple

import numpy as np

from peakspread.errors import InputError
from peakspread.features import Text
from peakspread.goals import Goal, choose_goal
from peakspread.job.base import BaseJob
from peakspread.job.classes import class_shares, class_vectors
from peakspread.job.settings import Settings
from peakspread.labels.annotations import Draw
from peakspread.labels.labels import Labels
from peakspread.model.classifier import Classifier, Labeling
from peakspread.model.examples import Examples
from peakspread.model.learner import Fit, learn
from peakspread.model_file import SavedModel
from peakspread.numerics.arrays import Array
from peakspread.progress import tell
from peakspread.sources.source import Source
from peakspread.structure.building import build_structure
from peakspread.structure.landmark_index import LandmarkIndex

NO_LABELS = "No row is labeled. Label a few rows of each class; `suggest` tells which."
_NAMES_NEED_TEXTS = " Class names alone serve only for texts, and must be words."
_NAMES_NEED_A_MODEL = (
    " Class names alone serve only for texts that have a model, and short strings get one only if you name"
    " their column as a text."
)


class Suspects(NamedTuple):
    """Given labels that are probably wrong, worst first."""

    rows: Array
    given: Array
    likely: Array
    doubt: Array  # from 0 to 1


class Job(BaseJob):
    """A table with its structure, and one set of labels with what was learned from them.

    A job never changes: `relabel` returns a new one, so a refit can run beside readers of the old.
    """

    fit: Fit | None  # None while there is nothing to learn from
    goal: Goal

    def __init__(
        self,
        table: Source,
        settings: Settings,
        labels: Labels = Labels(),  # noqa: B008  (immutable)
        pool: Array | None = None,
        n_rows: int | None = None,
    ) -> None:
        """`pool` overrides the rows to build the structure from. Pass `n_rows` if they have been counted."""
        super().__init__(table, settings, labels, pool, n_rows)
        with settings.machine.running():
            tell("Finding similar rows")
            self.structure = build_structure(
                self.features, settings.metric, settings.scale, settings.machine.device, self.n_rows
            )
            self._learn(labels)

    def relabel(self, labels: Labels, settings: Settings | None = None) -> "Job":
        """The job that these labels would have given from the start.

        New `settings` may differ in the classes, their shares and the machine.
        """
        job = copy(self)
        job.settings = settings or self.settings
        with job.settings.machine.running():
            job._learn(labels)
        return job

    def _learn(self, labels: Labels) -> None:
        self._set_labels(self._with_listed_classes(labels))
        self.examples = self._make_examples()
        can_learn = len(self.example_rows) or self.examples.class_vectors is not None
        self.fit = learn(self.structure, self.examples) if can_learn else None
        self.goal = choose_goal(self.structure, self.fit)

    def _make_examples(self) -> Examples:
        classes = self.labels.classes
        settings = self.settings
        prior = class_shares(settings.class_prior, classes) if len(classes) else None
        vectors = class_vectors(
            classes, settings.classes or {}, self.encoder, self.features, settings.machine
        )
        audited = np.isin(self.example_rows, self.labels.audited)
        if audited.all() and vectors is None:
            # With nothing else to learn from, they serve as any random labels would.
            audited[:] = False
        return Examples(
            features=self.example_features,
            targets=self.example_targets,
            places=self.places(self.example_rows),
            audited=audited,
            class_prior=prior,
            class_vectors=vectors,
            recent=np.isin(self.example_rows, self.labels.recent),
        )

    @property
    def fitted(self) -> Fit:
        """`fit`, for callers that cannot go on without one."""
        if self.fit is not None:
            return self.fit
        if not self.settings.classes:
            raise InputError(NO_LABELS)
        texts = self.features.blocks_of(Text)
        if texts and not any(text.has_meaning for text in texts):
            raise InputError(NO_LABELS + _NAMES_NEED_A_MODEL, "text-column")
        raise InputError(NO_LABELS + _NAMES_NEED_TEXTS)

    @property
    def classifier(self) -> Classifier:
        return self.fitted.classifier

    @property
    def pool_predictions(self) -> Labeling:
        """With nothing to learn from, every code is -1."""
        if self.fit is None:
            size = len(self.pool)
            return Labeling(np.full(size, -1), np.zeros(size), np.ones(size, bool))
        return self.fit.labeling

    @property
    def index(self) -> LandmarkIndex:
        return self.structure.index

    @property
    def scaled(self) -> bool:
        return bool(self.fitted.scaled)

    @property
    def importances(self) -> dict[str, float]:
        """Each feature column's share in telling the classes apart."""
        return dict(zip(self.encoder.names, self.fitted.importances.tolist(), strict=True))

    def saved_model(self) -> SavedModel:
        shares = self.examples.class_prior
        parameters = {
            "metric": self.settings.metric,
            "scale": self.settings.scale,
            "class_prior": None if shares is None else shares[np.argsort(self.labels.classes)],
        }
        return SavedModel(
            self.predictor,
            "PeakSpreading",
            parameters,
            scaled=self.scaled,
            accuracy=self.fitted.assessment.accuracy,
            importances=self.fitted.importances.tolist(),
        )

    def suggest(self, n: int) -> Array:
        """The `n` open rows most worth labeling, best first, or all there are."""
        _check_count(n)
        # A row that was drawn for an audit would no longer be a random one if it were suggested.
        excluded = self._distinct_places(np.concatenate([self.labels.closed, self.labels.audited]))
        # A row without any value teaches nothing, so it is asked about last.
        blank = np.setdiff1d(self.features.blank_rows(), excluded)
        with self.settings.machine.running():
            places = self.goal.next_rows(n, np.union1d(excluded, blank))
        return np.asarray(self.pool[np.append(places, blank)[:n]])

    def audit(self, n: int) -> Array:
        """`n` open rows at random. They depend on no label, so their labels measure without bias."""
        _check_count(n)
        shuffled = np.random.default_rng(self.n_rows).permutation(len(self.pool))
        is_open = ~np.isin(shuffled, self._distinct_places(self.labels.closed))
        return np.asarray(self.pool[shuffled[is_open][:n]])

    def asking(self, rows: Array, draw: Draw) -> "Job":
        """The same job, noting how these unlabeled rows were drawn."""
        job = copy(self)
        job.labels = self.labels.asking(rows, draw)
        return job

    def _distinct_places(self, rows: Array) -> Array:
        """The ascending places of those `rows` that are in the pool."""
        places = self.places(rows)
        return np.unique(places[places >= 0])

    def suspects(self) -> Suspects:
        with self.settings.machine.running():
            examples, likely, doubt = self.fitted.suspects
        classes = self.labels.classes
        return Suspects(
            self.example_rows[examples],
            classes[self.example_targets.classes[examples]],
            classes[likely],
            doubt,
        )


def _check_count(n: int) -> None:
    if not isinstance(n, Integral) or n < 0:
        raise InputError(f"n is the number of rows to suggest, so it cannot be {n!r}.")
