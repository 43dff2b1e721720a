"""What every kind of column does."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import polars as pl

from peakspread.columns.sample import CellSample
from peakspread.columns.values import Notation
from peakspread.errors import InputError
from peakspread.features import Embedding
from peakspread.machine import Machine
from peakspread.numerics.arrays import Array
from peakspread.sources.missing import has_value
from peakspread.sources.table import as_text

INFINITE = "is infinite. Put a number there, or leave it empty"


class Context(NamedTuple):
    """What encoding needs to know beside a column's cells."""

    rows: Array  # the table's number for each cell's row, from 0
    notation: Notation
    folder: Path  # where relative paths start
    machine: Machine

    def refuse(self, cells: pl.Series, position: int, problem: str, *options: str) -> NoReturn:
        """Stop at one of the cells. `options` are those that get past it."""
        cell = as_text(cells.slice(position, 1)).item()[:40]
        row = self.rows[position] + 1
        raise InputError(f"Row {row:,}, column {cells.name!r}: {cell!r} {problem}.", *options)


@dataclass(frozen=True)
class Column:
    """How one column is encoded. A model file stores the fields under their names, as JSON."""

    kind: ClassVar[str]  # as summaries and model files call it
    name: str

    length = 1  # how many values a cell is known to become
    model = ""  # the pretrained model that encoding runs, if any

    @classmethod
    def recognize(cls, sample: CellSample) -> Self | None:
        """The column, if the cells' type or form shows that it is of this kind."""
        return None

    def saved(self) -> dict[str, Any]:
        """The keywords that make this column again."""
        return asdict(self)


@dataclass(frozen=True)
class ScalarColumn(Column, ABC):
    """A column in which each cell becomes one number."""

    @abstractmethod
    def read(self, cells: pl.Series, notation: Notation) -> pl.Series:
        """Each cell's number: null if the cell is empty, is of another kind, or needs a fuller notation."""

    @abstractmethod
    def read_leniently(self, cells: pl.Series) -> pl.Series:
        """The same in any notation that fits a cell, for use before the table's own is known."""

    @abstractmethod
    def ambiguity(self) -> tuple[str, ...]:
        """What to say of a cell that can be read in two ways, and then the options that settle it."""

    def encode(self, cells: pl.Series, context: Context) -> pl.Series:
        """Each cell's number, or null if it has no value. Any other cell stops the run."""
        values = self.read(cells, context.notation)
        if values.null_count() > cells.null_count():
            unread = (values.is_null() & cells.is_not_null()).arg_true()
            unread = unread.filter(has_value(as_text(cells.gather(unread))))
            if len(unread):
                self._refuse(cells, unread[0], context)
        return values.alias(self.name)

    def _refuse(self, cells: pl.Series, position: int, context: Context) -> NoReturn:
        cell = cells.slice(position, 1)
        if self.is_ambiguous(cell, context.notation):
            context.refuse(cells, position, *self.ambiguity())
        problem = f"is not a {self.kind}. Mend or empty it, leave the column out, or make it a category"
        context.refuse(cells, position, problem, f"ignore {self.name!r}", f"categorical {self.name!r}")

    def is_ambiguous(self, cell: pl.Series, notation: Notation) -> bool:
        """Whether a fuller notation would settle this one unread cell."""
        return not self.read_leniently(cell).has_nulls()


@dataclass(frozen=True)
class VectorColumn(Column, ABC):
    """A column in which each cell becomes a vector."""

    @abstractmethod
    def encode(self, cells: pl.Series, context: Context) -> Embedding:
        """The block with a vector for each cell, which is NaN where the cell is empty."""

    def unreadable_rows(self, cells: pl.Series, context: Context) -> dict[int, str]:
        """The rows that are to stay unlabeled because of their cell here, each with the reason."""
        return {}
