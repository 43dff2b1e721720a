"""The learner's door: `learn` takes a table's structure and its labeled rows, and returns a `Fit`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakspread.assessment import Assessment
from peakspread.assessment.confusion import Predictions
from peakspread.assessment.evidence import Evidence
from peakspread.assessment.reliability import Reliability, fit_reliabilities
from peakspread.assessment.suspects import Suspects, find_suspects
from peakspread.features import Features
from peakspread.model import novelty
from peakspread.model.calibration import Calibration, curve_prior
from peakspread.model.classifier import Classifier, Labeling
from peakspread.model.distillation import make_classifier
from peakspread.model.ensemble import FittedEnsemble, fit_ensemble
from peakspread.model.examples import Examples
from peakspread.model.importances import column_importances
from peakspread.model.training_set import TrainingSet, make_training_set
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import best_classes, normalized
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.structure import Structure

SAMPLE_SIZE = 2000  # pool rows that stand for the table in the estimates


@dataclass(frozen=True, eq=False)
class Fit:
    """What was learned from one set of examples. The costly parts are worked out when first read."""

    examples: Examples
    training: TrainingSet
    fitted: FittedEnsemble
    evidence: Evidence
    # One for each way in which the labels may have been drawn, the likelier first.
    reliabilities: list[Reliability]
    calibration: Calibration
    classifier: Classifier

    @property
    def structure(self) -> Structure:
        return self.training.structure

    @property
    def centers(self) -> Array:
        """The pool positions of the density peaks."""
        return self.structure.centers

    @property
    def scaled(self) -> bool:
        """Whether the number columns were brought to one scale."""
        return self.structure.is_scaled

    @cached_property
    def labeling(self) -> Labeling:
        """The classifier's result for the pool. Given labels are not put back."""
        return self.classifier.label(self.structure.pool_rows())

    @cached_property
    def assessment(self) -> Assessment:
        """The estimates of how good the result is."""
        in_pool = self.examples.take(np.flatnonzero(self.examples.places >= 0))
        is_unlabeled = _unlabeled_rows(self.structure, self.examples)
        return Assessment(
            evidence=self.evidence,
            reliabilities=self.reliabilities,
            held_out=self._held_out_predictions(),
            audit=self._audit_predictions(),
            predicted=self.labeling.codes[is_unlabeled],
            confidence=self.labeling.confidence[is_unlabeled],
            labeled_counts=in_pool.targets.class_counts,
            n_rows=len(self.structure.pool),
            unsupported_share=1
            - float(np.average(self._clear_support, weights=self.structure.cluster_sizes)),
        )

    @cached_property
    def suspects(self) -> Suspects:
        """The labels that are probably wrong, as positions among the examples."""
        suspects = find_suspects(self.evidence, 1 - float(self.labeling.confidence.mean()))
        held_out_examples = np.flatnonzero(~self.examples.audited)[self.training.held_out]
        return suspects._replace(which=held_out_examples[suspects.which])

    @cached_property
    def new_groups(self) -> list[novelty.NewGroup]:
        """Groups of rows that may be classes without a label, the largest first."""
        return novelty.new_groups(self.structure, self._clear_support)

    @cached_property
    def importances(self) -> Array:
        """Each column's share in telling the classes apart, of shape (n_columns,). They sum to 1."""
        rows = self.structure.pool_rows(sample_rows(self.structure))
        return column_importances(rows, self.labeling.codes[sample_rows(self.structure)])

    def clusters(self, features: Features) -> Array:
        """Each row's density peak, as a position in `centers`."""
        return np.asarray(self.structure.clusters.of_row[self.structure.place(features).anchors.nearest])

    @cached_property
    def _clear_support(self) -> Array:
        """Each cluster's support, less only the doubt that chance does not explain."""
        return novelty.cluster_support(self.training, novelty.SIGNIFICANT)

    def _held_out_predictions(self) -> Predictions:
        landmarks = self.training.landmarks[self.training.held_out]
        predicted, confidence = best_classes(self.calibration.at_landmarks(self.fitted.held_out, landmarks))
        known = self.training.known
        return Predictions(known[predicted], known[self.evidence.classes], confidence)

    def _audit_predictions(self) -> Predictions:
        audit = self.examples.take(np.flatnonzero(self.examples.audited))
        if (audit.places >= 0).all():
            labeling = Labeling(*(values[audit.places] for values in self.labeling))
        else:
            labeling = self.classifier.label(self.structure.place(audit.features))
        return Predictions(labeling.codes, audit.targets.classes, labeling.confidence)


def learn(structure: Structure, examples: Examples) -> Fit:
    """Fit the ensemble to the examples that are not audited, and calibrate it. `structure` is only read.

    Examples
    --------
    >>> from peakspread.model.targets import Targets
    >>> from peakspread.structure.building import build_structure
    >>> rows = Features.of(np.array([[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]))
    >>> ends = np.array([0, 5])
    >>> examples = Examples(rows[ends], Targets.of_classes(np.array([0, 1]), 2), ends, np.zeros(2, bool))
    >>> learn(build_structure(rows), examples).labeling.codes
    array([0, 0, 0, 1, 1, 1])
    """
    training = make_training_set(structure, examples)
    class_prior = None
    if examples.class_prior is not None:
        class_prior = normalized(examples.class_prior[None, training.known] + 1e-12)[0]
    fitted = fit_ensemble(training, class_prior)

    evidence = _gather_evidence(examples, training, fitted)
    has_names = len(examples.named_classes()) > 0
    # A name is worth several labels.
    labels_a_class = np.inf if has_names else len(training) / training.n_classes
    prior = curve_prior(training.n_classes, labels_a_class, structure.is_low_dimensional)
    reliabilities = fit_reliabilities(evidence, prior)
    support = novelty.cluster_support(training).astype(np.float32)[structure.clusters.of_row]
    calibration = Calibration(reliabilities[0].curve.coefficients, support)

    classifier = make_classifier(training, fitted, calibration, examples.n_classes)
    return Fit(examples, training, fitted, evidence, reliabilities, calibration, classifier)


def sample_rows(structure: Structure) -> Array:
    """The pool positions of the rows that stand for the table."""
    return spread_rows(len(structure.pool), SAMPLE_SIZE)


def _gather_evidence(examples: Examples, training: TrainingSet, fitted: FittedEnsemble) -> Evidence:
    structure = training.structure
    sampled = sample_rows(structure)
    unlabeled = sampled[~np.isin(sampled, examples.places)]
    if len(unlabeled) or not len(training.held_out):
        sample = fitted.ensemble.in_blocks(structure.pool_rows(unlabeled if len(unlabeled) else sampled))
    else:
        sample = fitted.held_out  # where every row has a label, the held-out results stand for new rows
    return Evidence(
        held_out=fitted.held_out,
        classes=training.targets.classes[training.held_out],
        label_counts=training.without_stand_ins().targets.class_counts,
        sample=sample,
        known=training.known,
    )


def _unlabeled_rows(structure: Structure, examples: Examples) -> Array:
    """Mark the pool's rows that have no label; all of them, if every one has."""
    is_unlabeled = np.ones(len(structure.pool), bool)
    is_unlabeled[examples.places[examples.places >= 0]] = False
    return is_unlabeled if is_unlabeled.any() else ~is_unlabeled
