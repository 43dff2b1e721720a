"""Choose the quickest way for rows to get the ensemble's result."""

from dataclasses import replace
from functools import partial

import numpy as np

from peakspread.assessment.calibration import Calibration
from peakspread.model.assignment import Posterior
from peakspread.model.classifier import Classifier
from peakspread.model.direct import DirectClassifier
from peakspread.model.ensemble import Stacked
from peakspread.model.members.member import Lesson, at_most
from peakspread.model.shortcut import Shortcut, fit_shortcut
from peakspread.model.students import teach_prototypes, teach_trees
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized
from peakspread.numerics.sampling import POOL_SIZE, spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.structure.design import Rows
from peakspread.structure.landmark_index import Found
from peakspread.structure.landmarks import MAX_SAMPLE
from peakspread.structure.neighbors import FEW_COLUMNS
from peakspread.structure.structure import Structure

LANDMARKS_A_LABEL = 10  # with fewer, the labels draw finer boundaries than the landmarks can
TREE_ROWS, IMITATED_LABELS = 12_000, 1000
PROTOTYPE_ROWS = 24_000  # about ten a cell
TREE_CLASSES = 50  # a few trees cannot tell more apart


def choose_classifier(
    lesson: Lesson, stacked: Stacked, calibration: Calibration, known: Array, exact: Array
) -> Classifier:
    """Look results up by landmark where that loses nothing. `exact` marks the seeds that lie on one."""
    structure, seeds, n_classes = lesson.structure, lesson.seeds, lesson.examples.n_classes
    isolated, design = ~structure.reached_from(seeds.cells)[structure.cells.of_row], structure.design
    fine = len(stacked.relevance) <= FEW_COLUMNS and len(isolated) >= LANDMARKS_A_LABEL * len(seeds.codes)
    if design is not None and not fine:
        posterior, ensemble = Posterior(stacked.of_landmarks, isolated), stacked.ensemble
        direct = DirectClassifier(
            structure.index, posterior, known, n_classes, design, ensemble, calibration, stacked.relevance
        )
        # Among very many landmarks, the search alone is worth a shortcut.
        costly = len(known) > 1 and (ensemble.models or len(isolated) > 2 * MAX_SAMPLE)
        shortcut = _shortcut(direct, lesson) if costly and len(structure.pool) >= POOL_SIZE else None
        if shortcut or ensemble.models:
            return replace(direct, shortcut=shortcut)
    table = calibration.apply(_on_landmarks(structure, stacked), np.arange(len(isolated)))
    _favor_given(table, seeds.landmarks[exact], seeds.codes[exact])
    return Classifier(structure.index, Posterior(table, isolated), known, n_classes)


def _on_landmarks(structure: Structure, stacked: Stacked) -> Array:
    if stacked.ensemble.models:
        return stacked.probabilities(structure, structure.landmarks.rows)
    return normalized(stacked.of_landmarks * stacked.ensemble.factors)


def _favor_given(probabilities: Array, landmarks: Array, codes: Array) -> None:
    """A row identical to a labeled one most likely has its class."""
    np.add.at(probabilities, (landmarks, codes), np.float32(2))
    probabilities[landmarks] = normalized(probabilities[landmarks])


def _shortcut(direct: DirectClassifier, lesson: Lesson) -> Shortcut | None:
    """Imitate a sample of the pool, with some labeled rows so that every class is in it."""
    structure = lesson.structure
    by_trees = not direct.design.point_weight and len(direct.known) <= TREE_CLASSES
    places = spread_rows(len(structure.pool), TREE_ROWS if by_trees else PROTOTYPE_ROWS)

    def read(rows: Rows) -> Array:
        return rows.design if by_trees else rows.points

    def score(block: slice) -> tuple[Array, Array, Array]:
        rows, anchors = structure.rows(places[block])
        table, isolated = direct.score(rows.features, structure.device, Found(rows.points, anchors))
        vouched = anchors.trust * direct.calibration.support[anchors.landmarks[:, 0]] > 0.5
        return read(rows), table, isolated | ~vouched

    labeled = lesson.rows[at_most(IMITATED_LABELS, lesson.seeds)]
    parts = map_blocks(score, len(places), 2000)
    parts.append((read(labeled), *direct.score(labeled.features, structure.device)))
    teach = (
        teach_trees if by_trees else partial(teach_prototypes, structure.cell_means, structure.cell_scatter)
    )
    return fit_shortcut(teach, *map(np.concatenate, zip(*parts, strict=True)))
