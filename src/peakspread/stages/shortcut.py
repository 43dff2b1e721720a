"""Let a few trees imitate the ensemble on a large table, and answer for the rows that they are sure of."""

from typing import NamedTuple

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.threads import map_blocks
from peakspread.stages.trees import Grower, Growth, Tree, Trees, averaging, sketch, with_weights

N_TREES = 8
TESTED = 4  # every so many rows are kept back, to find how sure the trees must be
LOSS = 0.001  # the accuracy that the shortcut may be expected to cost
LEAST_USE = 0.4  # the share of rows that it must answer to save any time


class Shortcut(NamedTuple):
    trees: Trees  # they vote for each class, and last for "unusual"
    n_classes: int
    bounds: Array  # (2, n_design): the trees know nothing of rows outside them
    least_lead: float  # a guess with less is left to the ensemble

    def guess(self, X: Array) -> tuple[Array, Array]:
        """Return probabilities, and the best class's lead over the next; −1 for an unusual row."""
        votes = self.trees.vote(X, self.n_classes + 1).T.copy()
        best, second = np.zeros((2, len(X)), np.float32)
        votes /= np.float32(len(self.trees.roots))
        for line in votes[:-1]:
            second, best = np.maximum(second, np.minimum(best, line)), np.maximum(best, line)
        lead = np.where(votes[-1] > 0, -1, best - second)
        lead[np.flatnonzero((self.bounds[0] > X) | (self.bounds[1] < X)) // X.shape[1]] = -1
        return votes[:-1].T, lead


def imitate(X: Array, table: Array, rows: Array) -> list[Tree]:
    """Grow trees on these `rows` that predict the lines of `table`."""
    grower = Grower(X, Growth(min(2 + X.shape[1] // 3, 12), n_cuts=4, max_depth=14, least_weight=3))
    targets = with_weights(table @ sketch(table.shape[1]), np.ones(len(X)))
    return map_blocks(lambda number: grower.grow(targets, rows, number.start), N_TREES, 1)


def fit_shortcut(X: Array, table: Array, unusual: Array) -> Shortcut | None:
    """Imitate the ensemble's `table` of probabilities for the design rows `X`, if that is worth while."""
    tested, n_classes = np.arange(len(X)) % TESTED == 0, table.shape[1]
    codes = table.argmax(axis=1)
    # Growing stops where the class and the rough confidence are the same throughout.
    rough = np.round(4 * table.max(axis=1, keepdims=True)) / 4 * (codes[:, None] == np.arange(n_classes))
    trees = averaging(
        imitate(X, np.column_stack([rough, unusual]), np.flatnonzero(~tested)),
        np.column_stack([table, unusual]),
    )
    low, high = X.min(axis=0), X.max(axis=0)
    shortcut = Shortcut(trees, n_classes, np.array([low - (high - low) / 10, high + (high - low) / 10]), 0)
    guesses, lead = shortcut.guess(X[tested])
    order = np.argsort(-lead, stable=True)[: np.count_nonzero(lead >= 0)]
    losses = table[tested].max(axis=1) - table[tested][np.arange(len(lead)), guesses.argmax(axis=1)]
    losses *= np.maximum(
        1, len(X) / (4 * n_classes) / np.bincount(codes)[codes[tested]]
    )  # spare rare classes
    n_sure = np.searchsorted(np.cumsum(losses[order]), LOSS * len(lead))
    return (
        shortcut._replace(least_lead=float(lead[order[n_sure - 1]]))
        if n_sure > LEAST_USE * len(lead)
        else None
    )
