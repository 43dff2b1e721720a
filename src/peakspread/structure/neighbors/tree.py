"""Exact search with a k-d tree, for few columns.

Each node of the tree halves its points along one column. A query goes down to its own leaf, and then visits
only the other halves that could hold a nearer point than those on its *shortlist*, the k nearest so far.
"""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.structure.neighbors.shortlist import Neighbors, empty_shortlists, offer

LEAF_SIZE = 16
MAX_DEPTH = 64  # more than any tree that fits in memory


class Tree(NamedTuple):
    """A balanced k-d tree. The root is node 1; node i has children 2i and 2i + 1.

    The first half of the nodes are inner ones, and the second half are the leaves. Squared distances are
    summed column by column, so they have the bits of a plain loop.
    """

    points: Array  # (n_points, n_columns) in tree order, so that each node is one run of them
    rows: Array  # (n_points,) the original row of each point
    start: Array  # (n_nodes,) each node's run is points[start:stop]
    stop: Array  # (n_nodes,)
    lower: Array  # (n_nodes, n_columns) one corner of each node's bounding box
    upper: Array  # (n_nodes, n_columns) the opposite corner
    axis: Array  # (n_inner_nodes,) the column along which each inner node is split
    split: Array  # (n_inner_nodes,) that column is at most this on the left, and at least this on the right

    @property
    def block_size(self) -> int:
        """How many queries to pass to `search` at a time."""
        return 2**14

    def search(self, queries: Array, k: int) -> Neighbors:
        """Find the `k` nearest points for each of the (n_queries, n_columns) `queries`."""
        found = empty_shortlists(queries, k)
        _search(self, np.ascontiguousarray(queries), found.rows, found.squared)
        return found

    def glance(self, queries: Array, k: int) -> Neighbors:
        """For one neighbor, search only each query's own leaf, which is faster and may miss the nearest."""
        if k > 1:
            return self.search(queries, k)
        found = empty_shortlists(queries, k)
        _glance(self, np.ascontiguousarray(queries), found.rows, found.squared)
        return found


def build_tree(points: Array, leaf_size: int = LEAF_SIZE) -> Tree:
    """Halve the (n_points, n_columns) `points` until at most `leaf_size` remain in a node."""
    n_points, n_columns = points.shape
    depth = ((n_points - 1) // leaf_size).bit_length()
    n_nodes = 2 ** (depth + 1)  # node 0 is not used
    tree = Tree(
        points=np.array(points, order="C"),
        rows=np.arange(n_points, dtype=np.int32),
        start=np.zeros(n_nodes, np.int64),
        stop=np.full(n_nodes, n_points, np.int64),
        lower=np.full((n_nodes, n_columns), np.inf, points.dtype),
        upper=np.full((n_nodes, n_columns), -np.inf, points.dtype),
        axis=np.zeros(n_nodes // 2, np.int64),
        split=np.zeros(n_nodes // 2, points.dtype),
    )
    _grow(tree)
    return tree


@kernel
def _grow(tree: Tree) -> None:
    """Fill in the tree from the root down: measure each node's box, and halve it along its widest column."""
    points, rows, start, stop, lower, upper, axis, split = tree
    n_inner_nodes = len(axis)
    for node in range(1, len(start)):
        widest = 0
        for column in range(points.shape[1]):
            low = lower[node, column]
            high = upper[node, column]
            for i in range(start[node], stop[node]):
                low = min(low, points[i, column])
                high = max(high, points[i, column])
            lower[node, column] = low
            upper[node, column] = high
            if high - low > upper[node, widest] - lower[node, widest]:
                widest = column

        if node < n_inner_nodes:
            middle = (start[node] + stop[node]) // 2
            _partition(points, rows, widest, start[node], middle, stop[node] - 1)
            axis[node] = widest
            split[node] = points[middle, widest]
            left = 2 * node
            right = left + 1
            start[left], stop[left] = start[node], middle
            start[right], stop[right] = middle, stop[node]


@kernel
def _partition(points: Array, rows: Array, column: int, first: int, middle: int, last: int) -> None:
    """Reorder the points from `first` to `last`, and their `rows`, by Hoare's quickselect.

    In `column`, none before `middle` is then larger than the point there, and none after it is smaller.
    """
    while first < last:
        pivot = points[middle, column]
        i = first
        j = last
        while i <= j:
            while points[i, column] < pivot:
                i += 1
            while points[j, column] > pivot:
                j -= 1
            if i <= j:
                rows[i], rows[j] = rows[j], rows[i]
                for other in range(points.shape[1]):
                    points[i, other], points[j, other] = points[j, other], points[i, other]
                i += 1
                j -= 1
        if j < middle:
            first = i
        if middle < i:
            last = j


@kernel
def _search(tree: Tree, queries: Array, rows: Array, squared: Array) -> None:
    """Fill the (n_queries, k) shortlists, `rows` and `squared`, by a depth-first search for each query."""
    points, axis, split = tree.points, tree.axis, tree.split
    n_inner_nodes = len(axis)
    zero = points.dtype.type(0)
    pending = np.empty(MAX_DEPTH, np.int64)  # a stack of the far sides of the splits passed on the way down
    bounds = np.empty(MAX_DEPTH, points.dtype)  # no point there is at a smaller squared distance than this
    for query in range(len(queries)):
        pending[0] = 1  # the root
        bounds[0] = zero
        n_pending = 1
        worst = squared[query, -1]
        while n_pending:
            n_pending -= 1
            node = pending[n_pending]
            if bounds[n_pending] > worst:
                continue
            while node < n_inner_nodes:
                gap = queries[query, axis[node]] - split[node]
                node = 2 * node + (gap >= 0)
                pending[n_pending] = node ^ 1  # its sibling
                bounds[n_pending] = gap * gap
                n_pending += 1
            for i in range(tree.start[node], tree.stop[node]):
                distance = zero
                for column in range(points.shape[1]):
                    gap = queries[query, column] - points[i, column]
                    distance += gap * gap
                if distance <= worst:
                    offer(rows, squared, query, tree.rows[i], distance)
                    worst = squared[query, -1]


@kernel
def _glance(tree: Tree, queries: Array, rows: Array, squared: Array) -> None:
    """Fill the (n_queries, 1) shortlists, `rows` and `squared`, from each query's own leaf.

    The indices are unsigned, which spares a check for negative ones.
    """
    points, axis, split = tree.points, tree.axis, tree.split
    n_inner_nodes = len(axis)
    nodes = np.empty(len(queries), np.uint64)
    nodes[:] = 1
    # All queries go down a level together, so that the processor works on others while one waits for memory.
    while len(nodes) and nodes[0] < n_inner_nodes:
        for query in range(len(queries)):
            node = nodes[query]
            goes_right = queries[query, np.uint64(axis[node])] >= split[node]
            nodes[query] = node + node + np.uint64(goes_right)

    for query in range(len(queries)):
        leaf = nodes[query]
        nearest = np.uint64(0)
        least = squared[query, 0]
        for i in range(np.uint64(tree.start[leaf]), np.uint64(tree.stop[leaf])):
            distance = points.dtype.type(0)
            for column in range(points.shape[1]):
                gap = queries[query, column] - points[i, column]
                distance += gap * gap
            nearest = np.uint64(i) if distance < least else nearest
            least = min(least, distance)
        rows[query, 0] = tree.rows[nearest]
        squared[query, 0] = least
