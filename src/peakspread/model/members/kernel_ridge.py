"""Kernel ridge regression in a metric learned from its own gradients.

This is a recursive feature machine (Radhakrishnan, Beaglehole, Pandit and Belkin 2024), kept diagonal.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from peakspread.model.members.member import Lesson, Member, at_most, folds, modeled
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized
from peakspread.numerics.products import product
from peakspread.numerics.threads import map_blocks
from peakspread.numerics.trees import sketch
from peakspread.structure.design import Rows
from peakspread.structure.space.blocks import lengths

N_FOLDS, N_ROUNDS = 5, 2
BANDWIDTH, RIDGE = 3.0, 0.05  # the first in mean distances between the labels
LEAST_RELEVANCE = 0.05  # of the mean, so that no column is ruled out on a few labels
MAX_LABELS, METRIC_LABELS, GRADIENTS = 2000, 500, 200
MAX_CLASSES = 250  # a row costs labels times classes, and with more each class keeps too few labels
GRID, FARTHEST = 512, 3.9  # squared distances on this grid stay below 2²⁴
TILE = 2**16  # kernel values worked on at a time, which stay in the processor's cache


class KernelRidge(NamedTuple):
    """Scores a row x by offsets + Σ coefficients · exp(−‖(x − origin) · scales − center‖)."""

    origin: Array
    scales: Array
    centers: Array
    coefficients: Array
    offsets: Array

    def probabilities(self, rows: Rows) -> Array:
        return _shares(self.scores(rows.design))

    def scores(self, X: Array) -> Array:
        queries, table = _padded(_on_grid((X - self.origin) * self.scales)), _table(_on_grid(self.centers))
        table /= GRID**2
        scores, step = np.empty((len(X), len(self.offsets)), np.float32), 64 + TILE // len(self.centers)
        coefficients = np.asfortranarray(self.coefficients)
        for at in range(0, len(X), step):
            scores[at : at + step] = product(_laplace(queries[at : at + step] @ table), coefficients)
        return np.asarray(scores + self.offsets)


def fit_kernel_ridge(lesson: Lesson) -> dict[str, Member]:
    """The metric is learned again without each fold, or it would flatter the held-out results."""
    seeds, X, checked = lesson.seeds, lesson.rows.design, lesson.checked
    if len(seeds.class_counts) > MAX_CLASSES:
        return {}
    chosen, fold = at_most(MAX_LABELS, seeds), folds(seeds, N_FOLDS)
    held_out = np.empty((len(checked), len(seeds.class_counts)), np.float32)

    def without(number: int) -> KernelRidge:
        taught, own = chosen[fold[chosen] != number], fold[checked] == number
        one_hot = seeds.one_hot(taught).astype(np.float32)
        model = _solve(X[taught], one_hot, _relevance(X[taught[:METRIC_LABELS]], one_hot[:METRIC_LABELS]))[0]
        held_out[own] = model.scores(X[checked[own]])
        return model

    numbers = [number for number in range(N_FOLDS) if number in fold] + [N_FOLDS]  # the last leaves out none
    step = len(numbers) if len(chosen) < 100 else 1
    model = map_blocks(lambda some: [*map(without, numbers[some])], len(numbers), step)[-1][-1]
    return {"kernel ridge": modeled(model, _shares(held_out), lesson)}


def _relevance(X: Array, one_hot: Array) -> Array:
    """Weigh each column by the mean square of the fitted function's slope along it."""
    scales, outputs = np.ones(X.shape[1], np.float32), one_hot @ sketch(one_hot.shape[1])
    for _ in range(N_ROUNDS):
        model, distances = _solve(X, outputs, scales)
        near, centers = distances[:GRADIENTS], model.centers
        pulls = np.where(near > 1e-3, np.exp(-near) / (near + 1e-9), 0)  # the kernel has no slope at its peak
        squares = np.zeros(X.shape[1])
        for coefficients in model.coefficients.T:
            weighted = pulls * coefficients
            slopes = weighted @ centers - weighted.sum(axis=1, keepdims=True) * centers[:GRADIENTS]
            squares += np.einsum("ij,ij->j", slopes, slopes) * np.square(scales)
        scales = np.sqrt(squares / (squares.mean() or 1) + LEAST_RELEVANCE, dtype=np.float32)
    return scales


def _solve(X: Array, outputs: Array, scales: Array) -> tuple[KernelRidge, Array]:
    """Return the model, and the distances between its centers."""
    origin, offsets = X.mean(axis=0), outputs.mean(axis=0)
    centers = (X - origin) * scales
    distances = np.sqrt(np.abs(_padded(centers) @ _table(centers)))  # rounding may leave a square below 0
    np.fill_diagonal(distances, 0)
    unit = BANDWIDTH * distances.mean() or np.float32(1)
    distances /= unit
    system = np.exp(-distances)
    np.fill_diagonal(system, 1 + RIDGE)
    factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
    coefficients = np.ascontiguousarray(linalg.cho_solve(factor, outputs - offsets, check_finite=False))
    return KernelRidge(origin, scales / unit, centers / unit, coefficients, offsets), distances


def _on_grid(points: Array) -> Array:
    """Round to small whole numbers. Their products are exact, so BLAS may sum them in any order."""
    return np.asarray(np.rint(points * (GRID / np.maximum(lengths(points) / FARTHEST, 1))[:, None]))


def _padded(points: Array) -> Array:
    """With `_table`, one product gives squared distances."""
    return np.column_stack([points, np.einsum("ij,ij->i", points, points), np.ones(len(points), np.float32)])


def _table(points: Array) -> Array:
    return np.vstack([-2 * points.T, np.ones(len(points), np.float32), np.einsum("ij,ij->i", points, points)])


def _laplace(squared: Array) -> Array:
    distances = np.sqrt(squared, out=squared)
    return np.asarray(np.exp(np.negative(distances, out=distances), out=distances))


def _shares(scores: Array) -> Array:
    return normalized(np.maximum(scores, np.float32(1e-6)))
