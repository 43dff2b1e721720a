"""The nearest rows found so far, which every back end keeps in the same way."""

from typing import NamedTuple, Protocol

import numpy as np

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.compiled import inlined

NO_ROW = np.iinfo(np.int32).max


class Neighbors(NamedTuple):
    """Each query's nearest rows, nearest first; of two at one distance, the earlier row first."""

    rows: Array  # (n_queries, k) int32
    squared: Array  # (n_queries, k) squared distances


class Index(Protocol):
    """A searchable set of points."""

    @property
    def block_size(self) -> int:
        """How many queries to pass to `search` at a time."""

    def search(self, queries: Matrix, k: int) -> Neighbors:
        """Find `k` neighbors of each query on the calling thread; `k` is at most the number of points."""


def empty_shortlists(queries: Matrix, k: int) -> Neighbors:
    shape = (queries.shape[0], k)
    return Neighbors(np.full(shape, NO_ROW, np.int32), np.full(shape, np.inf, queries.dtype))


@inlined
def offer(rows: Array, squared: Array, query: int, row: int, distance: float | np.float32) -> None:
    """Insert `row` into the sorted shortlist of `query`, if it belongs there."""
    place = rows.shape[1]
    while place > 0 and (
        distance < squared[query, place - 1]
        or (distance == squared[query, place - 1] and row < rows[query, place - 1])
    ):
        if place < rows.shape[1]:
            rows[query, place], squared[query, place] = rows[query, place - 1], squared[query, place - 1]
        place -= 1
    if place < rows.shape[1]:
        rows[query, place], squared[query, place] = row, distance
