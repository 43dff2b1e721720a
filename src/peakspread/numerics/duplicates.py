"""Collapse identical rows, on which neighbor search would take quadratic time."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.compiled import kernel


class Distinct(NamedTuple):
    first: Array  # the first row of each group of identical rows, in row order
    group: Array  # each row's group
    counts: Array  # each group's size


def distinct_rows(points: Matrix) -> Distinct:
    """Group the rows of a float matrix that are equal in every column."""
    if sparse.issparse(points):
        # Two random sums stand for a row; rows that differ agree on both with probability zero.
        points = points @ np.random.default_rng(0).standard_normal((points.shape[1], 2))
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bits.
    group, first = _group_by_bits(np.ascontiguousarray(points + 0.0).view(np.uint32))
    return Distinct(first, group, np.bincount(group))


@kernel
def _group_by_bits(words: Array) -> tuple[Array, Array]:
    n_rows, n_words = words.shape
    n_slots = 2 * n_rows + 1
    table = np.empty(n_slots, np.int64)  # open addressing; each slot holds a group or -1
    table[:] = -1
    group = np.empty(n_rows, np.int64)
    first = np.empty(n_rows, np.int64)
    n_groups = 0
    for row in range(n_rows):
        digest = np.uint64(0)
        for column in range(n_words):
            digest = (digest ^ np.uint64(words[row, column])) * np.uint64(0x9E3779B97F4A7C15)
            digest ^= digest >> np.uint64(29)
        slot = np.int64(digest % np.uint64(n_slots))
        while table[slot] >= 0:
            other, column = first[table[slot]], 0
            while column < n_words and words[row, column] == words[other, column]:
                column += 1
            if column == n_words:
                break
            slot = (slot + 1) % n_slots
        if table[slot] < 0:
            table[slot], first[n_groups] = n_groups, row
            n_groups += 1
        group[row] = table[slot]
    return group, first[:n_groups]
