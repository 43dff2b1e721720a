"""Extremely randomized trees, which find the few columns that matter and their thresholds."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.model.members.member import Lesson, Member, folds, modeled
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized
from peakspread.numerics.threads import map_blocks
from peakspread.numerics.trees import Grower, Growth, Tree, Trees, averaging, sketch, with_weights
from peakspread.structure.design import Rows

N_FOLDS, FOLD_TREES = 10, 10
SCOUTS, FOCUS = 3, 0.6  # the trees that try all columns alike, and the share of later tries that follow them
MAX_TRIES = 24
SCOUTED = 30_000  # labels times tries; with few labels, scouts can afford to search a wide table
MAX_ROWS = 12_000  # for each tree; this bounds the model's size


class Forest(NamedTuple):
    trees: Trees
    n_classes: int

    def probabilities(self, rows: Rows) -> Array:
        return normalized(self.trees.vote(rows.design, self.n_classes))


def fit_forest(lesson: Lesson) -> dict[str, Member]:
    """Each tree leaves out one fold, so the trees of a fold give its held-out results.

    As in an iterative random forest (Basu et al. 2018), later trees favor the columns that earlier ones used.
    """
    seeds, X = lesson.seeds, lesson.rows.design
    n_classes, fold = len(seeds.class_counts), folds(seeds, N_FOLDS)
    weights = (seeds.class_counts.max() / seeds.class_counts)[seeds.codes] ** 0.5  # rare classes get a say
    targets = with_weights(sketch(n_classes)[seeds.codes] * weights[:, None], weights)
    n_tries = min(1 + round(0.35 * X.shape[1]), MAX_TRIES)
    grower = Grower(X, Growth(max(n_tries, min(X.shape[1] // 2, SCOUTED // len(X)))))

    def grove(number: int) -> list[Tree]:
        rng, taught = np.random.default_rng(number), np.flatnonzero(fold != number)

        def grow(grower: Grower) -> Tree:
            rows = (
                taught
                if len(taught) <= MAX_ROWS
                else taught[rng.random(len(taught)) * len(taught) < MAX_ROWS]
            )
            return grower.grow(targets, rows, int(rng.integers(2**16)))

        scouts = [grow(grower) for _ in range(SCOUTS)]
        focused = grower.favoring(scouts, FOCUS, Growth(n_tries))
        return scouts + [grow(focused) for _ in range(FOLD_TREES - SCOUTS)]

    step = N_FOLDS if X.size < 2000 else 1  # threads would cost small trees more than they save
    groves = map_blocks(lambda some: [tree for k in range(N_FOLDS)[some] for tree in grove(k)], N_FOLDS, step)
    one_hot = sparse.csr_array((np.ones(len(X), np.float32), seeds.codes, np.arange(len(X) + 1)))
    trees = averaging([tree for grove in groves for tree in grove], one_hot)
    held_out = np.empty((len(lesson.checked), n_classes), np.float32)
    for number in range(N_FOLDS):
        own = fold[lesson.checked] == number
        held_out[own] = trees.vote(
            X[lesson.checked[own]], n_classes, slice(number * FOLD_TREES, (number + 1) * FOLD_TREES)
        )
    return {"forest": modeled(Forest(trees, n_classes), normalized(held_out), lesson)}
