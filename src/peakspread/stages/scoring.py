"""Choose the quickest way for rows to get the ensemble's result."""

from dataclasses import replace

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.assessment.calibration import Calibration
from peakspread.stages.assignment import Posterior
from peakspread.stages.classifier import Classifier
from peakspread.stages.direct import DirectClassifier
from peakspread.stages.ensemble import Stacked
from peakspread.stages.members.member import Lesson, at_most
from peakspread.stages.neighbors import FEW_COLUMNS
from peakspread.stages.probabilities import normalized
from peakspread.stages.sampling import POOL_SIZE, spread_rows
from peakspread.stages.shortcut import Shortcut, fit_shortcut
from peakspread.stages.structure import Structure
from peakspread.stages.threads import map_blocks

LANDMARKS_A_LABEL = 10  # with fewer, the labels draw finer boundaries than the landmarks can
IMITATED_ROWS, IMITATED_LABELS, MAX_IMITATED_CLASSES = 12_000, 1000, 50


def choose_classifier(
    lesson: Lesson, stacked: Stacked, calibration: Calibration, known: Array, exact: Array
) -> Classifier:
    """Look results up by landmark where that loses nothing. `exact` marks the seeds that lie on one."""
    structure, seeds, n_classes = lesson.structure, lesson.seeds, lesson.examples.n_classes
    isolated, design = ~structure.reached_from(seeds.cells)[structure.cells.of_row], structure.design
    fine = len(stacked.relevance) <= FEW_COLUMNS and len(isolated) >= LANDMARKS_A_LABEL * len(seeds.codes)
    if design is None or fine or not stacked.ensemble.models:
        table = calibration.apply(_on_landmarks(structure, stacked), np.arange(len(isolated)))
        _favor_given(table, seeds.landmarks[exact], seeds.codes[exact])
        return Classifier(structure.index, Posterior(table, isolated), known, n_classes)
    posterior = Posterior(stacked.of_landmarks, isolated)
    direct = DirectClassifier(
        structure.index, posterior, known, n_classes, design, stacked.ensemble, calibration, stacked.relevance
    )
    # Where the design needs the points, projecting a row costs as much as scoring it.
    if len(structure.pool) < POOL_SIZE or design.point_weight or len(known) > MAX_IMITATED_CLASSES:
        return direct
    return replace(direct, shortcut=_shortcut(direct, lesson))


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
    structure, places = lesson.structure, spread_rows(len(lesson.structure.pool), IMITATED_ROWS)

    def score(block: slice) -> tuple[Array, Array, Array]:
        rows, anchors = structure.rows(places[block])
        table, isolated = direct.score(rows.features, structure.device, structure.found.part(places[block]))
        vouched = anchors.trust * direct.calibration.support[anchors.landmarks[:, 0]] > 0.5
        return rows.design, table, isolated | ~vouched

    labeled = at_most(IMITATED_LABELS, lesson.seeds)
    given = lesson.rows.design[labeled], *direct.score(lesson.rows.features[labeled], structure.device)
    return fit_shortcut(*map(np.concatenate, zip(*map_blocks(score, len(places), 2000), given, strict=True)))
