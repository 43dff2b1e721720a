"""Multinomial logistic regression, for classes that many columns each say a little about."""

from typing import NamedTuple

import numpy as np

from peakspread.model.members.member import Lesson, Member, at_most, folds, modeled
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.products import product
from peakspread.structure.design import Rows

N_FOLDS, N_STEPS = 5, 30
RIDGE = 1.0
MAX_LABELS, MAX_ENTRIES = 10_000, 200_000  # the second counts labels times classes
INTERCEPT = 10.0  # the value of a constant column, so large that the penalty all but spares it


class Linear(NamedTuple):
    slopes: Array
    offsets: Array
    on_points: bool = False  # it reads the points, and not the design

    def probabilities(self, rows: Rows) -> Array:
        return softmax(product(rows.points if self.on_points else rows.design, self.slopes) + self.offsets)


def fit_logistic(lesson: Lesson) -> dict[str, Member]:
    seeds, X, checked = lesson.seeds, lesson.rows.design, lesson.checked
    n_classes, fold = len(seeds.class_counts), folds(seeds, N_FOLDS)
    if 2 * n_classes**2 > MAX_ENTRIES:
        return {}
    chosen = at_most(min(MAX_LABELS, MAX_ENTRIES // n_classes), seeds)
    mean = X[chosen].mean(axis=0)
    centered = X[chosen] - mean
    axes = np.linalg.svd(centered if len(chosen) <= len(mean) else centered.T @ centered, False)[2]
    inputs = np.column_stack([centered @ axes.T, np.full(len(chosen), INTERCEPT, np.float32)])
    taught = fold[chosen] != np.arange(N_FOLDS + 1)[:, None]  # the last fit leaves out none
    models = []
    for weights in _descend(inputs, seeds.one_hot(chosen).T, taught).swapaxes(0, 1):
        slopes = axes.T @ weights[:, :-1].T
        models.append(Linear(slopes, INTERCEPT * weights[:, -1] - mean @ slopes))
    scores = np.empty((len(checked), n_classes), np.float32)
    for number, (slopes, offsets, _) in enumerate(models[:-1]):
        own = fold[checked] == number
        scores[own] = X[checked[own]] @ slopes + offsets
    return {"logistic": modeled(models[-1], softmax(scores), lesson)}


def _descend(inputs: Array, one_hot: Array, taught: Array) -> Array:
    """Run Nesterov's method for all folds at once. Return weights of shape (n_classes, n_fits, n_inputs).

    The inputs are orthogonal, so a diagonal bounds the curvature (Böhning 1992).
    """
    curvature = 0.4 * np.einsum("ij,ij->j", inputs, inputs) + RIDGE
    weights = ahead = np.zeros((len(one_hot), len(taught), inputs.shape[1]), np.float32)
    targets, taught = (one_hot[:, None] & taught).astype(np.float32), taught.astype(np.float32)
    for step in range(N_STEPS):
        table = (ahead.reshape(-1, inputs.shape[1]) @ inputs.T).reshape(targets.shape)
        table -= table.max(axis=0)
        np.exp(np.maximum(table, -30, out=table), out=table)
        table *= taught / table.sum(axis=0)
        table -= targets
        gradient = (table.reshape(-1, len(inputs)) @ inputs).reshape(weights.shape) + RIDGE * ahead
        previous, weights = weights, ahead - gradient / curvature
        ahead = weights + step / (step + 3) * (weights - previous)
    return weights
