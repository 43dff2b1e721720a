"""Multinomial logistic regression, for classes that many columns each say a little about."""

from typing import ClassVar

import numpy as np

from peakspread.model.members.linear import LinearModel
from peakspread.model.members.member import Member, Opinion
from peakspread.model.splits import stratified_folds, stratified_sample
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax
from peakspread.structure.placed_rows import PlacedRows

N_FOLDS = 5
N_STEPS = 30
RIDGE = 1.0
MAX_LABELS = 10_000
MAX_TARGET_VALUES = 200_000  # labels times classes
INTERCEPT = 10.0  # the value of a constant column, so large that the penalty all but spares it
CURVATURE = 0.4  # of the log loss along a unit input. It never exceeds 0.5 (Böhning 1992)


class LinearInDesign(LinearModel):
    KIND: ClassVar[str] = "linear"

    def probabilities(self, rows: PlacedRows) -> Array:
        return softmax(self.logits(rows.design_matrix))


class LogisticRegression(Member):
    """Fits the folds' models and the final one together, so that they share each matrix product."""

    model_type = LinearInDesign

    def applies(self, training: TrainingSet) -> bool:
        """There must be room for two labels a class."""
        return 2 * training.n_classes**2 <= MAX_TARGET_VALUES

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        X = training.rows.design_matrix
        targets = training.targets
        folds = stratified_folds(targets.classes, N_FOLDS)
        sampled = stratified_sample(targets.classes, min(MAX_LABELS, MAX_TARGET_VALUES // training.n_classes))

        # On its principal axes the inputs are orthogonal, which lets a few gradient steps converge.
        mean = X[sampled].mean(axis=0)
        centered = X[sampled] - mean
        is_wide = len(sampled) <= len(mean)
        _, _, axes = np.linalg.svd(centered if is_wide else centered.T @ centered, full_matrices=False)
        inputs = np.column_stack([centered @ axes.T, np.full(len(sampled), INTERCEPT, np.float32)])

        # No row is in a fold numbered N_FOLDS, so the last fit sees them all.
        is_seen = folds[sampled] != np.arange(N_FOLDS + 1)[:, None]
        solutions = _descend(inputs, targets.dense(sampled), is_seen * targets.weights[sampled])
        models = []
        for solution in solutions.swapaxes(0, 1):
            coefficients = axes.T @ solution[:, :-1].T
            models.append(LinearInDesign(coefficients, INTERCEPT * solution[:, -1] - mean @ coefficients))

        logits = np.empty((len(training.held_out), training.n_classes), np.float32)
        for fold in range(N_FOLDS):
            in_fold = folds[training.held_out] == fold
            logits[in_fold] = models[fold].logits(X[training.held_out[in_fold]])
        return {"logistic": Opinion(models[-1].probabilities(training.centers), softmax(logits), models[-1])}


def _descend(inputs: Array, targets: Array, weights: Array) -> Array:
    """Minimize the penalized log loss by Nesterov's method, for several weightings of the rows at once.

    `inputs` is (n_rows, n_inputs) with orthogonal columns, `targets` (n_rows, n_classes) and `weights`
    (n_fits, n_rows). The coefficients come back with shape (n_classes, n_fits, n_inputs).
    """
    n_rows, n_inputs = inputs.shape
    curvatures = CURVATURE * np.einsum("ij,ij->j", inputs, inputs) + RIDGE
    weighted_targets = np.ascontiguousarray(targets.T)[:, None] * weights  # (n_classes, n_fits, n_rows)
    coefficients = np.zeros((targets.shape[1], len(weights), n_inputs), np.float32)
    lookahead = coefficients
    for step in range(N_STEPS):
        # One table holds in turn the logits, the weighted probabilities and the residuals.
        table = (lookahead.reshape(-1, n_inputs) @ inputs.T).reshape(weighted_targets.shape)
        table -= table.max(axis=0)
        np.exp(np.maximum(table, -30, out=table), out=table)
        table *= weights / table.sum(axis=0)
        table -= weighted_targets
        gradient = (table.reshape(-1, n_rows) @ inputs).reshape(coefficients.shape) + RIDGE * lookahead
        previous = coefficients
        coefficients = lookahead - gradient / curvatures
        lookahead = coefficients + step / (step + 3) * (coefficients - previous)
    return coefficients
