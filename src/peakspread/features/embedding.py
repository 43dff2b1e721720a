"""The block of one column of vectors: embedded texts or pictures, or vectors that the user made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from peakspread.features.block import Block, take
from peakspread.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Embedding(Block):
    """A missing cell is a row of NaN."""

    vectors: Array  # (n_rows, length)
    openings: Array | None = None  # for texts, a second and shorter vector that says how each one begins

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: slice | Array) -> Self:
        openings = None if self.openings is None else take(self.openings, rows)
        return type(self)(take(self.vectors, rows), openings)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        vectors = np.concatenate([batch.vectors for batch in batches])
        openings = [batch.openings for batch in batches if batch.openings is not None]
        return cls(vectors, np.concatenate(openings) if openings else None)

    @property
    def has_meaning(self) -> bool:
        """Whether a model made the vectors, so that class names can be compared with them."""
        return True

    @property
    def n_columns(self) -> int:
        return 1

    @property
    def width(self) -> int:
        return int(self.vectors.shape[1])

    def dense(self) -> Array:
        return self.vectors

    def missing(self) -> Array | None:
        is_missing = np.isnan(self.vectors[:, :1])
        return is_missing if is_missing.any() else None
