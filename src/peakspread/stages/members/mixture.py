"""A tied Gaussian mixture, fitted to the unlabeled rows too, for classes with no gap between them."""

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.members.logistic import Linear
from peakspread.stages.members.member import Lesson, Member, at_most, modeled
from peakspread.stages.probabilities import softmax
from peakspread.stages.sampling import spread_rows

SAMPLE_SIZE, N_STEPS = 4000, 4
LABEL_WEIGHT = 10.0  # in unlabeled rows
SHRINKAGE = 0.02
# Real classes are no Gaussians, so the model is surer than it should be, the more so the more dimensions.
# Unless it is softened, EM only confirms its start.
SURE_DIMENSIONS, FINAL_SOFTNESS = 8, 0.7


def fit_mixture(lesson: Lesson, start: Array) -> dict[str, Member]:
    """Take a few steps of EM from the cells' probabilities in `start`."""
    structure, seeds = lesson.structure, lesson.seeds
    sample, chosen = spread_rows(len(structure.pool), SAMPLE_SIZE), at_most(SAMPLE_SIZE, seeds)
    mean = structure.points[sample].mean(axis=0)
    points, labeled = (structure.points[sample] - mean).astype(float), lesson.rows.points - mean
    given, one_hot = labeled[chosen].astype(float), seeds.one_hot(chosen)
    scatter = points.T @ points + LABEL_WEIGHT * given.T @ given
    given_sums, given_sizes = LABEL_WEIGHT * given.T @ one_hot, LABEL_WEIGHT * one_hot.sum(axis=0)
    shares = start[structure.cells.of_row[structure.anchors.landmarks[sample, 0]]]
    softness = min(1, (SURE_DIMENSIONS / len(mean)) ** 0.25)
    for step in range(N_STEPS):
        sizes = np.einsum("ij->j", shares, dtype=float) + given_sizes
        centers = (points.T @ shares + given_sums) / sizes
        within = (scatter - (centers * sizes) @ centers.T) / sizes.sum()
        ridge = (SHRINKAGE * abs(within.trace()) + 1e-7 * scatter.trace() / sizes.sum()) / len(within) + 1e-30
        softness *= FINAL_SOFTNESS if step == N_STEPS - 1 else 1
        precision = softness * np.linalg.inv(within + ridge * np.eye(len(within)))
        slopes = precision @ centers
        offsets = np.log(sizes) - np.einsum("ij,ij->j", centers, slopes) / 2
        shares = softmax(points @ slopes + offsets)

    # Without a label, the center of its class lies a little farther from it.
    rows, codes = labeled[lesson.checked], seeds.codes[lesson.checked]
    scores, gaps = rows @ slopes + offsets, rows - centers.T[codes]
    stretch = sizes[codes] / np.maximum(sizes[codes] - LABEL_WEIGHT, 1)
    scores[np.arange(len(rows)), codes] -= (
        (stretch**2 - 1) * np.einsum("ij,ij->i", gaps @ precision, gaps) / 2
    )
    model = Linear(slopes.astype(np.float32), (offsets - mean @ slopes).astype(np.float32), on_points=True)
    return {"mixture": modeled(model, softmax(scores), lesson)}
