"""Nearest-neighbor search by Euclidean distance: several back ends behind one `Index` interface.

Build an index of some points with `exact_index` or `fast_index`, and then pass it to `find_neighbors` with
the *queries*, the points whose neighbors are wanted. Both are arrays of shape (n, n_columns).
"""

import math

import numpy as np

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors.brute_force import BruteForce, build_brute_force
from peakspread.structure.neighbors.inverted_file import InvertedFile, build_inverted_file
from peakspread.structure.neighbors.shortlist import Index, Neighbors, empty_shortlists
from peakspread.structure.neighbors.tree import Tree, build_tree

__all__ = [
    "FEW_COLUMNS",
    "TREE_COLUMNS",
    "Index",
    "Neighbors",
    "exact_index",
    "fast_index",
    "find_neighbors",
    "near_enough",
]

FEW_COLUMNS = 3  # up to here a sample covers the space densely, and a tree beats an inverted file
TREE_COLUMNS = 8  # with more columns a tree visits most of its leaves
MIN_BLOCKS = 4  # so that several threads have work
MIN_BLOCK_SIZE = 512  # unless the index asks for less


def exact_index(points: Array) -> Tree | BruteForce:
    """Index float32 or float64 points for a search on the CPU that misses no neighbor."""
    return build_tree(points) if points.shape[1] <= TREE_COLUMNS else build_brute_force(points)


def fast_index(points: Array, device: str = "cpu") -> Index:
    """Index float32 points for up to 16 neighbors. With many columns, a CPU search may miss a few."""
    if points.shape[1] <= FEW_COLUMNS:
        return build_tree(points)
    if device == "cpu":
        return build_inverted_file(points)
    from peakspread.structure.neighbors.gpu import Gpu  # PyTorch is optional, and slow to import

    return Gpu(points, device)


def find_neighbors(index: Index, queries: Matrix, k: int) -> Neighbors:
    """Find each query's `k` nearest points, on all threads. A query that is in the index finds itself."""
    n_queries = queries.shape[0]
    if not n_queries:
        return empty_shortlists(queries, k)
    block_size = min(index.block_size, max(MIN_BLOCK_SIZE, math.ceil(n_queries / MIN_BLOCKS)))
    by_block = map_blocks(
        lambda block: index.search(queries[block], k), n_queries, block_size, "Finding neighbors"
    )
    rows, squared = zip(*by_block, strict=True)
    return Neighbors(np.concatenate(rows), np.concatenate(squared))


def near_enough(index: Index, queries: Matrix, k: int, squared_radii: Array) -> Neighbors:
    """Find `k` points near each query, on the calling thread, and faster than a full search.

    A *glance* searches only the part of the index where a query falls. It will do if the query lies within
    the radius of the nearest point so found; `squared_radii` has one for each point of the index. The other
    queries get a full search.
    """
    if not isinstance(index, Tree | InvertedFile):
        return index.search(queries, k)
    found = index.glance(queries, k)
    too_far = np.flatnonzero(found.squared[:, 0] > squared_radii.take(found.rows[:, 0]))
    searched = index.search(queries.take(too_far, axis=0), k)
    found.rows[too_far] = searched.rows
    found.squared[too_far] = searched.squared
    return found
