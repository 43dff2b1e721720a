"""A few regression trees that imitate the ensemble. They suit tables of measurements and categories.

A row's *votes* are its probability of each class, and then the probability that it is *unusual*: far from
the labels or from all other rows. The student leaves unusual rows to the ensemble.
"""

from typing import NamedTuple

import numpy as np

from peakspread.model.saving import Arrays, Dimensions, floats, pack_trees, unpack_trees
from peakspread.numerics.arrays import Array
from peakspread.numerics.threads import map_each
from peakspread.numerics.trees import Grower, Growth, Tree, Trees, averaging, sketch, with_weights
from peakspread.structure.placed_rows import PlacedRows

N_TREES = 8
MIN_VOTE = 0.02  # leaves that drop smaller votes are quicker to add up; what they drop is shared out evenly
BOUNDS_SLACK = 0.1  # of a column's range


class FewTrees(NamedTuple):
    """Gives each row of a design matrix the mean of its leaves' votes."""

    trees: Trees
    n_classes: int
    bounds: Array  # (2, n_design): the trees know nothing of rows outside these

    @staticmethod
    def inputs(rows: PlacedRows) -> Array:
        return rows.design_matrix

    @staticmethod
    def fit(X: Array, votes: Array) -> "FewTrees":
        """Learn the (n_rows, n_classes + 1) `votes` of the rows of `X`. The last column is for "unusual"."""
        probabilities = votes[:, :-1]
        n_classes = probabilities.shape[1]
        # Splits are judged on the class and its confidence in quarters, so growing stops where those are
        # constant.
        is_best = probabilities.argmax(axis=1)[:, None] == np.arange(n_classes)
        rough = np.round(4 * probabilities) / 4 * is_best
        grown = grow_imitation(X, np.column_stack([rough, votes[:, -1]]))
        # The leaves hold the mean of their rows' exact votes, not of the rough ones.
        trees = averaging(grown, votes * (votes >= MIN_VOTE))
        slack = BOUNDS_SLACK * np.ptp(X, axis=0)
        return FewTrees(trees, n_classes, np.array([X.min(axis=0) - slack, X.max(axis=0) + slack]))

    def vote(self, X: Array) -> Array:
        """Return (n_rows, n_classes + 1) votes. A row outside the bounds is wholly unusual."""
        votes = self.trees.vote(X, self.n_classes + 1) / np.float32(len(self.trees.roots))
        dropped = (1 - np.einsum("ij->i", votes[:, :-1])).clip(0)
        votes[:, :-1] += dropped[:, None] / self.n_classes
        cells_outside = np.flatnonzero((self.bounds[0] > X) | (self.bounds[1] < X))
        votes[cells_outside // X.shape[1], -1] = 1
        return votes

    def to_arrays(self) -> Arrays:
        return pack_trees(self.trees) | {"bounds": self.bounds}

    @staticmethod
    def from_arrays(arrays: Arrays, dimensions: Dimensions) -> "FewTrees":
        trees = unpack_trees(arrays, dimensions.n_design, dimensions.n_classes + 1)
        return FewTrees(trees, dimensions.n_classes, floats(arrays["bounds"], 2, dimensions.n_design))


def grow_imitation(X: Array, outputs: Array) -> list[Tree]:
    """Grow trees that predict (n_rows, n_outputs) `outputs` from `X`. Their leaves hold no values yet."""
    grower = Grower(X, Growth(min(2 + X.shape[1] // 3, 12), n_cuts=4, max_depth=14, least_weight=3))
    # Splits are judged on a short random projection of many outputs, which is quicker.
    targets = with_weights(outputs @ sketch(outputs.shape[1]), np.ones(len(X)))
    return map_each(lambda seed: grower.grow(targets, np.arange(len(X)), seed), range(N_TREES))
