"""Gradient boosting (Friedman 2001), which overtakes a forest once there are many labels."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from peakspread.model.members.member import Member, Opinion
from peakspread.model.saving import Arrays, Dimensions, floats, pack_trees, unpack_trees
from peakspread.model.splits import stratified_folds
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.threads import map_each
from peakspread.numerics.trees import Grower, Growth, Tree, Trees, join, sketch, with_weights
from peakspread.structure.placed_rows import PlacedRows

MIN_LABELS = 600
MAX_CLASSES = 32  # every leaf holds a value for each class
N_FOLDS = 4
MAX_ROUNDS = 120
PATIENCE = 6  # rounds without a gain on the left-out fold, after which boosting stops
LEARNING_RATE = 0.25
RIDGE = 1.0  # on a leaf's values
MAX_STEP = 4  # Newton's step overshoots where a class is rare
ROW_SHARE = 0.8  # of the training rows, for each tree
MAX_ROWS = 20_000  # for each tree
MAX_TRIES = 14  # columns tried at each node
N_CUTS = 4  # thresholds tried in each of those


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """The trees' values add up to the classes' logits."""

    KIND: ClassVar[str] = "boosted trees"

    trees: Trees
    intercepts: Array  # (n_classes,)

    def probabilities(self, rows: PlacedRows) -> Array:
        return softmax(self.trees.vote(rows.design_matrix, len(self.intercepts)) + self.intercepts)

    def to_arrays(self) -> Arrays:
        return pack_trees(self.trees) | {"intercepts": self.intercepts}

    @classmethod
    def from_arrays(cls, arrays: Arrays, dimensions: Dimensions) -> Self:
        trees = unpack_trees(arrays, dimensions.n_design, dimensions.n_classes)
        return cls(trees, floats(arrays["intercepts"], dimensions.n_classes))


class _Run(NamedTuple):
    """The result of boosting without one fold."""

    trees: list[Tree]
    values: list[Array]  # for each tree, (n_nodes, n_classes)
    logits: Array  # (n_rows, n_classes) of all training rows, the left-out ones too


class Boosting(Member):
    """Boosts once without each fold, until that fold stops gaining, and averages the runs' logits."""

    model_type = BoostedTrees

    def applies(self, training: TrainingSet) -> bool:
        return len(training) >= MIN_LABELS and training.n_classes <= MAX_CLASSES

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        X = training.rows.design_matrix
        targets = training.targets
        folds = stratified_folds(targets.classes, N_FOLDS)
        intercepts = np.log(targets.class_masses / targets.weights.sum(), dtype=np.float32)
        n_tries = min(2 + X.shape[1] // 2, MAX_TRIES)
        max_depth = 1 + round(np.log2(len(X)) / 2)
        grower = Grower(X, Growth(n_tries, N_CUTS, max_depth, least_weight=1.0))
        wanted = targets.dense()

        def boost_without(fold: int) -> _Run:
            return _boost(grower, X, wanted, targets.weights, intercepts, left_out=folds == fold, seed=fold)

        runs = map_each(boost_without, range(N_FOLDS))
        trees = [tree for run in runs for tree in run.trees]
        values = np.vstack([values for run in runs for values in run.values]) / N_FOLDS
        model = BoostedTrees(join(trees, values), intercepts)
        logits_by_fold = np.array([run.logits for run in runs])
        held_out = softmax(logits_by_fold[folds[training.held_out], training.held_out])
        return {"boosting": Opinion(model.probabilities(training.centers), held_out, model)}


def _boost(
    grower: Grower, X: Array, wanted: Array, weights: Array, intercepts: Array, left_out: Array, seed: int
) -> _Run:
    """Fit trees by Newton steps to the `wanted` probabilities of the rows of `X` that are not `left_out`."""
    rng = np.random.default_rng(seed)
    fitted_rows = np.flatnonzero(~left_out)
    row_share = min(ROW_SHARE, MAX_ROWS / len(fitted_rows))
    to_outputs = sketch(len(intercepts))
    weights = weights[:, None]
    left_out_masses = wanted[left_out] * weights[left_out]
    run = _Run([], [], np.tile(intercepts, (len(X), 1)))
    losses = []
    for number in range(MAX_ROUNDS):
        predicted = softmax(run.logits)
        losses.append(-np.vdot(left_out_masses, np.log(predicted[left_out] + 1e-6)))
        if number - np.argmin(losses) >= PATIENCE:
            break
        gradients = weights * (wanted - predicted)
        curvatures = weights * predicted * (1 - predicted)
        # The small constant keeps a row that is confidently wrong from having no weight.
        row_curvatures = np.einsum("ij->i", curvatures) + 0.02 * weights[:, 0]
        drawn = fitted_rows[rng.random(len(fitted_rows)) < row_share]
        tree = grower.grow(
            with_weights(gradients @ to_outputs, row_curvatures), drawn, seed * MAX_ROUNDS + number
        )
        steps = _sum_by_leaf(tree, gradients) / (_sum_by_leaf(tree, curvatures) + RIDGE)
        values = LEARNING_RATE * np.clip(steps, -MAX_STEP, MAX_STEP)
        run.trees.append(tree)
        run.values.append(values)
        run.logits[:] += join([tree], values).vote(X, len(intercepts))
    return run


def _sum_by_leaf(tree: Tree, table: Array) -> Array:
    """Sum the rows of `table` that the tree was grown on, with shape (n_nodes, n_classes)."""
    grown_on = table.take(tree.rows, axis=0)
    return np.column_stack([np.bincount(tree.leaves, column, len(tree.child)) for column in grown_on.T])
