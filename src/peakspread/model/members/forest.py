"""Extremely randomized trees, which find the few columns that matter and their thresholds."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from peakspread.model.members.member import Member, Opinion
from peakspread.model.saving import Arrays, Dimensions, pack_trees, unpack_trees
from peakspread.model.splits import stratified_folds
from peakspread.model.targets import Targets
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized
from peakspread.numerics.threads import map_each
from peakspread.numerics.trees import Grower, Growth, Tree, Trees, averaging, sketch, with_weights
from peakspread.structure.placed_rows import PlacedRows

N_FOLDS = 10
TREES_A_FOLD = 10
PILOT_TREES = 3  # of a fold's trees, these come first and try all columns alike
FOCUS = 0.6  # the share of the later trees' tries that go to the columns that served the pilot trees
TRIED_SHARE = 0.35  # of the columns, at each node
MAX_TRIES = 24
PILOT_BUDGET = 30_000  # labels times tries; with few labels, pilot trees can afford to search a wide table
MAX_ROWS = 12_000  # for each tree; this bounds the model's size
MIN_VALUES_FOR_THREADS = 2000  # threads would cost smaller trees more than they save


@dataclass(frozen=True, eq=False)
class Forest:
    """Each leaf holds the classes' shares among the training rows that reached it."""

    KIND: ClassVar[str] = "forest"

    trees: Trees
    n_classes: int

    def probabilities(self, rows: PlacedRows) -> Array:
        return normalized(self.trees.vote(rows.design_matrix, self.n_classes))

    def to_arrays(self) -> Arrays:
        return pack_trees(self.trees)

    @classmethod
    def from_arrays(cls, arrays: Arrays, dimensions: Dimensions) -> Self:
        return cls(unpack_trees(arrays, dimensions.n_design, dimensions.n_classes), dimensions.n_classes)


class ExtraTrees(Member):
    """Each tree leaves out one fold, so the trees of a fold give its held-out results at no extra cost.

    As in an iterative random forest (Basu et al. 2018), later trees favor the columns that earlier ones used.
    """

    model_type = Forest

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        X = training.rows.design_matrix
        targets = training.targets
        folds = stratified_folds(targets.classes, N_FOLDS)
        n_tries = min(1 + round(TRIED_SHARE * X.shape[1]), MAX_TRIES)
        n_pilot_tries = max(n_tries, min(X.shape[1] // 2, PILOT_BUDGET // len(X)))
        pilot_grower = Grower(X, Growth(n_pilot_tries))
        split_targets = _split_targets(targets)

        def grow_without(fold: int) -> list[Tree]:
            return _grow_trees(pilot_grower, n_tries, split_targets, np.flatnonzero(folds != fold), seed=fold)

        by_fold = map_each(grow_without, range(N_FOLDS), threaded=X.size >= MIN_VALUES_FOR_THREADS)
        masses = targets.probabilities * targets.weights[:, None]
        trees = averaging([tree for grown in by_fold for tree in grown], masses.tocsr())

        held_out = np.empty((len(training.held_out), training.n_classes), np.float32)
        for fold in range(N_FOLDS):
            in_fold = folds[training.held_out] == fold
            trees_of_fold = slice(fold * TREES_A_FOLD, (fold + 1) * TREES_A_FOLD)
            held_out[in_fold] = trees.vote(X[training.held_out[in_fold]], training.n_classes, trees_of_fold)
        model = Forest(trees, training.n_classes)
        return {"forest": Opinion(model.probabilities(training.centers), normalized(held_out), model)}


def _split_targets(targets: Targets) -> Array:
    """The weighted outputs whose variance the splits reduce.

    Rare classes weigh more, or no split would seek them.
    """
    rarity = np.sqrt(targets.class_masses.max() / targets.class_masses)
    weights = targets.weights * (targets.probabilities @ rarity)
    outputs = targets.probabilities @ sketch(targets.n_classes)
    return with_weights(outputs * weights[:, None], weights)


def _grow_trees(pilot_grower: Grower, n_tries: int, targets: Array, rows: Array, seed: int) -> list[Tree]:
    """Grow one fold's trees on these `rows`: the pilot trees, and then those that follow them."""
    rng = np.random.default_rng(seed)

    def grow(grower: Grower) -> Tree:
        drawn = rows if len(rows) <= MAX_ROWS else rows[rng.random(len(rows)) * len(rows) < MAX_ROWS]
        return grower.grow(targets, drawn, int(rng.integers(2**16)))

    pilots = [grow(pilot_grower) for _ in range(PILOT_TREES)]
    focused_grower = pilot_grower.favoring(pilots, FOCUS, Growth(n_tries))
    return pilots + [grow(focused_grower) for _ in range(TREES_A_FOLD - PILOT_TREES)]
