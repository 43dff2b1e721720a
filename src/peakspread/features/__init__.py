"""Encoded rows, as a list of blocks in which each column keeps its identity and its kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from peakspread.features.block import Block
from peakspread.features.categories import EMPTY, UNSEEN, Categories
from peakspread.features.embedding import Embedding
from peakspread.features.numbers import Numbers
from peakspread.features.text import Text
from peakspread.numerics.arrays import Array, Matrix

__all__ = ["EMPTY", "UNSEEN", "Block", "Categories", "Embedding", "Features", "Numbers", "Text"]

Kind = TypeVar("Kind", bound=Block)


@dataclass(frozen=True, eq=False)
class Features:
    """The blocks stand in the order of their columns: the numbers, the categories, then each embedding.

    The block of numbers is always there, though it may have no column.
    """

    blocks: tuple[Block, ...]

    @staticmethod
    def of(
        numbers: Matrix,
        categories: Array | None = None,
        n_levels: tuple[int, ...] = (),
        embeddings: Sequence[Array] = (),
    ) -> "Features":
        """Make the blocks from their arrays."""
        blocks: list[Block] = [Numbers(numbers)]
        if categories is not None:
            blocks.append(Categories(categories, n_levels))
        blocks += map(Embedding, embeddings)
        return Features(tuple(blocks))

    @staticmethod
    def concatenate(batches: Sequence["Features"]) -> "Features":
        """Join batches of rows that have the same columns."""
        if len(batches) == 1:
            return batches[0]
        by_block = zip(*(batch.blocks for batch in batches), strict=True)
        return Features(tuple(parts[0].concatenate(parts) for parts in by_block))

    def __len__(self) -> int:
        return len(self.blocks[0])

    def __getitem__(self, rows: slice | Array) -> "Features":
        return Features(tuple(block[rows] for block in self.blocks))

    @property
    def n_columns(self) -> int:
        return sum(block.n_columns for block in self.blocks)

    @property
    def width(self) -> int:
        """How many values a row holds."""
        return sum(block.width for block in self.blocks)

    def blocks_of(self, kind: type[Kind]) -> list[Kind]:
        return [block for block in self.blocks if isinstance(block, kind)]

    @property
    def numbers(self) -> Matrix:
        return self.blocks_of(Numbers)[0].values

    @property
    def categories(self) -> Array | None:
        return next((block.codes for block in self.blocks_of(Categories)), None)

    @property
    def n_levels(self) -> tuple[int, ...]:
        return next((block.n_levels for block in self.blocks_of(Categories)), ())

    @property
    def embeddings(self) -> tuple[Array, ...]:
        return tuple(block.vectors for block in self.blocks_of(Embedding))

    @property
    def named_embedding(self) -> int | None:
        """The position, among the embeddings, of the one that class names are compared with."""
        return next((at for at, block in enumerate(self.blocks_of(Embedding)) if block.has_meaning), None)

    def dense(self) -> Matrix:
        """All blocks side by side in one matrix. Numbers that stand alone come back as they are."""
        if len(self.blocks) == 1:
            return self.numbers
        return np.hstack([block.dense() for block in self.blocks if block.width])

    def blank_rows(self) -> Array:
        """The positions of the rows of which nothing is known."""
        is_blank = np.ones(len(self), bool)
        for block in self.blocks:
            if not block.n_columns:
                continue
            missing = block.missing()
            if missing is None:
                return np.empty(0, np.int64)
            is_blank &= missing.all(axis=1)
        return np.flatnonzero(is_blank)
