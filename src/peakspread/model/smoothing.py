"""Return from the cells to the rows: a few steps of spreading on the row graph."""

import numpy as np

from peakspread.model.examples import Seeds
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.compiled import kernel
from peakspread.numerics.probabilities import normalized
from peakspread.numerics.threads import map_blocks

N_STEPS = 3


def smooth(walk: Sparse, table: Array, seeds: Seeds) -> Array:
    """Let each row take the mean of its neighbors. Labels feed in at each step, which splits mixed cells."""
    spare = np.empty_like(table)

    def step(block: slice) -> None:
        _step(walk.indptr, walk.indices, walk.data, table, block.start, spare[block])

    for _ in range(N_STEPS):
        np.add.at(table, (seeds.landmarks, seeds.codes), np.float32(1))
        map_blocks(step, len(table), 1024 + 2**17 // (table.shape[1] + 8))
        table, spare = spare, table
    return table


def smooth_held_out(walk: Sparse, table: Array, landmarks: Array, held_out: Array) -> Array:
    """Move held-out results as the first two steps move their landmarks in `table`, so both are as sharp."""
    steps = walk[landmarks] @ walk
    moved = steps @ table - steps.sum(axis=1)[:, None] * table[landmarks]
    return normalized(np.maximum(held_out + moved, np.float32(1e-9)))


@kernel
def _step(starts: Array, targets: Array, weights: Array, table: Array, first: int, out: Array) -> None:
    for i in range(len(out)):
        row = first + i
        for code in range(out.shape[1]):
            out[i, code] = np.float32(1e-6) * table[row, code]  # all that a row without links has
        for link in range(starts[row], starts[row + 1]):
            other, weight = np.uint32(targets[link]), weights[link]
            for code in range(out.shape[1]):
                out[i, code] += weight * table[other, code]
