"""Cross-validation for partly labeled tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from peakspread.errors import InputError
from peakspread.labels.vectors import read_labels
from peakspread.numerics.arrays import Array


@dataclass
class LabeledFolds:
    """Stratified folds of the labeled rows, for the `cv` of `GridSearchCV` and `cross_val_score`.

    Every unlabeled row is in each training set and in no test set. So any marker of unlabeled rows
    works, and so does any `scoring`. `unlabeled` means what it does for `PeakSpreading`.

    Examples
    --------
    >>> y = ["a", None, "b", "a", None, "b"]
    >>> [test.tolist() for _, test in LabeledFolds(2).split(y, y)]
    [[0, 2], [3, 5]]
    """

    n_splits: int = 5
    unlabeled: Any = None

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        rows = np.arange(X.shape[0] if hasattr(X, "shape") else len(X))
        labels = read_labels(y, len(rows), self.unlabeled)
        if not 2 <= self.n_splits <= len(labels.rows):
            raise InputError(f"{len(labels.rows)} labels cannot be dealt into {self.n_splits} folds.")
        by_class = labels.rows[np.argsort(labels.targets().classes, stable=True)]
        for fold in range(self.n_splits):
            test = np.sort(by_class[fold :: self.n_splits])
            yield np.setdiff1d(rows, test), test
