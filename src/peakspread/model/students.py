"""Cheap models that learn to imitate the ensemble. Each votes for the classes, and last for "unusual"."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Sparse, require_columns
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.threads import map_blocks, map_each
from peakspread.numerics.trees import Grower, Growth, Tree, Trees, averaging, sketch, with_weights
from peakspread.structure.neighbors import Index, fast_index

N_TREES = 8
LEAST_VOTE = 0.02  # leaves that drop smaller ones are quicker to add up; the rest is shared out evenly
N_NEAREST = 3
REACH = 2.0  # of a prototype, in mean squared distances of its own rows


class FewTrees(NamedTuple):
    """They read the design, and suit columns that each mean something."""

    trees: Trees
    n_classes: int
    bounds: Array  # (2, n_design): the trees know nothing of rows outside them

    def vote(self, X: Array) -> Array:
        votes = self.trees.vote(X, self.n_classes + 1) / np.float32(len(self.trees.roots))
        votes[:, :-1] += (1 - np.einsum("ij->i", votes[:, :-1]))[:, None].clip(0) / self.n_classes
        votes[np.flatnonzero((self.bounds[0] > X) | (self.bounds[1] < X)) // X.shape[1], -1] = 1
        return votes


@dataclass(frozen=True, eq=False)
class Prototypes:
    """They read the points, and suit embeddings and many classes."""

    means: Array
    reach: Array  # the squared distance within which each speaks for a row
    lines: Array  # each one's votes

    def vote(self, points: Array) -> Array:
        shares, strayed = self.shares(points)
        votes = np.asarray(shares @ self.lines)
        votes[strayed, -1] = 1
        return votes

    def shares(self, points: Array) -> tuple[Sparse, Array]:
        """Divide each row among its nearest prototypes, and mark those out of reach."""
        require_columns(points, self.means.shape[1])
        k = min(N_NEAREST, len(self.means))
        nearest = self._index.search(points, k).rows
        gaps = points[:, None] - self.means[nearest]  # the search's distances vary with the rows around
        squared = np.einsum("ijk,ijk->ij", gaps, gaps)
        # Gaussians twice as wide, in variance, as the nearest one's distance suggests.
        shares = softmax(-squared * (points.shape[1] / 4) / (squared[:, :1] + np.float32(1e-20)))
        parts = shares.ravel(), nearest.ravel(), np.arange(len(points) + 1) * k
        strayed = squared[:, 0] > self.reach[nearest[:, 0]]
        return sparse.csr_array(parts, (len(points), len(self.means))), strayed

    @cached_property
    def _index(self) -> Index:
        return fast_index(self.means)


def imitate(X: Array, table: Array) -> list[Tree]:
    """Grow trees that predict the lines of `table`."""
    grower = Grower(X, Growth(min(2 + X.shape[1] // 3, 12), n_cuts=4, max_depth=14, least_weight=3))
    targets = with_weights(table @ sketch(table.shape[1]), np.ones(len(X)))
    return map_each(lambda seed: grower.grow(targets, np.arange(len(X)), seed), range(N_TREES))


def teach_trees(X: Array, votes: Array) -> FewTrees:
    table = votes[:, :-1]
    # Growing stops where the class and the rough confidence are the same throughout.
    rough = np.round(4 * table) / 4 * (table.argmax(axis=1)[:, None] == np.arange(table.shape[1]))
    grown = imitate(X, np.column_stack([rough, votes[:, -1]]))
    trees = averaging(grown, votes * (votes >= LEAST_VOTE))
    low, high = X.min(axis=0), X.max(axis=0)
    return FewTrees(trees, table.shape[1], np.array([low - (high - low) / 10, high + (high - low) / 10]))


def teach_prototypes(means: Array, scatter: Array, points: Array, votes: Array) -> Prototypes:
    """`scatter` is the mean squared distance around each of the `means`."""
    blank = Prototypes(means.astype(np.float32), (REACH * scatter).astype(np.float32), np.empty(0))
    shares = sparse.vstack(map_blocks(lambda block: blank.shares(points[block])[0], len(points), 4096), "csr")
    weights = shares.sum(axis=0)
    lines = shares.T @ votes / np.maximum(weights, 1e-9)[:, None]
    lines[weights < 1, -1] = 1  # it has seen too little
    return Prototypes(blank.means, blank.reach, lines.astype(np.float32))
