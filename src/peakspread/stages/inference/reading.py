"""The records that the readings of the labels have in common."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.cells import class_counts
from peakspread.stages.compiled import vector_kernel


class Seeds(NamedTuple):
    """The given labels, each attached to its nearest reference row and that row's cell."""

    references: Array
    cells: Array
    codes: Array
    class_counts: Array

    def tally(self, places: Array, n_places: int) -> Array:
        """Count the labels of each class at each place, given each label's place."""
        return class_counts(places, self.codes, n_places)

    def checkable(self) -> Array:
        """The labels that can be held out: those whose class has another one."""
        return np.flatnonzero(self.class_counts[self.codes] > 1)

    def one_hot(self, which: Array) -> Array:
        return np.asarray(self.codes[which, None] == np.arange(len(self.class_counts)))


class Reading(NamedTuple):
    """One way to extend the labels. Each array has a line of class shares for each of its subjects."""

    of_cells: Array
    held_out: Callable[[Array], Array]  # for the chosen labels, each as if it had not been given


def softmax(scores: Array) -> Array:
    """Normalize exp(scores) along each line, as float32."""
    shares = _below_best(np.ascontiguousarray(scores, np.float32))
    return normalized(np.exp(shares, out=shares))


@vector_kernel
def _below_best(scores: Array) -> Array:
    below = np.empty_like(scores)
    for row in range(scores.shape[0]):
        best = scores[row, 0]
        for code in range(scores.shape[1]):
            best = max(best, scores[row, code])
        for code in range(scores.shape[1]):
            below[row, code] = max(scores[row, code] - best, np.float32(-30))  # clear of slow denormals
    return below


def normalized(shares: Array) -> Array:
    """Scale each line in place to sum to 1."""
    shares /= (shares @ np.ones(shares.shape[1], shares.dtype))[:, None]
    return shares


def typical_lead(scores: Array) -> float:
    """The median gap between a line's best two scores, which puts different readings on one scale."""
    best = np.partition(scores, -2, axis=1)[:, -2:]
    return max(float(np.median(best[:, 1] - best[:, 0])), 1e-6)
