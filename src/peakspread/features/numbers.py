"""The block of a table's numbers and dates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from peakspread.features.block import Block, take
from peakspread.numerics.arrays import Array, Matrix


@dataclass(frozen=True, eq=False)
class Numbers(Block):
    """`values` has shape (n_rows, n_columns) and any numeric type, with NaN for a missing value.

    It may be sparse. A matrix of distances or affinities is also held here.
    """

    values: Matrix

    def __len__(self) -> int:
        return int(self.values.shape[0])

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(take(self.values, rows))

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        parts = [batch.values for batch in batches]
        return cls(sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts))

    @property
    def n_columns(self) -> int:
        return int(self.values.shape[1])

    @property
    def width(self) -> int:
        return self.n_columns

    def dense(self) -> Array:
        return np.asarray(self.values.toarray() if sparse.issparse(self.values) else self.values)

    def missing(self) -> Array | None:
        if sparse.issparse(self.values):
            return None
        # The minimum is NaN if any value is, and it takes no table of flags to find.
        has_missing = np.isnan(self.values.min(initial=0))
        return np.isnan(self.values) if has_missing else None
