"""Extremely randomized trees, which find the few columns that matter and their thresholds."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.stages.arrays import Array
from peakspread.stages.design import Rows
from peakspread.stages.members.member import Lesson, Member, folds, modeled
from peakspread.stages.probabilities import normalized
from peakspread.stages.threads import map_blocks
from peakspread.stages.trees import Grower, Growth, Tree, Trees, averaging, sketch, with_weights

N_TREES, N_FOLDS = 100, 10
MAX_TRIES = 32
MAX_ROWS = 12_000  # for each tree; this bounds the model's size


class Forest(NamedTuple):
    trees: Trees
    n_classes: int

    def probabilities(self, rows: Rows) -> Array:
        return normalized(self.trees.vote(rows.design, self.n_classes))


def fit_forest(lesson: Lesson) -> dict[str, Member]:
    """Each tree leaves out one fold, so the trees of a fold give its held-out results."""
    seeds, X = lesson.seeds, lesson.rows.design
    n_classes, fold = len(seeds.class_counts), folds(seeds, N_FOLDS)
    weights = (seeds.class_counts.max() / seeds.class_counts)[seeds.codes] ** 0.5  # rare classes get a say
    targets = with_weights(sketch(n_classes)[seeds.codes] * weights[:, None], weights)
    grower = Grower(X, Growth(n_tries=min(1 + round(0.6 * X.shape[1]), MAX_TRIES)))

    def grow(number: int) -> Tree:
        rows = np.flatnonzero(fold != number % N_FOLDS)
        if len(rows) > MAX_ROWS:
            rows = rows[np.random.default_rng(number).random(len(rows)) * len(rows) < MAX_ROWS]
        return grower.grow(targets, rows, number)

    step = N_TREES if X.size < 2000 else 5  # threads would cost small trees more than they save
    groves = map_blocks(lambda some: [grow(number) for number in range(N_TREES)[some]], N_TREES, step)
    one_hot = sparse.csr_array((np.ones(len(X), np.float32), seeds.codes, np.arange(len(X) + 1)))
    trees = averaging([tree for grove in groves for tree in grove], one_hot)
    held_out = np.empty((len(lesson.checked), n_classes), np.float32)
    for number in range(N_FOLDS):
        own = fold[lesson.checked] == number
        held_out[own] = trees.vote(X[lesson.checked[own]], n_classes, slice(number, None, N_FOLDS))
    return {"forest": modeled(Forest(trees, n_classes), normalized(held_out), lesson)}
