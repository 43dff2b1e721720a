"""A tied Gaussian mixture, fitted to the unlabeled rows too, for classes with no gap between them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from peakspread.model.members.logistic import Linear
from peakspread.model.members.member import Lesson, Member, at_most, folds, modeled
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax, typical_lead
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_each
from peakspread.structure.neighbors import FEW_COLUMNS

SAMPLE_SIZE, N_STEPS = 4000, 6
LABEL_WEIGHT = 10.0  # in unlabeled rows
SHRINKAGE = 0.02
# Real classes are no Gaussians, so the model is surer than it should be, the more so the more dimensions.
# Unless it is softened, EM only confirms its start.
SURE_DIMENSIONS, FINAL_SOFTNESS, LEAST_LEAD = 8, 0.7, 4.0
N_FOLDS, MANY_LABELS = 5, 30  # with so many a class, one label hardly moves the mixture


class _Gaussians(NamedTuple):
    sizes: Array
    centers: Array  # (n_components, n_classes)
    precision: Array
    slopes: Array
    offsets: Array


def fit_mixture(lesson: Lesson, start: Array) -> dict[str, Member]:
    """Take a few steps of EM from the cells' probabilities in `start`."""
    structure, seeds = lesson.structure, lesson.seeds
    sample, chosen = spread_rows(len(structure.pool), SAMPLE_SIZE), at_most(SAMPLE_SIZE, seeds)
    mean = structure.points[sample].mean(axis=0)
    points, labeled = (structure.points[sample] - mean).astype(float), lesson.rows.points - mean
    shares = start[structure.cells.of_row[structure.anchors.landmarks[sample, 0]]]
    em = partial(_em, points, points.T @ points)
    sizes, centers, precision, slopes, offsets = em(labeled[chosen], seeds.one_hot(chosen), shares)

    # Without a label, the center of its class lies a little farther from it.
    rows, codes = labeled[lesson.checked], seeds.codes[lesson.checked]
    scores, gaps = rows @ slopes + offsets, rows - centers.T[codes]
    stretch = sizes[codes] / np.maximum(sizes[codes] - LABEL_WEIGHT, 1)
    scores[np.arange(len(rows)), codes] -= (
        (stretch**2 - 1) * np.einsum("ij,ij->i", gaps @ precision, gaps) / 2
    )

    def refit() -> Array:
        """In many dimensions a label also draws rows into its class, which only a fresh start undoes."""
        fold, found, rounded = folds(seeds, N_FOLDS), scores.copy(), points.astype(np.float32)

        def without(left_out: int) -> None:
            kept, tested = chosen[fold[chosen] != left_out], fold[lesson.checked] == left_out
            given, one_hot = labeled[kept], seeds.one_hot(kept)
            nearest = ((given * given).sum(axis=1) - 2 * rounded @ given.T).argmin(axis=1)
            refitted = em(given, one_hot, one_hot[nearest])
            found[tested] = rows[tested] @ refitted.slopes + refitted.offsets

        map_each(without, np.unique(fold[lesson.checked]).tolist())
        return softmax(found)

    model = Linear(slopes.astype(np.float32), (offsets - mean @ slopes).astype(np.float32), on_points=True)
    leaks = len(mean) > FEW_COLUMNS and len(seeds.codes) < MANY_LABELS * len(sizes)
    return {"mixture": modeled(model, softmax(scores), lesson)._replace(refit=refit if leaks else None)}


def _em(points: Array, scatter: Array, given: Array, one_hot: Array, shares: Array) -> _Gaussians:
    """Fit to the unlabeled `points`, whose classes start as `shares`, and to the `given` ones."""
    given = given.astype(float)
    scatter = scatter + LABEL_WEIGHT * given.T @ given
    given_sums, given_sizes = LABEL_WEIGHT * given.T @ one_hot, LABEL_WEIGHT * one_hot.sum(axis=0)
    softness = min(1, (SURE_DIMENSIONS / len(scatter)) ** 0.25)
    for step in range(N_STEPS):
        sizes = np.einsum("ij->j", shares, dtype=float) + given_sizes + 1e-9
        centers = (points.T @ shares + given_sums) / sizes
        within = (scatter - (centers * sizes) @ centers.T) / sizes.sum()
        ridge = (SHRINKAGE * abs(within.trace()) + 1e-7 * scatter.trace() / sizes.sum()) / len(within) + 1e-30
        precision = np.linalg.inv(within + ridge * np.eye(len(within)))
        slopes = precision @ centers
        offsets = -np.einsum("ij,ij->j", centers, slopes) / 2
        scores = points @ slopes + offsets
        # Softening classes that are still hard to tell apart would merge them.
        power = max(softness, min(1, LEAST_LEAD / typical_lead(scores[::8] + np.log(sizes))))
        power = FINAL_SOFTNESS * softness if step == N_STEPS - 1 else power
        shares = softmax(power * scores + np.log(sizes))
    return _Gaussians(sizes, centers, power * precision, power * slopes, power * offsets + np.log(sizes))
