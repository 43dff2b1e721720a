"""The block of a table's categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from peakspread.features.block import Block, take
from peakspread.numerics.arrays import Array, Sparse

EMPTY = 0  # the code of an empty cell
UNSEEN = -1  # the code of a value that fitting never saw


@dataclass(frozen=True, eq=False)
class Categories(Block):
    codes: Array  # (n_rows, n_columns) int32: each cell's level
    n_levels: tuple[int, ...]  # of each column, `EMPTY` included

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(take(self.codes, rows), self.n_levels)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return cls(np.concatenate([batch.codes for batch in batches]), batches[0].n_levels)

    @property
    def n_columns(self) -> int:
        return len(self.n_levels)

    @property
    def width(self) -> int:
        return self.n_columns

    def indicators(self) -> Sparse:
        """A 0/1 column for each level of each category, with shape (n_rows, sum(n_levels)).

        An `UNSEEN` value sets none of them.
        """
        first_indicators = np.cumsum((0, *self.n_levels), dtype=np.int32)[:-1]
        is_known = (self.codes >= 0) & (self.codes < np.array(self.n_levels))
        columns = (self.codes + first_indicators)[is_known]
        row_starts = np.append(0, np.cumsum(is_known.sum(axis=1)))
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array((ones, columns, row_starts), (len(self), sum(self.n_levels)))

    def dense(self) -> Array:
        return np.asarray(self.indicators().toarray())

    def missing(self) -> Array | None:
        is_empty = self.codes == EMPTY
        return is_empty if is_empty.any() else None
