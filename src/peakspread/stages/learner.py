"""The door to the stages: build a structure from the rows, learn from labels, and suggest the next ones."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from peakspread.errors import InputError
from peakspread.stages.arrays import Array
from peakspread.stages.assessment import Assessment
from peakspread.stages.assessment.calibration import Calibration, calibrate
from peakspread.stages.assessment.evidence import Evidence, sample_rows
from peakspread.stages.assignment import Anchors, Labeling, Posterior, row_probabilities
from peakspread.stages.classifier import Classifier
from peakspread.stages.ensemble import fit_ensemble
from peakspread.stages.examples import Examples, Seeds
from peakspread.stages.features import Features
from peakspread.stages.importances import column_importances
from peakspread.stages.probabilities import normalized
from peakspread.stages.sampling import spread_rows
from peakspread.stages.space import Space
from peakspread.stages.structure import Structure, build_structure
from peakspread.stages.suggestions import suggest_rows

__all__ = ["Examples", "Fit", "Structure", "build_structure", "learn", "suggest"]


@dataclass(frozen=True, eq=False)
class Fit:
    """What was learned from one set of examples. Costly parts are worked out on first use."""

    structure: Structure
    seeds: Seeds
    classifier: Classifier
    evidence: Evidence
    calibration: Calibration

    @cached_property
    def labeling(self) -> Labeling:
        """The classifier's result for the pool. Given labels are not put back."""
        return self.classifier.label_anchored(self.structure.anchors)

    @cached_property
    def assessment(self) -> Assessment:
        relearn = partial(_learn_classifier, self.structure)
        return Assessment(self.evidence, self.calibration, self.classifier, self.labeling, relearn)

    @property
    def centers(self) -> Array:
        """The pool positions of the density peaks."""
        return np.asarray(self.structure.landmarks.rows[self.structure.cells.centers])

    @property
    def scaled(self) -> bool:
        space = self.structure.index.space
        return isinstance(space, Space) and space.numbers.scaling.compress

    @cached_property
    def importances(self) -> Array:
        """Each column's share in telling the classes apart, of shape (n_columns,). They sum to 1."""
        pool, space = self.structure.pool, self.structure.index.space
        if not isinstance(space, Space):
            return np.full(pool.n_columns, 1 / pool.n_columns)
        sample = spread_rows(len(pool), 2000)
        return column_importances(space, pool[sample], self.labeling.codes[sample])

    def cells(self, features: Features) -> Array:
        """Each row's center, as a position in `centers`."""
        anchors = self.structure.index.anchor(features, self.structure.device)
        return np.asarray(self.structure.cells.of_row[anchors.landmarks[:, 0]])


def learn(structure: Structure, examples: Examples) -> Fit:
    """Fit the ensemble to the examples that are not audited. `structure` is only read.

    Examples
    --------
    >>> rows = Features(np.array([[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]))
    >>> ends = np.array([0, 5])
    >>> examples = Examples(rows[ends], np.array([0, 1]), ends, np.zeros(2, bool), n_classes=2)
    >>> learn(build_structure(rows), examples).labeling.codes
    array([0, 0, 0, 1, 1, 1])
    """
    taught = np.flatnonzero(~examples.audited)
    if not len(taught):
        raise InputError("There is no label to learn from: audited rows only measure. Label some other rows.")
    known, codes = np.unique(examples.codes[taught], return_inverse=True)
    landmarks, exact = structure.locate(examples.features[taught], examples.places[taught])
    seeds = Seeds(landmarks, structure.cells.of_row[landmarks], codes, np.bincount(codes))
    prior = None if examples.class_prior is None else normalized(examples.class_prior[None, known] + 1e-12)[0]
    posterior, held_out = fit_ensemble(structure, seeds, prior)

    sampled = row_probabilities(
        posterior, Anchors(*(part[sample_rows(structure)] for part in structure.anchors))
    )
    evidence = Evidence(structure, examples, taught, known, seeds, held_out, sampled)
    calibration = calibrate(evidence)
    every = np.arange(len(posterior.isolated))
    posterior = Posterior(calibration.apply(posterior.probabilities, every), posterior.isolated)
    _favor_given(posterior.probabilities, landmarks[exact], codes[exact])
    classifier = Classifier(structure.index, posterior, known, examples.n_classes)
    return Fit(structure, seeds, classifier, evidence, calibration)


def _learn_classifier(structure: Structure, examples: Examples) -> Classifier:
    return learn(structure, examples).classifier


def _favor_given(probabilities: Array, landmarks: Array, codes: Array) -> None:
    """A row identical to a labeled one most likely has its class."""
    np.add.at(probabilities, (landmarks, codes), np.float32(2))
    probabilities[landmarks] = normalized(probabilities[landmarks])


def suggest(structure: Structure, fit: Fit | None, n: int, excluded: Array) -> Array:
    """Return the pool positions of up to `n` rows worth labeling, best first, and none of `excluded`."""
    if fit is None:
        return suggest_rows(structure, n, excluded, np.empty(0, np.int64), None)
    return suggest_rows(structure, n, excluded, fit.seeds.cells, fit.classifier.posterior)
