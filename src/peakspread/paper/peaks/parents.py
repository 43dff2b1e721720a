"""Each point's parent: the nearest denser point."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.numerics.threads import map_blocks
from peakspread.paper.peaks.pairs import squared_distance
from peakspread.structure.clusters import NO_PARENT
from peakspread.structure.neighbors.brute_force import TILE, BruteForce
from peakspread.structure.neighbors.tree import Tree


def nearest_denser(search: Tree | BruteForce, density: Array) -> tuple[Array, Array]:
    """Return each point's parent and squared distance to it; `NO_PARENT` and infinity for the densest.

    Of two equally dense points the earlier counts as denser. Of two equally near, the denser is the parent.
    """
    order = np.argsort(-density, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    # The searches fill these in by rank, where 0 is the densest point.
    parent_rank = np.full(len(order), NO_PARENT)
    squared = np.full(len(order), np.inf)
    if isinstance(search, Tree):
        _search_tree(search, rank[search.rows], parent_rank, squared)
    else:
        ranked = BruteForce(
            search.points[order], search.center, search.centered[order], search.squared_lengths[order]
        )
        _search_products(ranked, parent_rank, squared)
    parents = np.where(parent_rank == NO_PARENT, NO_PARENT, order[parent_rank])
    return parents[rank], squared[rank]


def _search_products(ranked: BruteForce, parent_rank: Array, squared: Array) -> None:
    def scan_tiles(block: slice) -> None:
        for start in range(0, block.stop, TILE):
            least, _ = ranked.bounds(ranked.points[block], slice(start, min(start + TILE, block.stop)))
            _scan_tile(ranked.points, block.start, start, least, parent_rank, squared)

    map_blocks(scan_tiles, len(squared), ranked.block_size, "Finding parents")


@kernel
def _scan_tile(
    points: Array, first_query: int, first_point: int, least: Array, parent_rank: Array, squared: Array
) -> None:
    """Points lie by falling density. `least` holds lower bounds of the tile's squared distances."""
    for query in range(first_query, first_query + least.shape[0]):
        for point in range(first_point, min(query, first_point + least.shape[1])):
            if least[query - first_query, point - first_point] < squared[query]:
                distance = squared_distance(points, query, point)
                if distance < squared[query]:
                    parent_rank[query] = point
                    squared[query] = distance


def _search_tree(tree: Tree, rank: Array, parent_rank: Array, squared: Array) -> None:
    # The rank of the densest point in each node, filled in from the leaves up.
    level = len(tree.axis)
    top_rank = np.zeros(2 * level, np.int64)
    top_rank[level:] = np.minimum.reduceat(rank, tree.start[level:])
    while level := level // 2:
        top_rank[level : 2 * level] = top_rank[2 * level : 4 * level].reshape(-1, 2).min(axis=1)

    def descend(block: slice) -> None:
        _descend(tree, rank, top_rank, block.start, block.stop, parent_rank, squared)

    map_blocks(descend, len(rank), 4096, "Finding parents")


@kernel
def _descend(
    tree: Tree, rank: Array, top_rank: Array, first: int, last: int, parent_rank: Array, squared: Array
) -> None:
    """Search nearer children first, past any node that is too far or holds nothing denser."""
    points = tree.points
    start = tree.start
    stop = tree.stop
    axis = tree.axis
    split = tree.split
    pending = np.empty(64, np.int64)
    bounds = np.empty(64)
    for query in range(first, last):
        best = np.inf
        parent = NO_PARENT
        pending[0] = 1
        bounds[0] = 0.0
        depth = 1
        while depth:
            depth -= 1
            node = pending[depth]
            bound = bounds[depth]
            if bound > best or top_rank[node] >= rank[query]:
                continue
            if node < len(axis):
                gap = points[query, axis[node]] - split[node]
                near = 2 * node + (gap >= 0)
                pending[depth] = near ^ 1
                bounds[depth] = max(bound, gap * gap)
                pending[depth + 1] = near
                bounds[depth + 1] = bound
                depth += 2
                continue
            for i in range(np.uint64(start[node]), np.uint64(stop[node])):
                distance = 0.0
                for column in range(points.shape[1]):
                    distance += (points[query, column] - points[i, column]) ** 2
                if (distance <= best) & (rank[i] < rank[query]) and (distance < best or rank[i] < parent):
                    best = distance
                    parent = rank[i]
        parent_rank[rank[query]] = parent
        squared[rank[query]] = best
