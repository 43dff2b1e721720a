"""What the learner is told of the labeled rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Sparse


@dataclass(frozen=True, eq=False)
class Targets:
    """A distribution over the classes for each labeled row, and how much that row counts.

    A trusted label puts probability 1 on its class and has weight 1. Evidence that may be wrong divides its
    probability among the classes, or weighs less.
    """

    probabilities: Sparse  # (n_rows, n_classes) float32; each row sums to 1
    weights: Array  # (n_rows,) float32, above 0

    @staticmethod
    def of_classes(classes: Array, n_classes: int) -> "Targets":
        """The targets of trusted labels, given each one's class as a number below `n_classes`."""
        ones = np.ones(len(classes), np.float32)
        one_hot = sparse.csr_array((ones, classes, np.arange(len(classes) + 1)), (len(classes), n_classes))
        return Targets(one_hot, ones.copy())

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Array | slice) -> "Targets":
        return Targets(self.probabilities[rows], self.weights[rows])

    @property
    def n_classes(self) -> int:
        return int(self.probabilities.shape[1])

    @cached_property
    def classes(self) -> Array:
        """Each row's likeliest class, of shape (n_rows,)."""
        table = self.probabilities
        row_of_entry = np.repeat(np.arange(len(self)), np.diff(table.indptr))
        likeliest_first = np.lexsort((-table.data, row_of_entry))
        return np.asarray(table.indices[likeliest_first[table.indptr[:-1]]], np.int64)
