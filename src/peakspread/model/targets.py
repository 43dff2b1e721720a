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
    weights: Array  # (n_rows,) float32, above 0 and at most 1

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

    def followed_by(self, other: "Targets") -> "Targets":
        probabilities = sparse.vstack([self.probabilities, other.probabilities], "csr")
        return Targets(probabilities, np.append(self.weights, other.weights))

    def among(self, classes: Array) -> "Targets":
        """Keep only the columns of these ascending `classes`, which include all that have a probability."""
        table = self.probabilities
        columns = np.searchsorted(classes, table.indices)
        return Targets(
            sparse.csr_array((table.data, columns, table.indptr), (len(self), len(classes))), self.weights
        )

    @property
    def n_classes(self) -> int:
        return int(self.probabilities.shape[1])

    @cached_property
    def entries(self) -> tuple[Array, Array, Array]:
        """The row, the class and the mass of each probability above 0. Mass is probability times weight."""
        table = self.probabilities
        rows = np.repeat(np.arange(len(self)), np.diff(table.indptr))
        return rows, table.indices, table.data * self.weights[rows]

    @cached_property
    def classes(self) -> Array:
        """Each row's likeliest class, of shape (n_rows,)."""
        rows, classes, masses = self.entries
        likeliest_first = np.lexsort((-masses, rows))
        return np.asarray(classes[likeliest_first[self.probabilities.indptr[:-1]]], np.int64)

    @cached_property
    def class_counts(self) -> Array:
        """The number of rows of which each class is the likeliest, of shape (n_classes,)."""
        return np.bincount(self.classes, minlength=self.n_classes)

    @cached_property
    def class_masses(self) -> Array:
        """Each class's total mass, of shape (n_classes,). For trusted labels it equals `class_counts`."""
        _, classes, masses = self.entries
        return np.bincount(classes, masses, self.n_classes)

    def dense(self, rows: Array | slice = slice(None)) -> Array:
        """The probabilities of these rows as a plain float32 table."""
        return np.asarray(self.probabilities[rows].toarray())

    def masses(self, rows: Array | slice = slice(None)) -> Array:
        """`dense` times the rows' weights."""
        return np.asarray(self.dense(rows) * self.weights[rows, None])

    def masses_by_group(self, groups: Array, n_groups: int) -> Array:
        """Sum the masses of the rows in each group, given each row's. The shape is (n_groups, n_classes)."""
        rows, classes, masses = self.entries
        sums = np.zeros((n_groups, self.n_classes))
        np.add.at(sums, (groups[rows], classes), masses)
        return sums
