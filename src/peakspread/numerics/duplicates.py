"""Collapse identical rows, on which neighbor search would take quadratic time."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.compiled import kernel

EMPTY = -1
HASH_MULTIPLIER = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio, as in Fibonacci hashing


class Distinct(NamedTuple):
    """Groups of identical rows, numbered in the order in which they first appear."""

    first: Array  # (n_groups,) each group's first row
    group: Array  # (n_rows,) each row's group
    counts: Array  # (n_groups,) each group's size


def distinct_rows(points: Matrix) -> Distinct:
    """Group the rows of an (n_rows, n_columns) float matrix that are equal in every column."""
    if sparse.issparse(points):
        # Two random sums stand for a row; rows that differ agree on both with probability zero.
        points = points @ np.random.default_rng(0).standard_normal((points.shape[1], 2))
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bits.
    words = np.ascontiguousarray(points + 0.0).view(np.uint32)
    group, first = _group_by_bits(words)
    return Distinct(first, group, np.bincount(group))


@kernel
def _group_by_bits(words: Array) -> tuple[Array, Array]:
    """Return each row's group and each group's first row, for rows of 32-bit `words`.

    The groups are kept in a hash table with linear probing, which is never more than half full.
    """
    n_rows, n_words = words.shape
    n_slots = 2 * n_rows + 1
    table = np.empty(n_slots, np.int64)  # the group in each slot
    table[:] = EMPTY
    group = np.empty(n_rows, np.int64)
    first = np.empty(n_rows, np.int64)
    n_groups = 0
    for row in range(n_rows):
        digest = np.uint64(0)
        for column in range(n_words):
            digest = (digest ^ np.uint64(words[row, column])) * np.uint64(HASH_MULTIPLIER)
            digest ^= digest >> np.uint64(29)

        # Walk on from the digest's slot, to a group of equal rows or to an empty slot.
        slot = np.int64(digest % np.uint64(n_slots))
        while table[slot] != EMPTY:
            other = first[table[slot]]
            column = 0
            while column < n_words and words[row, column] == words[other, column]:
                column += 1
            if column == n_words:
                break
            slot = (slot + 1) % n_slots

        if table[slot] == EMPTY:
            table[slot] = n_groups
            first[n_groups] = row
            n_groups += 1
        group[row] = table[slot]
    return group, first[:n_groups]
