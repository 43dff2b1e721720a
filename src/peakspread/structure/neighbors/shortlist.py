"""What the back ends of neighbor search share: their interface, their result, and how they build it up.

A *query* is a point whose neighbors are wanted. Its *shortlist* is the k nearest rows that the search has met
so far, in order. When the search ends, the shortlists are the result.
"""

from typing import NamedTuple, Protocol

import numpy as np

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.compiled import inlined

NO_ROW = np.iinfo(np.int32).max  # marks an empty place, and loses every tie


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
    """Make `k` empty places for each query, at an infinite distance of the queries' own float type."""
    shape = (queries.shape[0], k)
    return Neighbors(np.full(shape, NO_ROW, np.int32), np.full(shape, np.inf, queries.dtype))


@inlined
def offer(rows: Array, squared: Array, query: int, row: int, distance: float | np.float32) -> None:
    """Insert `row`, at this squared `distance`, into the shortlist of `query`, if it belongs there.

    `rows` and `squared` are the fields of `Neighbors`. Farther entries move back, and the last drops out.
    """
    k = rows.shape[1]
    place = k
    while place > 0 and (
        distance < squared[query, place - 1]
        or (distance == squared[query, place - 1] and row < rows[query, place - 1])
    ):
        if place < k:
            rows[query, place], squared[query, place] = rows[query, place - 1], squared[query, place - 1]
        place -= 1
    if place < k:
        rows[query, place] = row
        squared[query, place] = distance
