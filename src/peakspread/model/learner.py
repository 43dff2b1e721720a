"""The door to the stages: build a structure from the rows, learn from labels, and suggest the next ones."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from peakspread.assessment import Assessment
from peakspread.assessment.calibration import Calibration, Checks, calibrate, check_labels
from peakspread.assessment.evidence import Evidence, sample_rows
from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.goals.suggestions import first_rows, next_rows
from peakspread.model.assignment import Labeling
from peakspread.model.classifier import Classifier
from peakspread.model.ensemble import Stacked, fit_ensemble
from peakspread.model.examples import Examples, Seeds
from peakspread.model.importances import column_importances
from peakspread.model.members.member import make_lesson
from peakspread.model.named_classes import likeliest_rows, named_codes, stand_ins
from peakspread.model.scoring import choose_classifier
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized
from peakspread.structure.space import Space
from peakspread.structure.structure import Structure, build_structure

__all__ = ["Examples", "Fit", "Structure", "build_structure", "learn", "suggest"]


@dataclass(frozen=True, eq=False)
class Fit:
    """What was learned from one set of examples. Costly parts are worked out on first use."""

    structure: Structure
    seeds: Seeds  # with the stand-ins of classes that have only a name
    classifier: Classifier
    evidence: Evidence
    checks: list[Checks]
    calibration: Calibration
    stacked: Stacked

    @cached_property
    def labeling(self) -> Labeling:
        """The classifier's result for the pool. Given labels are not put back."""
        return self.classifier.label(self.structure.pool, self.structure.device, self.structure.found)

    @cached_property
    def assessment(self) -> Assessment:
        relearn = partial(_learn_classifier, self.structure)
        return Assessment(
            self.evidence, self.checks, self.calibration, self.classifier, self.labeling, relearn
        )

    @property
    def centers(self) -> Array:
        """The pool positions of the density peaks."""
        return self.structure.centers

    @property
    def scaled(self) -> bool:
        space = self.structure.index.space
        return isinstance(space, Space) and space.numbers.scaling.compress

    @cached_property
    def importances(self) -> Array:
        """Each column's share in telling the classes apart, of shape (n_columns,). They sum to 1."""
        structure, space = self.structure, self.structure.index.space
        if structure.design is None or not isinstance(space, Space):
            return np.full(structure.pool.n_columns, 1 / structure.pool.n_columns)
        rows = structure.rows(sample_rows(structure))[0]
        return column_importances(space, structure.design, rows, self.evidence.probabilities.argmax(axis=1))

    def cells(self, features: Features) -> Array:
        """Each row's center, as a position in `centers`."""
        anchors = self.structure.index.anchor(features, self.structure.device)
        return np.asarray(self.structure.cells.of_row[anchors.landmarks[:, 0]])


def learn(structure: Structure, examples: Examples) -> Fit:
    """Fit the ensemble to the examples that are not audited. `structure` is only read.

    Examples
    --------
    >>> rows = Features.of(np.array([[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]))
    >>> ends = np.array([0, 5])
    >>> examples = Examples(rows[ends], np.array([0, 1]), ends, np.zeros(2, bool), n_classes=2)
    >>> learn(build_structure(rows), examples).labeling.codes
    array([0, 0, 0, 1, 1, 1])
    """
    taught = np.flatnonzero(~examples.audited)
    unlabeled = np.setdiff1d(named_codes(examples), examples.codes[taught])
    if not (len(taught) or len(unlabeled)):
        raise InputError("There is no label to learn from: audited rows only measure. Label some other rows.")
    known, codes = np.unique(np.append(examples.codes[taught], unlabeled), return_inverse=True)
    features, places = examples.features[taught], examples.places[taught]
    if len(unlabeled):
        more = stand_ins(structure, examples, unlabeled)
        features, places = Features.concatenate([features, structure.pool[more]]), np.append(places, more)
    landmarks, exact = structure.locate(features, places)
    exact[len(taught) :] = False
    seeds = Seeds(landmarks, structure.cells.of_row[landmarks], codes, np.bincount(codes))
    prior = None if examples.class_prior is None else normalized(examples.class_prior[None, known] + 1e-12)[0]
    lesson = make_lesson(structure, examples, seeds, features, known)
    stacked = fit_ensemble(lesson, prior)

    held_out = np.full((len(taught), len(known)), np.nan, np.float32)
    held_out[lesson.checked] = stacked.held_out
    sampled = stacked.probabilities(structure, sample_rows(structure))
    evidence = Evidence(structure, examples, taught, known, lesson.given(), held_out, sampled)
    checks = check_labels(evidence)
    calibration = calibrate(evidence, checks[0])
    classifier = choose_classifier(lesson, stacked, calibration, known, exact)
    return Fit(structure, seeds, classifier, evidence, checks, calibration, stacked)


def _learn_classifier(structure: Structure, examples: Examples) -> Classifier:
    return learn(structure, examples).classifier


def suggest(structure: Structure, fit: Fit | None, n: int, excluded: Array) -> Array:
    """Return the pool positions of up to `n` rows worth labeling, best first, and none of `excluded`."""
    if fit is None:
        return first_rows(structure, n, excluded)
    # A class without a label comes first. But it may not be in the table, so half of the rows go on as usual.
    unlabeled = fit.evidence.known[fit.evidence.seeds.class_counts == 0]
    sought = likeliest_rows(fit.labeling, unlabeled, excluded)[: (n + 1) // 2]
    excluded = np.append(excluded, sought)
    return np.append(
        sought, next_rows(structure, fit.stacked, fit.labeling, fit.seeds, n - len(sought), excluded)
    )
