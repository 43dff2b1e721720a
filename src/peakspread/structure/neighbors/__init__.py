"""Nearest-neighbor search: several back ends behind one `Index` interface."""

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


def exact_index(points: Array) -> Tree | BruteForce:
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
    """Search on all threads. A query that is in the index finds itself."""
    n_queries = queries.shape[0]
    block_size = min(index.block_size, max(512, -(-n_queries // 4)))
    found = map_blocks(
        lambda block: index.search(queries[block], k), n_queries, block_size, "Finding neighbors"
    )
    return (
        Neighbors(*map(np.concatenate, zip(*found, strict=True))) if found else empty_shortlists(queries, k)
    )


def near_enough(index: Index, queries: Matrix, k: int, radii: Array) -> Neighbors:
    """Search on this thread. A glance will do where it finds a point within that point's squared radius."""
    if not isinstance(index, Tree | InvertedFile):
        return index.search(queries, k)
    found = index.glance(queries, k)
    again = np.flatnonzero(found.squared[:, 0] > radii.take(found.rows[:, 0]))
    found.rows[again], found.squared[again] = index.search(queries.take(again, axis=0), k)
    return found
