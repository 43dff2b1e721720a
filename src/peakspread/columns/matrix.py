"""A matrix has no named columns: its numbers are the features as they are."""

from typing import NamedTuple

import numpy as np

from peakspread.columns.encoder import Encoder
from peakspread.columns.kinds import Column, EmbeddingColumn, NumberColumn
from peakspread.features import Features
from peakspread.machine import Machine
from peakspread.numerics.arrays import Array, Matrix


class MatrixEncoder(NamedTuple):
    width: int
    is_embedding: bool = False  # its rows are vectors, to be compared with those of the classes
    header: tuple[str, ...] = ()  # where it came from a frame

    @property
    def columns(self) -> list[Column]:
        """Without a header, they have the names that a .npy file's columns get."""
        if self.is_embedding:
            return [EmbeddingColumn("embedding", self.width)]
        names = self.header or (f"column_{place + 1}" for place in range(self.width))
        return [NumberColumn(name) for name in names]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def among(self, names: list[str]) -> Encoder:
        """The encoder for a table with these columns."""
        return Encoder(self.columns).among(names)

    def rows_left_out(self, cells: Matrix, rows: Array, machine: Machine) -> dict[int, str]:
        return {}

    def encode(self, cells: Matrix, rows: Array | None, machine: Machine) -> Features:
        if self.is_embedding:
            return Features.of(np.empty((len(cells), 0), np.float32), embeddings=(cells,))
        return Features.of(cells)
