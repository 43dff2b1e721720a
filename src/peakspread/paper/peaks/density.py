"""Each point's exact density: the other rows nearer than the cutoff, or the sum of exp(−(d / cutoff)²)."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.numerics.threads import map_blocks
from peakspread.paper.peaks.boxes import sum_by_boxes
from peakspread.paper.peaks.pairs import squared_distance
from peakspread.structure.neighbors.brute_force import TILE, BruteForce
from peakspread.structure.neighbors.tree import Tree

GAUSSIAN_REACH = 37  # in squared cutoffs; a farther row adds less than rounding takes from the row's own 1


def densities(search: Tree | BruteForce, counts: Array, cutoff: float, gaussian: bool) -> Array:
    """Return ρ, of shape (n_points,). Point i stands for `counts[i]` rows, and no row counts itself."""
    reach = GAUSSIAN_REACH * cutoff**2 if gaussian else _least_square(cutoff)
    decay = cutoff**-2 if gaussian else 0.0
    sums = np.zeros(len(counts))
    if isinstance(search, Tree):
        sum_by_boxes(search, counts, reach, decay, sums)
    else:
        _sum_by_products(search, counts, reach, decay, sums)
    return np.maximum(sums - 1, 0)


def _least_square(distance: float) -> float:
    """Return the least float whose root is not below `distance`, so that comparing squares is exact."""
    square = distance**2
    while square > 0 and np.sqrt(lower := np.nextafter(square, 0)) >= distance:
        square = lower
    return square


def _sum_by_products(products: BruteForce, counts: Array, reach: float, decay: float, sums: Array) -> None:
    def add_tiles(block: slice) -> None:
        for start in range(0, len(counts), TILE):
            least, looseness = products.bounds(products.points[block], slice(start, start + TILE))
            _add_tile(products.points, counts, block.start, start, least, looseness, reach, decay, sums)

    map_blocks(add_tiles, len(counts), products.block_size, "Measuring density")


@kernel
def _add_tile(
    points: Array,
    counts: Array,
    first_query: int,
    first_point: int,
    least: Array,
    looseness: Array,
    reach: float,
    decay: float,
    sums: Array,
) -> None:
    """Add one tile of points to the queries' sums.

    `least[i, j]` is a lower bound of a squared distance, and at most `looseness[i]` too low. A pair is
    measured exactly only where that error could matter.
    """
    for i in range(least.shape[0]):
        for j in range(least.shape[1]):
            squared = least[i, j]
            if squared < reach:
                if squared + looseness[i] >= reach or looseness[i] * decay > 1e-10:
                    squared = squared_distance(points, first_query + i, first_point + j)
                if squared < reach:
                    weight = np.exp(-decay * squared) if decay else 1.0
                    sums[first_query + i] += counts[first_point + j] * weight
