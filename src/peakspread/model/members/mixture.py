"""A Gaussian mixture with one shared covariance, fitted by EM to the unlabeled rows too.

It suits round classes that have no gap between them, where a graph finds no place to cut.
"""

from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from peakspread.model.members.linear import LinearModel
from peakspread.model.members.member import Member, Opinion, Stage
from peakspread.model.splits import stratified_folds, stratified_sample
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax, typical_margin
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_each
from peakspread.structure.placed_rows import PlacedRows

SAMPLE_SIZE = 4000  # of unlabeled rows, and of labeled ones
N_STEPS = 6
LABEL_WEIGHT = 10.0  # a label counts as this many unlabeled rows
SHRINKAGE = 0.02  # of the covariance toward a sphere
# Real classes are no Gaussians, so the model is surer than it should be, the more so the more dimensions.
# Unless its logits are tempered, EM only confirms its start.
FEW_DIMENSIONS = 8  # up to here they are not
FINAL_TEMPERING = 0.7
MIN_MARGIN = (
    4.0  # in nats, of a typical row. Tempering classes that are harder to tell apart would merge them
)
N_FOLDS = 5
MANY_LABELS = 30  # a class; with so many, one label hardly moves the mixture


class LinearInPoints(LinearModel):
    KIND: ClassVar[str] = "linear in points"

    def probabilities(self, rows: PlacedRows) -> Array:
        return softmax(self.logits(rows.points))


class _Gaussians(NamedTuple):
    sizes: Array  # (n_classes,) in unlabeled rows
    means: Array  # (n_components, n_classes)
    precision: Array  # (n_components, n_components), tempered
    coefficients: Array  # with a shared covariance, the logits are linear in the points
    intercepts: Array

    def logits(self, points: Array) -> Array:
        return np.asarray(points @ self.coefficients + self.intercepts)


class GaussianMixture(Member):
    """Takes a few steps of EM, starting from the classes that the other members give the unlabeled rows."""

    stage = Stage.REFINEMENT
    model_type = LinearInPoints

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        assert consensus is not None
        structure = training.structure
        sampled_rows = spread_rows(len(structure.pool), SAMPLE_SIZE)
        origin = structure.points[sampled_rows].mean(axis=0)
        unlabeled = (structure.points[sampled_rows] - origin).astype(float)
        labeled = training.rows.points - origin
        sampled_labels = stratified_sample(training.targets.classes, SAMPLE_SIZE)

        clusters = structure.clusters.of_row[structure.anchors.nearest[sampled_rows]]
        masses = training.targets.masses(sampled_labels)
        gaussians = _fit_gaussians(
            unlabeled, consensus.of_clusters[clusters], labeled[sampled_labels], masses
        )
        intercepts = gaussians.intercepts - origin @ gaussians.coefficients
        model = LinearInPoints(gaussians.coefficients.astype(np.float32), intercepts.astype(np.float32))

        held_out = _without_own_label(gaussians, labeled, training)
        has_few_labels = len(training) < MANY_LABELS * training.n_classes
        leaks = has_few_labels and unlabeled.shape[1] > FEW_DIMENSIONS
        strict = partial(_cross_validate, unlabeled, labeled, sampled_labels, training) if leaks else None
        return {
            "mixture": Opinion(model.probabilities(training.centers), held_out, model, strict_held_out=strict)
        }


def _without_own_label(gaussians: _Gaussians, labeled: Array, training: TrainingSet) -> Array:
    """Approximate the held-out results: without a label, its class's mean lies a little farther from it."""
    points = labeled[training.held_out]
    classes = training.targets.classes[training.held_out]
    own_weights = LABEL_WEIGHT * training.targets.weights[training.held_out]
    sizes = gaussians.sizes[classes]
    stretch = sizes / np.maximum(sizes - own_weights, 1)
    from_mean = points - gaussians.means.T[classes]
    squared_distances = np.einsum("ij,ij->i", from_mean @ gaussians.precision, from_mean)
    logits = gaussians.logits(points)
    logits[np.arange(len(points)), classes] -= (stretch**2 - 1) * squared_distances / 2
    return softmax(logits)


def _cross_validate(unlabeled: Array, labeled: Array, sampled_labels: Array, training: TrainingSet) -> Array:
    """Fit afresh without each fold, and return the held-out results.

    In many dimensions a label also draws unlabeled rows into its class, which only a start without it undoes.
    Each unlabeled row therefore starts in the class of its nearest remaining label.
    """
    folds = stratified_folds(training.targets.classes, N_FOLDS)
    masses = training.targets.masses(sampled_labels)
    rounded = unlabeled.astype(np.float32)
    logits = np.empty((len(training.held_out), training.n_classes))

    def fit_without(fold: int) -> None:
        is_kept = folds[sampled_labels] != fold
        kept = labeled[sampled_labels[is_kept]]
        nearest = (np.square(kept).sum(axis=1) - 2 * rounded @ kept.T).argmin(axis=1)
        gaussians = _fit_gaussians(unlabeled, masses[is_kept][nearest], kept, masses[is_kept])
        in_fold = folds[training.held_out] == fold
        logits[in_fold] = gaussians.logits(labeled[training.held_out[in_fold]])

    map_each(fit_without, np.unique(folds[training.held_out]).tolist())
    return softmax(logits)


def _fit_gaussians(unlabeled: Array, responsibilities: Array, labeled: Array, masses: Array) -> _Gaussians:
    """Run EM on centered points.

    `responsibilities` are the `unlabeled` points' probabilities of each class at the start. The `masses` of
    the `labeled` points are their weighted targets, which stay fixed.
    """
    n_components = unlabeled.shape[1]
    labeled = labeled.astype(float)
    masses = LABEL_WEIGHT * masses
    scatter = unlabeled.T @ unlabeled + (labeled.T * masses.sum(axis=1)) @ labeled
    labeled_sums = labeled.T @ masses
    labeled_sizes = masses.sum(axis=0)
    tempering = min(1, (FEW_DIMENSIONS / n_components) ** 0.25)
    for step in range(N_STEPS):
        sizes = np.einsum("ij->j", responsibilities, dtype=float) + labeled_sizes + 1e-9
        means = (unlabeled.T @ responsibilities + labeled_sums) / sizes
        covariance = (scatter - (means * sizes) @ means.T) / sizes.sum()
        # The second term keeps classes that are single points from having no variance at all.
        added_variance = SHRINKAGE * abs(covariance.trace()) + 1e-7 * scatter.trace() / sizes.sum()
        precision = np.linalg.inv(covariance + (added_variance / n_components + 1e-30) * np.eye(n_components))
        coefficients = precision @ means
        intercepts = -np.einsum("ij,ij->j", means, coefficients) / 2
        if step == N_STEPS - 1:
            break
        log_likelihoods = unlabeled @ coefficients + intercepts
        margin = typical_margin(log_likelihoods[::8] + np.log(sizes))
        power = max(tempering, min(1, MIN_MARGIN / margin))
        responsibilities = softmax(power * log_likelihoods + np.log(sizes))
    power = FINAL_TEMPERING * tempering
    return _Gaussians(
        sizes, means, power * precision, power * coefficients, power * intercepts + np.log(sizes)
    )
