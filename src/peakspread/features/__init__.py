"""Encoded rows, in which each column keeps its identity and its kind."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Matrix, Sparse
from peakspread.numerics.sampling import take_rows

EMPTY, UNSEEN = 0, -1  # the level codes of an empty cell, and of a value that fitting never saw


@dataclass(frozen=True, eq=False)
class Features:
    """Rows as the stages take them. Columns are always ordered numbers, categories, embeddings."""

    numbers: Matrix  # (n, p) of any numeric type, NaN where missing; or CSR; or lines of a pairwise matrix
    categories: Array | None = None  # (n, q) int32 level codes
    n_levels: tuple[int, ...] = ()  # of each category, `EMPTY` included
    embeddings: tuple[Array, ...] = ()  # each (n, d), with a line of NaN where missing
    openings: Array | None = None  # (n, d) how the first embedding's texts begin; it is no column of its own

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

    def __getitem__(self, rows: slice | Array) -> "Features":
        def take(part: Matrix) -> Matrix:
            return part[rows] if isinstance(rows, slice) else take_rows(part, rows)

        categories, openings = (
            None if part is None else take(part) for part in (self.categories, self.openings)
        )
        embeddings = tuple(map(take, self.embeddings))
        return Features(take(self.numbers), categories, self.n_levels, embeddings, openings)

    @property
    def n_columns(self) -> int:
        return int(self.numbers.shape[1]) + len(self.n_levels) + len(self.embeddings)

    @property
    def width(self) -> int:
        """How many values a row holds."""
        return sum(part.shape[1] for part in (self.numbers, *self.embeddings)) + len(self.n_levels)

    def indicators(self) -> Sparse:
        """A 0/1 column for each level of each category, as (n, sum(n_levels)) CSR. `UNSEEN` has none."""
        codes = np.empty((len(self), 0), np.int32) if self.categories is None else self.categories
        firsts = np.cumsum((0, *self.n_levels), dtype=np.int32)[:-1]
        known = (codes >= 0) & (codes < np.array(self.n_levels))
        columns, starts = (codes + firsts)[known], np.append(0, np.cumsum(known.sum(axis=1)))
        shape = (len(self), sum(self.n_levels))
        return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape)

    def dense(self) -> Matrix:
        """One matrix, with the indicators spelled out. Numbers that stand alone come back as they are."""
        if not (self.n_levels or self.embeddings):
            return self.numbers
        numbers = self.numbers.toarray() if sparse.issparse(self.numbers) else self.numbers
        parts = (numbers, self.indicators().toarray(), *self.embeddings)
        return np.hstack([part for part in parts if part.shape[1]])

    def blank_rows(self) -> Array:
        """The rows of which nothing is known. Filled in, they would pass for typical rows."""
        parts = [part for part in (self.numbers, *self.embeddings) if part.shape[1]]
        if any(sparse.issparse(part) or part.dtype.kind != "f" for part in parts):
            return np.empty(0, np.int64)
        rows = np.flatnonzero(np.isnan(parts[0][:, 0])) if parts else np.arange(len(self))
        if self.categories is not None:
            rows = rows[(self.categories[rows] == EMPTY).all(axis=1)]
        for column in (column for part in parts for column in part.T):
            if not len(rows):
                break
            rows = rows[np.isnan(column[rows])]
        return rows

    @staticmethod
    def concatenate(batches: Sequence["Features"]) -> "Features":
        """Join batches of rows that have the same columns."""
        first, numbers = batches[0], [batch.numbers for batch in batches]
        if len(batches) == 1:
            return first
        categories = [batch.categories for batch in batches if batch.categories is not None]
        openings = [batch.openings for batch in batches if batch.openings is not None]
        return Features(
            sparse.vstack(numbers, "csr") if sparse.issparse(first.numbers) else np.concatenate(numbers),
            np.concatenate(categories) if categories else None,
            first.n_levels,
            tuple(map(np.concatenate, zip(*(batch.embeddings for batch in batches), strict=True))),
            np.concatenate(openings) if openings else None,
        )
