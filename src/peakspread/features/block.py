"""What every kind of block can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.sampling import take_rows


class Block(ABC):
    """The encoded values of one column of a table, or of several neighboring columns of one kind."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of rows."""

    @abstractmethod
    def __getitem__(self, rows: slice | Array) -> Self:
        """The block of these rows."""

    @classmethod
    @abstractmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Join batches of rows of the same columns."""

    @property
    @abstractmethod
    def n_columns(self) -> int:
        """How many columns of the table it holds."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many values a row holds."""

    @abstractmethod
    def dense(self) -> Array:
        """The rows as plain numbers, for methods that take one matrix."""

    @abstractmethod
    def missing(self) -> Array | None:
        """Mark the empty cells, with shape (n_rows, n_columns). None stands for no empty cell."""


def take(values: Matrix, rows: slice | Array) -> Matrix:
    """Return `values[rows]`, without a copy where the rows are consecutive."""
    return values[rows] if isinstance(rows, slice) else take_rows(values, rows)
