"""Return from the clusters to the landmarks, by a few steps of spreading on the landmarks' own graph."""

import numpy as np

from peakspread.model.targets import Targets
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.compiled import kernel
from peakspread.numerics.probabilities import normalized
from peakspread.numerics.threads import map_blocks

N_STEPS = 3


def smooth(walk: Sparse, table: Array, landmarks: Array, targets: Targets) -> Array:
    """Let each landmark take the mean of its neighbors' rows of `table`, which is used up.

    `walk` is the graph's transition matrix. The `targets` feed in at their `landmarks` before each step,
    which splits a cluster that mixes classes.
    """
    rows, classes, masses = targets.entries
    spare = np.empty_like(table)

    def step(block: slice) -> None:
        _step(walk.indptr, walk.indices, walk.data, table, block.start, spare[block])

    for _ in range(N_STEPS):
        np.add.at(table, (landmarks[rows], classes), masses)
        map_blocks(step, len(table), 1024 + 2**17 // (table.shape[1] + 8))
        table, spare = spare, table
    return table


def smooth_held_out(walk: Sparse, table: Array, landmarks: Array, held_out: Array) -> Array:
    """Move `held_out` results as two steps would move their `landmarks` in `table`, so both are as sharp."""
    two_steps = walk[landmarks] @ walk
    change = two_steps @ table - two_steps.sum(axis=1)[:, None] * table[landmarks]
    return normalized(np.maximum(held_out + change, np.float32(1e-9)))


@kernel
def _step(starts: Array, ends: Array, weights: Array, table: Array, first: int, out: Array) -> None:
    """Fill `out` with the rows of `walk @ table` from `first` on.

    The walk comes as the parts of a CSR matrix.
    """
    for i in range(len(out)):
        row = first + i
        for column in range(out.shape[1]):
            out[i, column] = np.float32(1e-6) * table[row, column]  # all that a row without links has
        for link in range(starts[row], starts[row + 1]):
            other = np.uint32(ends[link])
            weight = weights[link]
            for column in range(out.shape[1]):
                out[i, column] += weight * table[other, column]
