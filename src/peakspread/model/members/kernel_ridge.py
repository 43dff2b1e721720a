"""Kernel ridge regression with a Laplace kernel, in a metric learned from the function's own gradients.

This is a recursive feature machine (Radhakrishnan, Beaglehole, Pandit and Belkin 2024), with one weight a
column.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import linalg

from peakspread.model.members.member import Member, Opinion
from peakspread.model.saving import Arrays, Dimensions, floats, require
from peakspread.model.splits import stratified_folds, stratified_sample
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized
from peakspread.numerics.products import product
from peakspread.numerics.threads import map_each
from peakspread.numerics.trees import sketch
from peakspread.structure.placed_rows import PlacedRows
from peakspread.structure.space.blocks import lengths

N_FOLDS = 5
N_METRIC_ROUNDS = 2
BANDWIDTH = 3.0  # in mean distances between the labeled rows
RIDGE = 0.05
MIN_RELEVANCE = 0.05  # of the mean, so that no column is ruled out on a few labels
MAX_LABELS = 2000  # the solve is cubic in them
METRIC_LABELS = 500  # enough to learn the metric from
N_GRADIENTS = 200  # labeled rows at which the gradient is taken
MAX_CLASSES = 250  # a row costs labels times classes, and with more each class keeps too few labels
MIN_LABELS_FOR_THREADS = 100
GRID = 512  # steps in a bandwidth, when coordinates are rounded to whole numbers
FARTHEST = 3.9  # bandwidths from the origin. Squared distances on the grid then stay below 2²⁴
TILE = 2**16  # kernel values worked on at a time, which stay in the processor's cache


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """Scores a row x by intercepts + Σ coefficients · exp(−‖(x − origin) · scales − center‖)."""

    KIND: ClassVar[str] = "laplace kernel"

    origin: Array  # (n_design,)
    scales: Array  # (n_design,) the learned metric
    centers: Array  # (n_centers, n_design) the labeled rows, shifted and scaled
    coefficients: Array  # (n_centers, n_classes)
    intercepts: Array  # (n_classes,)

    def probabilities(self, rows: PlacedRows) -> Array:
        return _as_probabilities(self.scores(rows.design_matrix))

    def scores(self, X: Array) -> Array:
        """The regression's value for each row of the design matrix `X` and each class."""
        left = _left_factor(_on_grid((X - self.origin) * self.scales))
        right = _right_factor(_on_grid(self.centers)) / GRID**2
        coefficients = np.asfortranarray(self.coefficients)
        scores = np.empty((len(X), len(self.intercepts)), np.float32)
        step = 64 + TILE // len(self.centers)
        for start in range(0, len(X), step):
            tile = slice(start, start + step)
            scores[tile] = product(_laplace(left[tile] @ right), coefficients)
        return np.asarray(scores + self.intercepts)

    def to_arrays(self) -> Arrays:
        return {
            "scaling": np.stack([self.origin, self.scales]),
            "centers": self.centers,
            "weights": self.coefficients,
            "intercepts": self.intercepts,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, dimensions: Dimensions) -> Self:
        n_centers = len(arrays["centers"])
        require(n_centers)
        origin, scales = floats(arrays["scaling"], 2, dimensions.n_design)
        centers = floats(arrays["centers"], n_centers, dimensions.n_design)
        coefficients = floats(arrays["weights"], n_centers, dimensions.n_classes)
        return cls(origin, scales, centers, coefficients, floats(arrays["intercepts"], dimensions.n_classes))


class LearnedKernelRidge(Member):
    """The metric is learned again without each fold, or it would flatter the held-out results."""

    model_type = KernelRidge

    def applies(self, training: TrainingSet) -> bool:
        return training.n_classes <= MAX_CLASSES

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        X = training.rows.design_matrix
        targets = training.targets
        sampled = stratified_sample(targets.classes, MAX_LABELS)
        sampled_targets = targets.dense(sampled)
        folds = stratified_folds(targets.classes, N_FOLDS)
        held_out = np.empty((len(training.held_out), training.n_classes), np.float32)

        def fit_without(fold: int) -> KernelRidge:
            is_kept = folds[sampled] != fold
            inputs = X[sampled[is_kept]]
            outputs = sampled_targets[is_kept]
            weights = targets.weights[sampled[is_kept]]
            first = slice(METRIC_LABELS)
            scales = _learn_metric(inputs[first], outputs[first], weights[first])
            model, _ = _solve(inputs, outputs, weights, scales)
            in_fold = folds[training.held_out] == fold
            held_out[in_fold] = model.scores(X[training.held_out[in_fold]])
            return model

        # No row is in a fold numbered N_FOLDS, so the last fit sees them all.
        left_out = [*np.unique(folds[training.held_out]).tolist(), N_FOLDS]
        model = map_each(fit_without, left_out, threaded=len(sampled) >= MIN_LABELS_FOR_THREADS)[-1]
        of_clusters = model.probabilities(training.centers)
        return {
            "kernel ridge": Opinion(of_clusters, _as_probabilities(held_out), model, relevance=model.scales)
        }


def _learn_metric(X: Array, targets: Array, weights: Array) -> Array:
    """Return a scale for each column of `X`: the root mean square of the fitted function's slope along it."""
    scales = np.ones(X.shape[1], np.float32)
    outputs = targets @ sketch(targets.shape[1])
    for _ in range(N_METRIC_ROUNDS):
        model, distances = _solve(X, outputs, weights, scales)
        distances = distances[:N_GRADIENTS]
        probes = model.centers[:N_GRADIENTS]
        # A center's gradient at a probe is this times the step from probe to center. At its peak it has none.
        steepness = np.where(distances > 1e-3, np.exp(-distances) / (distances + 1e-9), 0)
        squared_slopes = np.zeros(X.shape[1])
        for coefficients in model.coefficients.T:
            pulls = steepness * coefficients
            gradients = pulls @ model.centers - pulls.sum(axis=1, keepdims=True) * probes
            squared_slopes += np.einsum("ij,ij->j", gradients, gradients) * np.square(scales)
        scales = np.sqrt(squared_slopes / (squared_slopes.mean() or 1) + MIN_RELEVANCE, dtype=np.float32)
    return scales


def _solve(X: Array, outputs: Array, weights: Array, scales: Array) -> tuple[KernelRidge, Array]:
    """Regress the `outputs` on `X`. Return the model, and the distances between its centers in bandwidths."""
    origin = X.mean(axis=0)
    intercepts = weights @ outputs / weights.sum()
    centers = (X - origin) * scales
    squared = _left_factor(centers) @ _right_factor(centers)
    distances = np.sqrt(np.abs(squared))  # rounding may leave a square below 0
    np.fill_diagonal(distances, 0)
    bandwidth = BANDWIDTH * distances.mean() or np.float32(1)
    distances /= bandwidth
    system = np.exp(-distances)
    np.fill_diagonal(system, 1 + RIDGE / weights)
    factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
    coefficients = np.ascontiguousarray(linalg.cho_solve(factor, outputs - intercepts, check_finite=False))
    return KernelRidge(origin, scales / bandwidth, centers / bandwidth, coefficients, intercepts), distances


def _on_grid(points: Array) -> Array:
    """Round to small whole numbers, after pulling far points in.

    Their products are exact in whatever order BLAS sums them, so a row's result does not depend on its batch.
    """
    shrinkage = np.maximum(lengths(points) / FARTHEST, 1)
    return np.asarray(np.rint(points * (GRID / shrinkage)[:, None]))


def _left_factor(points: Array) -> Array:
    """`_left_factor(a) @ _right_factor(b)` is the table of squared distances ‖a‖² − 2a·b + ‖b‖²."""
    return np.column_stack([points, np.einsum("ij,ij->i", points, points), np.ones(len(points), np.float32)])


def _right_factor(points: Array) -> Array:
    return np.vstack([-2 * points.T, np.ones(len(points), np.float32), np.einsum("ij,ij->i", points, points)])


def _laplace(squared: Array) -> Array:
    """exp(−distance), in the place of the `squared` distances."""
    distances = np.sqrt(squared, out=squared)
    return np.asarray(np.exp(np.negative(distances, out=distances), out=distances))


def _as_probabilities(scores: Array) -> Array:
    return normalized(np.maximum(scores, np.float32(1e-6)))
