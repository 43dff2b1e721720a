"""Exact search with a k-d tree, for few columns."""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.structure.neighbors.shortlist import Neighbors, empty_shortlists, offer

LEAF_SIZE = 16


class Tree(NamedTuple):
    """A balanced k-d tree. The root is node 1; node i has children 2i and 2i + 1.

    The leaves are the upper half of the nodes. Squared distances are summed column by column,
    so they have the bits of a plain loop.
    """

    points: Array  # in tree order, so that each node is one run of them
    rows: Array  # the original row of each point
    start: Array  # each node's run is points[start:stop]
    stop: Array
    lower: Array  # each node's bounding box
    upper: Array
    axis: (
        Array  # each inner node's split: column `axis` is at most `split` on the left, at least on the right
    )
    split: Array

    @property
    def block_size(self) -> int:
        return 2**14

    def search(self, queries: Array, k: int) -> Neighbors:
        found = empty_shortlists(queries, k)
        _search(self, np.ascontiguousarray(queries), found.rows, found.squared)
        return found

    def glance(self, queries: Array, k: int) -> Neighbors:
        """Search each query's own leaf only, if one neighbor is wanted."""
        if k > 1:
            return self.search(queries, k)
        found = empty_shortlists(queries, k)
        _glance(self, np.ascontiguousarray(queries), found.rows, found.squared)
        return found


def build_tree(points: Array, leaf_size: int = LEAF_SIZE) -> Tree:
    """Halve the points along their widest column until at most `leaf_size` remain in a node."""
    n_points, n_columns = points.shape
    n_nodes = 2 << ((n_points - 1) // leaf_size).bit_length()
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
    points, rows, start, stop, lower, upper, axis, split = tree
    for node in range(1, len(start)):
        widest = 0
        for column in range(points.shape[1]):
            low, high = lower[node, column], upper[node, column]
            for i in range(start[node], stop[node]):
                low, high = min(low, points[i, column]), max(high, points[i, column])
            lower[node, column], upper[node, column] = low, high
            if high - low > upper[node, widest] - lower[node, widest]:
                widest = column
        if node < len(axis):
            middle = (start[node] + stop[node]) // 2
            _partition(points, rows, widest, start[node], middle, stop[node] - 1)
            axis[node], split[node] = widest, points[middle, widest]
            start[2 * node], stop[2 * node] = start[node], middle
            start[2 * node + 1], stop[2 * node + 1] = middle, stop[node]


@kernel
def _partition(points: Array, rows: Array, column: int, low: int, middle: int, high: int) -> None:
    """Quickselect: put the point of rank `middle` in its place, with the smaller ones before it."""
    while low < high:
        pivot, i, j = points[middle, column], low, high
        while i <= j:
            while points[i, column] < pivot:
                i += 1
            while points[j, column] > pivot:
                j -= 1
            if i <= j:
                rows[i], rows[j] = rows[j], rows[i]
                for other in range(points.shape[1]):
                    points[i, other], points[j, other] = points[j, other], points[i, other]
                i, j = i + 1, j - 1
        if j < middle:
            low = i
        if middle < i:
            high = j


@kernel
def _search(tree: Tree, queries: Array, rows: Array, squared: Array) -> None:
    points, axis, split = tree.points, tree.axis, tree.split
    zero = points.dtype.type(0)
    pending = np.empty(64, np.int64)  # far sides of the splits passed on the way down
    bounds = np.empty(64, points.dtype)  # no point there is nearer than this
    for query in range(len(queries)):
        pending[0], bounds[0], depth = 1, zero, 1
        worst = squared[query, -1]
        while depth:
            depth -= 1
            node = pending[depth]
            if bounds[depth] > worst:
                continue
            while node < len(axis):
                gap = queries[query, axis[node]] - split[node]
                node = 2 * node + (gap >= 0)
                pending[depth], bounds[depth] = node ^ 1, gap * gap
                depth += 1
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
    points, axis, split = tree.points, tree.axis, tree.split
    nodes = np.empty(len(queries), np.uint64)
    nodes[:] = 1
    # All queries go down a level together, so that none waits for its own previous step.
    while len(nodes) and nodes[0] < len(axis):
        for query in range(len(queries)):
            node = nodes[query]
            nodes[query] = node + node + np.uint64(queries[query, np.uint64(axis[node])] >= split[node])
    for query in range(len(queries)):
        nearest, least = np.uint64(0), squared[query, 0]
        for i in range(np.uint64(tree.start[nodes[query]]), np.uint64(tree.stop[nodes[query]])):
            distance = points.dtype.type(0)
            for column in range(points.shape[1]):
                gap = queries[query, column] - points[i, column]
                distance += gap * gap
            nearest, least = (np.uint64(i) if distance < least else nearest), min(least, distance)
        rows[query, 0], squared[query, 0] = tree.rows[nearest], least
