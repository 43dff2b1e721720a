"""Gradient boosting (Friedman 2001), which overtakes a forest once there are many labels."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from peakspread.model.members.member import Lesson, Member, folds, modeled
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.threads import map_each
from peakspread.numerics.trees import Grower, Growth, Tree, Trees, join, sketch, with_weights
from peakspread.structure.design import Rows

LEAST_LABELS = 600
MAX_CLASSES = 32  # every leaf holds a value for each class
N_FOLDS, MAX_ROUNDS, PATIENCE = 4, 120, 6
RATE, RIDGE = 0.25, 1.0
MAX_ROWS, MAX_TRIES, N_CUTS = 20_000, 14, 4  # for each tree, each node, and each try


class Boosted(NamedTuple):
    trees: Trees
    offsets: Array

    def probabilities(self, rows: Rows) -> Array:
        return softmax(self.trees.vote(rows.design, len(self.offsets)) + self.offsets)


def fit_boosting(lesson: Lesson) -> dict[str, Member]:
    """Boost once without each fold, until that fold stops gaining, and average the scores."""
    seeds, X = lesson.seeds, lesson.rows.design
    if len(X) < LEAST_LABELS or len(seeds.class_counts) > MAX_CLASSES:
        return {}
    fold, offsets = folds(seeds, N_FOLDS), np.log(seeds.class_counts / len(X), dtype=np.float32)
    depth = 1 + round(np.log2(len(X)) / 2)
    grower = Grower(X, Growth(min(2 + X.shape[1] // 2, MAX_TRIES), N_CUTS, depth, least_weight=1.0))
    one_hot = seeds.one_hot(np.arange(len(X)))
    runs = map_each(lambda k: _boost(grower, X, one_hot, offsets, fold == k, k), range(N_FOLDS))
    trees, values, scores = zip(*runs, strict=True)
    model = Boosted(join([*chain(*trees)], np.vstack([*chain(*values)]) / N_FOLDS), offsets)
    held_out = softmax(np.array(scores)[fold[lesson.checked], lesson.checked])
    return {"boosting": modeled(model, held_out, lesson)}


def _boost(
    grower: Grower, X: Array, one_hot: Array, offsets: Array, left_out: Array, seed: int
) -> tuple[list[Tree], list[Array], Array]:
    """Return the trees, the values of their nodes, and every row's final scores."""
    rng, taught, outputs = np.random.default_rng(seed), np.flatnonzero(~left_out), sketch(len(offsets))
    scores, share = np.tile(offsets, (len(X), 1)), min(0.8, MAX_ROWS / len(taught))
    trees, values, losses = [], [], []
    for number in range(MAX_ROUNDS):
        table = softmax(scores)
        losses.append(-np.log(table[left_out][one_hot[left_out]] + 1e-6).sum())
        if number - np.argmin(losses) >= PATIENCE:
            break
        gradients, curvatures = one_hot - table, table * (1 - table)
        targets = with_weights(gradients @ outputs, np.einsum("ij->i", curvatures) + 0.02)
        tree = grower.grow(targets, taught[rng.random(len(taught)) < share], seed * MAX_ROUNDS + number)
        steps = _by_leaf(tree, gradients) / (_by_leaf(tree, curvatures) + RIDGE)
        trees.append(tree)
        values.append(RATE * np.clip(steps, -4, 4))  # Newton's step overshoots where a class is rare
        scores += join([tree], values[-1]).vote(X, len(offsets))
    return trees, values, scores


def _by_leaf(tree: Tree, table: Array) -> Array:
    lines = table.take(tree.rows, axis=0)
    return np.column_stack([np.bincount(tree.leaves, column, len(tree.child)) for column in lines.T])
