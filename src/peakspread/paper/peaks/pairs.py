"""Measure chosen pairs of points, with the bits of a plain loop."""

import numpy as np
from scipy.spatial import KDTree

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import inlined, kernel
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors import TREE_COLUMNS
from peakspread.structure.neighbors.brute_force import build_brute_force


@inlined
def squared_distance(points: Array, i: int, j: int) -> float:
    total = 0.0
    for column in range(points.shape[1]):
        gap = points[i, column] - points[j, column]
        total += gap * gap
    return total


@kernel
def squared_distances(points: Array, these: Array, those: Array) -> Array:
    squared = np.empty(len(these))
    for pair in range(len(these)):
        squared[pair] = squared_distance(points, these[pair], those[pair])
    return squared


def near_pairs(points: Array, counts: Array, squared_reach: float) -> tuple[Array, Array]:
    """Return the squared distances up to `squared_reach`, and how many pairs of rows lie at each."""

    def tally(these: Array, those: Array) -> tuple[Array, Array]:
        squared = squared_distances(points, np.ascontiguousarray(these), np.ascontiguousarray(those))
        within = squared <= squared_reach
        return squared[within], (counts[these] * counts[those])[within]

    if points.shape[1] <= TREE_COLUMNS:
        radius = 1.001 * np.sqrt(squared_reach)  # the tree rounds differently, so `tally` decides
        pairs = KDTree(points).query_pairs(radius, output_type="ndarray")
        return tally(pairs[:, 0], pairs[:, 1])
    products = build_brute_force(points)

    def with_earlier_points(block: slice) -> tuple[Array, Array]:
        least, _ = products.bounds(points[block], slice(block.stop))
        these, those = np.nonzero(least <= squared_reach)
        these += block.start
        is_earlier = those < these
        squared, n_pairs = tally(these[is_earlier], those[is_earlier])
        # Among indicator columns most pairs can share one distance; merging them bounds the memory.
        squared, place = np.unique(squared, return_inverse=True)
        return squared, np.bincount(place, n_pairs)

    squared, n_pairs = zip(*map_blocks(with_earlier_points, len(points), products.block_size), strict=True)
    return np.concatenate(squared), np.concatenate(n_pairs)
