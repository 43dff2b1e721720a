"""Densities from a k-d tree: whole boxes are counted at once, and only the cutoff's rim is measured."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors.tree import Tree

BATCH = 600  # points measured at a time, so that they stay in the fastest cache


def sum_by_boxes(tree: Tree, counts: Array, reach: float, decay: float, sums: Array) -> None:
    """Write to `sums` each point's total of counts · exp(−decay · d²) over the points with d² < `reach`."""
    n_points, n_columns = tree.points.shape
    # The points by column, and last their counts as the bits of integers, so that one copy moves them all.
    # A column of zeros in front lets a single column pass for two.
    columns = np.zeros((max(2, n_columns) + 1, n_points))
    columns[-1 - n_columns : -1] = tree.points.T
    columns[-1].view(np.int64)[:] = counts[tree.rows]
    cumulative = np.append(0, np.cumsum(counts[tree.rows]))
    node_counts = cumulative[tree.stop] - cumulative[tree.start]
    n_leaves = len(tree.axis)
    in_order = np.zeros(n_points)

    def add_leaves(block: slice) -> None:
        first, last = n_leaves + np.searchsorted(tree.start[n_leaves:], [block.start, block.stop])
        _add_leaves(tree, columns, node_counts, first, last, reach, decay, in_order)

    is_costly = decay or n_columns > 3  # for each point, so smaller blocks share the work more evenly
    map_blocks(add_leaves, n_points, 256 if is_costly else 4096, "Measuring density")
    sums[tree.rows] = in_order


@kernel
def _add_leaves(
    tree: Tree,
    columns: Array,
    node_counts: Array,
    first: int,
    last: int,
    reach: float,
    decay: float,
    sums: Array,
) -> None:
    """Write the sums of the points in the leaves from `first` to `last`."""
    start = tree.start
    stop = tree.stop
    batch = np.empty((len(columns), BATCH))
    partial = np.zeros(BATCH)
    rim = np.empty(len(tree.axis), np.int64)
    for leaf in range(first, last):
        inside, n_rim = _sort_boxes(tree, node_counts, leaf, reach, decay, rim)
        for query in range(start[leaf], stop[leaf]):
            sums[query] = inside
        done = 0
        while done < n_rim:
            size = 0
            while done < n_rim and size + stop[rim[done]] - start[rim[done]] <= BATCH:
                begin = start[rim[done]]
                end = stop[rim[done]]
                for column in range(len(columns)):
                    for j in range(end - begin):  # unsigned indices need no check for a negative one
                        batch[column, np.uint64(size + j)] = columns[column, np.uint64(begin + j)]
                size = size + end - begin
                done = done + 1
            _add_batch(columns, start[leaf], stop[leaf], batch, size, partial, reach, decay, sums)


@kernel
def _sort_boxes(
    tree: Tree, node_counts: Array, leaf: int, reach: float, decay: float, rim: Array
) -> tuple[float, int]:
    """Return the rows wholly within reach of `leaf`, and the number of leaves written to `rim`.

    Rounding is monotone, so a bound summed in the same order as the distances holds to the last bit.
    """
    lower = tree.lower
    upper = tree.upper
    inside = 0.0
    n_rim = 0
    node = 1
    while node:
        nearest = farthest = 0.0
        for column in range(lower.shape[1]):
            before = lower[node, column] - upper[leaf, column]
            after = lower[leaf, column] - upper[node, column]
            gap = max(before, after, 0.0)
            span = min(before, after)
            nearest += gap * gap
            farthest += span * span
        if decay == 0 and farthest < reach:
            inside += node_counts[node]
        elif nearest < reach:
            if node < len(tree.axis):
                node *= 2
                continue
            rim[n_rim] = node
            n_rim += 1
        while node & 1:  # climb out of right children; the root counts as one, which ends the walk
            node >>= 1
        node += node > 0
    return inside, n_rim


@kernel
def _add_batch(
    columns: Array,
    first: int,
    last: int,
    batch: Array,
    size: int,
    partial: Array,
    reach: float,
    decay: float,
    sums: Array,
) -> None:
    """Add the first `size` points of `batch` to the sums of the points from `first` to `last`."""
    x = len(columns) - 3  # the last two columns are measured in the same pass as the count
    xs = batch[x]
    ys = batch[x + 1]
    counts = batch[x + 2].view(np.int64)
    for query in range(first, last):
        for column in range(x):
            at = columns[column, query]
            for j in range(size):
                partial[j] = (partial[j] if column else 0.0) + (batch[column, j] - at) ** 2
        at_x = columns[x, query]
        at_y = columns[x + 1, query]
        if decay == 0:
            count = 0  # an integer sum may be reordered, so this loop uses vector instructions
            for j in range(size):
                squared = partial[j] + (xs[j] - at_x) ** 2 + (ys[j] - at_y) ** 2
                count += counts[j] & -np.int64(squared < reach)
            sums[query] += count
        else:
            total = 0.0
            for j in range(size):
                squared = partial[j] + (xs[j] - at_x) ** 2 + (ys[j] - at_y) ** 2
                if squared < reach:
                    total += counts[j] * np.exp(-decay * squared)
            sums[query] += total
