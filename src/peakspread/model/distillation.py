"""Make the classifier that gives rows the ensemble's result in the least time."""

from dataclasses import replace
from functools import partial

import numpy as np

from peakspread.features import Text
from peakspread.features.text import TEXT_POOL_SIZE
from peakspread.model.calibration import Calibration
from peakspread.model.classifier import Classifier
from peakspread.model.ensemble import Ensemble, FittedEnsemble
from peakspread.model.splits import stratified_sample
from peakspread.model.student import MAX_TEXT_LOSS, Student, fit_student
from peakspread.model.student.ngrams import NgramRegression
from peakspread.model.student.prototypes import Prototypes
from peakspread.model.student.trees import FewTrees
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.stages.sampling import POOL_SIZE
from peakspread.structure.landmarks import MAX_SAMPLE
from peakspread.structure.neighbors import FEW_COLUMNS
from peakspread.structure.placed_rows import PlacedRows

LANDMARKS_A_LABEL = 10  # with fewer, the labels draw finer boundaries than the landmarks can
TREE_ROWS = 12_000  # that trees imitate
PROTOTYPE_ROWS = 24_000  # about ten a cluster
IMITATED_LABELS = 1000  # labeled rows among them, so that every class is there
TREE_CLASSES = 50  # a few trees cannot tell more apart


def make_classifier(
    training: TrainingSet, fitted: FittedEnsemble, calibration: Calibration, n_classes: int
) -> Classifier:
    """`n_classes` also counts the classes that cannot be given."""
    structure = training.structure
    ensemble = fitted.ensemble
    isolated = ~structure.reached_from(training.clusters)[structure.clusters.of_row]
    if structure.design is not None and not _landmarks_are_fine_enough(training):
        classifier = Classifier(
            structure.index,
            ensemble,
            isolated,
            training.known,
            n_classes,
            structure.design,
            calibration,
            fitted.relevance,
        )
        student = _choose_student(classifier, training)
        if student or ensemble.models:
            return replace(classifier, student=student)
    table = _tabulate(ensemble, calibration, training)
    return Classifier(structure.index, table, isolated, training.known, n_classes)


def _landmarks_are_fine_enough(training: TrainingSet) -> bool:
    """In few columns every row has a landmark so close by that the models would give both one result."""
    n_columns = max(training.rows.design_matrix.shape[1], training.rows.points.shape[1])
    n_landmarks = len(training.structure.landmarks.rows)
    return n_columns <= FEW_COLUMNS and n_landmarks >= LANDMARKS_A_LABEL * len(training)


def _tabulate(ensemble: Ensemble, calibration: Calibration, training: TrainingSet) -> Ensemble:
    """Work out the calibrated result of each landmark once, so that a row only has to look it up."""
    landmarks = training.structure.landmarks
    if ensemble.models:
        table = ensemble.in_blocks(training.structure.pool_rows(landmarks.rows))
    else:
        table = ensemble.of_landmarks
        table = table if ensemble.class_factors is None else normalized(table * ensemble.class_factors)
    table = calibration.at_landmarks(table, np.arange(len(table)))

    # A row that is identical to a labeled one most likely has its class.
    rows, classes, masses = training.targets.entries
    is_exact = training.is_on_landmark[rows]
    exact = training.landmarks[rows[is_exact]]
    np.add.at(table, (exact, classes[is_exact]), 2 * masses[is_exact])
    table[exact] = normalized(table[exact])
    return Ensemble(table)


def _choose_student(classifier: Classifier, training: TrainingSet) -> Student | None:
    """A student pays only where the table has many more rows than the ensemble had to label in fitting."""
    structure = training.structure
    # With one class, all that tells rows apart is which are isolated, and a student cannot learn that.
    if training.n_classes == 1 and classifier.isolated.any():
        return None
    embeds_texts = any(block.has_meaning for block in structure.pool.blocks_of(Text))
    # A pool can also be a small part of its table because most rows are empty.
    if embeds_texts and len(structure.pool) >= TEXT_POOL_SIZE and structure.n_rows > 2 * len(structure.pool):
        return _distill_into_ngrams(classifier, training)
    if training.n_classes == 1:
        return None
    # Among very many landmarks, even the search for the nearest is worth sparing.
    is_costly = classifier.ensemble.models or len(structure.landmarks.rows) > 2 * MAX_SAMPLE
    return _distill(classifier, training) if is_costly and len(structure.pool) >= POOL_SIZE else None


def _distill_into_ngrams(classifier: Classifier, training: TrainingSet) -> Student | None:
    """Fit a student that needs no text model to the `classifier`'s results for the pool."""
    rows = training.structure.pool_rows()
    probabilities = classifier.probabilities(rows)[:, training.known].astype(np.float32)
    is_unusual = np.zeros(len(rows), bool)  # the student tells that by itself
    counts = NgramRegression.inputs(rows)
    return fit_student(NgramRegression.fit, counts, probabilities, is_unusual, MAX_TEXT_LOSS)


def _distill(classifier: Classifier, training: TrainingSet) -> Student | None:
    """Fit a student to the `classifier`'s results for a sample of the pool and of the labeled rows."""
    structure = training.structure
    assert classifier.design is not None
    assert classifier.calibration is not None
    support = classifier.calibration.support
    needs_points = classifier.design.point_weight or structure.pool.embeddings
    suits_trees = not needs_points and training.n_classes <= TREE_CLASSES
    read_inputs = FewTrees.inputs if suits_trees else Prototypes.inputs

    def observe(rows: PlacedRows) -> tuple[Array, Array, Array]:
        probabilities, isolated = classifier.score(rows)
        is_vouched_for = rows.anchors.trust * support[rows.anchors.nearest] > 0.5
        return read_inputs(rows), probabilities, isolated | ~is_vouched_for

    places = spread_rows(len(structure.pool), TREE_ROWS if suits_trees else PROTOTYPE_ROWS)
    observed = map_blocks(lambda block: observe(structure.pool_rows(places[block])), len(places), 2000)
    observed.append(observe(training.rows[stratified_sample(training.targets.classes, IMITATED_LABELS)]))
    inputs, probabilities, is_unusual = map(np.concatenate, zip(*observed, strict=True))
    if suits_trees:
        return fit_student(FewTrees.fit, inputs, probabilities, is_unusual)
    fit_prototypes = partial(Prototypes.fit, structure.cluster_means, structure.cluster_scatter)
    return fit_student(fit_prototypes, inputs, probabilities, is_unusual)
