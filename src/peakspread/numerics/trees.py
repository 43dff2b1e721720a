"""Decision trees with random thresholds (Geurts, Ernst and Wehenkel 2006), for forests and for boosting.

A `Grower` grows one `Tree` at a time. At each node it tries a few random columns, each at a few random
thresholds, and keeps the split with the highest *gain*: the weighted squared error of the targets that it
removes. A `Tree` holds only splits. `join` or `averaging` gives the leaves their values and packs many trees
into `Trees`, which predicts.
"""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.compiled import inlined, kernel

MAX_OUTPUTS = 12  # splits are judged on a random sketch of any more classes (Iosipoi and Vakhrushev 2022)
SAMPLER_SIZE = 4096
FULL_VARIANCE = 0.25  # that of an even yes-or-no column; one that varies less is tried less often
CHANCE_POWER = 0.75
BLOCK_SIZE = 128  # rows that meet every tree while they are in the processor's cache
LANES = 8  # rows that go down a tree together; `_vote` is written out for this number

# Trees read their random numbers, all strictly between 0 and 1, from this table. That is faster than a
# generator, and the same on any thread. Each seed starts at its own place.
RANDOM_TABLE = 0.001 + 0.998 * np.random.default_rng(0).random(2**16, np.float32)
SEED_STRIDE = 7919  # a prime


class Growth(NamedTuple):
    """How a tree chooses its splits."""

    n_tries: int  # columns tried at each node
    n_cuts: int = 1  # evenly spaced thresholds tried in each, from a random start
    max_depth: int = 64
    least_weight: float = 0.5  # of the rows on either side of a split


class Tree(NamedTuple):
    """One tree's splits. The root is node 0.

    From a node, a row goes to `child`, or to `child + 1` if its value in `column` is above `threshold`.
    """

    column: Array  # (n_nodes,)
    threshold: Array  # (n_nodes,) infinite in a leaf
    child: Array  # (n_nodes,) a leaf is its own child
    gain: Array  # (n_nodes,) 0 in a leaf
    rows: Array  # (n_rows,) the rows that it was grown on, in no particular order
    leaves: Array  # (n_rows,) the leaf of each of those


class Trees(NamedTuple):
    """The nodes of many trees end to end, each read as in `Tree`, and the values of their leaves.

    The values are a sparse table: a leaf gives `values[starts[leaf]:starts[leaf + 1]]` to the `classes` at
    the same positions.
    """

    roots: Array  # (n_trees,)
    column: Array  # (n_nodes,)
    threshold: Array  # (n_nodes,)
    child: Array  # (n_nodes,)
    starts: Array  # (n_nodes + 1,)
    classes: Array  # (n_values,)
    values: Array  # (n_values,)

    def vote(self, X: Array, n_classes: int, which: slice = slice(None)) -> Array:
        """Sum the values of the leaves that float32 rows `X` reach in `which` trees: (n_rows, n_classes)."""
        n_rows, n_columns = X.shape
        if n_padding := -n_rows % LANES:
            X = np.concatenate([X, np.zeros((n_padding, n_columns), np.float32)])
        roots = self.roots[which].copy()  # contiguous, so that one compiled version serves any slice
        sums = np.zeros((len(X), n_classes), np.float32)
        _vote(np.ascontiguousarray(X), roots, *self[1:], sums)
        return sums[:n_rows]


class Grower:
    """Grows trees on any rows of one float32 table `X`, of shape (n_rows, n_columns)."""

    def __init__(self, X: Array, growth: Growth) -> None:
        self.columns = np.array(X.T, order="C")
        self.growth = growth
        # A column's chance to be tried grows with its variance. So the indicators of a category share about
        # one column's chance, however many they are.
        variances = self.columns.var(axis=1, dtype=np.float64)
        chances = np.minimum(variances, FULL_VARIANCE) ** CHANCE_POWER
        self.chances = chances / (chances.sum() or 1)
        self.feature_sampler = _feature_sampler(self.chances)

    def favoring(self, trees: Sequence[Tree], share: float, growth: Growth) -> "Grower":
        """Return a grower that spends this `share` of its tries on the columns that gained in `trees`."""
        gains = column_gains(trees, len(self.columns))
        chances = share * gains / (gains.sum() or 1) + (1 - share) * self.chances
        grower = copy(self)
        grower.growth = growth
        grower.feature_sampler = _feature_sampler(chances)
        return grower

    def grow(self, targets: Array, rows: Array, seed: int) -> Tree:
        """Grow a tree on these `rows` of the table.

        `targets` comes from `with_weights`, and has a row for each row of the whole table.
        """
        n_tries, n_cuts, max_depth, least_weight = self.growth
        max_nodes = min(2 * len(rows), 2 << min(max_depth, 30))
        tree = Tree(
            column=np.zeros(max_nodes, np.int32),
            threshold=np.full(max_nodes, np.inf, np.float32),
            child=np.zeros(max_nodes, np.int32),
            gain=np.zeros(max_nodes, np.float32),
            rows=rows.astype(np.uint32),
            leaves=np.empty(len(rows), np.int32),
        )
        # The kernel's working space is made here, since NumPy calls in a kernel are slow to compile.
        spans = np.zeros((max_nodes, 3), np.int64)
        total = np.empty(targets.shape[1], np.float32)
        bins = np.empty((n_cuts + 1, targets.shape[1]), np.float32)
        values = np.empty(len(rows), np.float32)

        n_nodes = _grow(
            self.columns,
            targets,
            self.feature_sampler,
            RANDOM_TABLE,
            seed * SEED_STRIDE,
            n_tries,
            n_cuts,
            max_depth,
            float(least_weight),  # an int would need a compiled version of its own
            *tree,
            spans,
            total,
            bins,
            values,
        )
        used = slice(n_nodes)
        return Tree(
            tree.column[used], tree.threshold[used], tree.child[used], tree.gain[used], tree.rows, tree.leaves
        )


def _feature_sampler(chances: Array) -> Array:
    """List the columns, each in proportion to its chance, so that a random entry draws a column."""
    cumulative = np.cumsum(chances)
    quantiles = (np.arange(SAMPLER_SIZE) + 0.5) / SAMPLER_SIZE
    return np.asarray(np.searchsorted(cumulative, quantiles * cumulative[-1]))


def column_gains(trees: Sequence[Tree], n_columns: int) -> Array:
    """The total gain of the splits on each column, of shape (n_columns,)."""
    by_tree = [np.bincount(tree.column, tree.gain, n_columns) for tree in trees]
    return np.asarray(np.sum(by_tree, axis=0))


def sketch(n_classes: int) -> Array:
    """An (n_classes, n_outputs) matrix that shortens rows of class values and about keeps their distances."""
    if n_classes > MAX_OUTPUTS:
        return np.random.default_rng(0).standard_normal((n_classes, MAX_OUTPUTS), np.float32)
    n_outputs = 1 if n_classes == 2 else n_classes  # of two classes, one tells the other
    return np.eye(n_classes, dtype=np.float32)[:, :n_outputs]


def with_weights(outputs: Array, weights: Array) -> Array:
    """Make a tree's targets: (n_rows, n_outputs) `outputs`, already times the `weights`, and then those."""
    return np.column_stack([outputs, weights]).astype(np.float32)


def join(trees: Sequence[Tree], values: Matrix) -> Trees:
    """Pack the trees together. `values` is (n_nodes, n_classes), with each tree's nodes in turn."""
    roots = np.cumsum([0] + [len(tree.child) for tree in trees[:-1]], dtype=np.int32)
    table = sparse.csr_array(values, dtype=np.float32)
    return Trees(
        roots=roots,
        column=np.concatenate([tree.column for tree in trees]),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        child=np.concatenate([tree.child + root for tree, root in zip(trees, roots, strict=True)]),
        starts=table.indptr.astype(np.int32),
        classes=table.indices.astype(np.int32),
        values=table.data,
    )


def averaging(trees: Sequence[Tree], table: Matrix) -> Trees:
    """Pack the trees. Each leaf gives the mean of the (n_rows, n_classes) `table` over its own rows."""
    *roots, n_nodes = np.cumsum([0] + [len(tree.child) for tree in trees])
    leaves = np.concatenate([tree.leaves + root for tree, root in zip(trees, roots, strict=True)])
    rows = np.concatenate([tree.rows for tree in trees])
    shares = 1 / np.bincount(leaves)[leaves]
    mean_by_leaf = sparse.csr_array((shares.astype(np.float32), (leaves, rows)), (n_nodes, table.shape[0]))
    return join(trees, mean_by_leaf @ table)


@kernel
def _grow(
    columns: Array,  # (n_columns, n_rows): the table, transposed
    targets: Array,  # (n_rows, n_outputs + 1): the weighted outputs, and last the weight
    feature_sampler: Array,
    random_table: Array,
    position: int,  # in the random table
    n_tries: int,  # this and the next three are the fields of `Growth`
    n_cuts: int,
    max_depth: int,
    least_weight: float,
    column: Array,  # this and the next five are the fields of `Tree`, to be filled in
    threshold: Array,
    child: Array,
    gain: Array,
    rows: Array,
    leaves: Array,
    spans: Array,  # (max_nodes, 3): where each node's run of `rows` starts and stops, and the node's depth
    total: Array,  # (n_outputs + 1,) the sum of one node's targets
    bins: Array,  # (n_cuts + 1, n_outputs + 1) that sum, split at the thresholds that are being tried
    values: Array,  # one node's values in the column that is being tried
) -> int:
    """Split the nodes in the order of their making, and return their number.

    `rows` is reordered on the way, so that each node's rows stay one run of it.
    """
    spans[0, 1] = len(rows)
    n_nodes = 1
    node = 0
    while node < n_nodes:
        start, stop, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        node_rows = rows[start:stop]
        is_mixed = _sum_targets(targets, node_rows, total)

        # A column that is constant in this node does not count as a try, so more may have to be drawn.
        max_draws = 4 * n_tries + 16 if is_mixed and depth < max_depth else 0
        n_tried = 0
        for _ in range(max_draws):
            position = (position + 2) % (len(random_table) - 1)  # one number for the column, one for the cuts
            candidate = feature_sampler[int(random_table[position] * len(feature_sampler))]
            low, high = _read_column(columns, candidate, node_rows, values)
            if not high - low > 1e-30:
                continue
            spacing = (high - low) / np.float32(n_cuts)
            first_cut = low + spacing * random_table[position + 1]
            _fill_bins(targets, node_rows, values, first_cut, spacing, n_cuts, bins)
            for cut in range(n_cuts):
                cut_gain = _gain_of_cut(bins, cut, total, least_weight)
                if cut_gain >= gain[node]:
                    gain[node] = cut_gain
                    column[node] = candidate
                    threshold[node] = first_cut + cut * spacing
            n_tried += 1
            if n_tried == n_tries:
                break

        # Move the rows that go left to the front. To swap every row is faster than to branch.
        n_left = 0
        for i in range(len(node_rows)):
            row = node_rows[i]
            node_rows[i] = node_rows[n_left]
            node_rows[n_left] = row
            n_left += columns[column[node], row] <= threshold[node]
            leaves[start + i] = node  # until a child takes the row

        if 0 < n_left < len(node_rows):
            left = n_nodes
            right = n_nodes + 1
            middle = start + n_left
            child[node] = left
            spans[left, 0], spans[left, 1], spans[left, 2] = start, middle, depth + 1
            spans[right, 0], spans[right, 1], spans[right, 2] = middle, stop, depth + 1
            n_nodes += 2
        else:
            child[node] = node
            threshold[node] = np.inf
            gain[node] = 0
        node += 1
    return n_nodes


@inlined
def _sum_targets(targets: Array, rows: Array, total: Array) -> bool:
    """Put the sum of these rows' targets in `total`, and return whether any two of them differ."""
    is_mixed = False
    for k in range(targets.shape[1]):
        total[k] = 0
    for row in rows:
        for k in range(targets.shape[1]):
            total[k] += targets[row, k]
            is_mixed |= targets[row, k] != targets[rows[0], k]
    return is_mixed


@inlined
def _read_column(columns: Array, column: int, rows: Array, values: Array) -> tuple[np.float32, np.float32]:
    """Copy these rows' values in one `column` to the start of `values`. Return the lowest and the highest."""
    low = high = columns[column, rows[0]]
    for i in range(len(rows)):
        value = columns[column, rows[i]]
        values[i] = value
        low = value if value < low else low
        high = value if value > high else high
    return low, high


@inlined
def _fill_bins(
    targets: Array,
    rows: Array,
    values: Array,
    first_cut: np.float32,
    spacing: np.float32,
    n_cuts: int,
    bins: Array,
) -> None:
    """Sum the rows' targets by their `values`: bin 0 lies below the first cut, bin 1 below the second..."""
    for index in range(n_cuts + 1):
        for k in range(targets.shape[1]):
            bins[index, k] = 0
    bins_a_unit = np.float32(1) / spacing
    for i in range(len(rows)):
        place = (values[i] - first_cut) * bins_a_unit + np.float32(1)
        own_bin = np.uint32(n_cuts) if place > n_cuts else np.uint32(place if place > 0 else 0)
        for k in range(targets.shape[1]):
            bins[own_bin, k] += targets[rows[i], k]


@inlined
def _gain_of_cut(bins: Array, cut: int, total: Array, least_weight: float) -> float:
    """Return the gain of a split after bin `cut`, or −1 if either side would be too light.

    Call it for each cut in turn. It adds each bin to the next, so that bin `cut` holds the whole left side.
    """
    weight = total[len(total) - 1]
    left_weight = np.float64(bins[cut, len(total) - 1])
    right_weight = weight - left_weight
    squared_gaps = 0.0
    for k in range(len(total)):
        # This is the gap between the two sides' mean outputs, times both sides' weights.
        gap = np.float64(bins[cut, k]) * weight - total[k] * left_weight
        squared_gaps += gap * gap
        bins[cut + 1, k] += bins[cut, k]
    gain: float = squared_gaps / (left_weight * right_weight * weight)
    return gain if left_weight >= least_weight and right_weight >= least_weight else -1.0


@kernel
def _vote(
    X: Array,  # (n_rows, n_columns), where n_rows is a multiple of LANES
    roots: Array,  # this and the next six are the fields of `Trees`
    column: Array,
    threshold: Array,
    child: Array,
    starts: Array,
    classes: Array,
    values: Array,
    sums: Array,  # (n_rows, n_classes)
) -> None:
    """Add to `sums` the values of the leaf that each row reaches in each tree.

    The descent is unrolled by hand for speed. Eight rows go down together, at nodes `a` to `h`, so that the
    processor works on the others while one waits for memory. Unsigned indices spare a check for negatives.
    """

    def down(row: int, node: np.uint32) -> np.uint32:
        goes_right = X[np.uint64(row), np.uint32(column[node])] > threshold[node]
        return np.uint32(child[node] + goes_right)

    leaves = np.empty(BLOCK_SIZE, np.uint32)
    for first in range(0, len(X), BLOCK_SIZE):
        size = BLOCK_SIZE if first + BLOCK_SIZE < len(X) else len(X) - first
        for root in roots:
            for i in range(0, size, LANES):
                row = first + i
                a = b = c = d = e = f = g = h = np.uint32(root)
                # A step leads to a later node, except from a leaf. So the sum of the nodes grows until all
                # eight rows have arrived.
                previous_sum = np.int64(-1)
                node_sum = np.int64(0)
                while node_sum != previous_sum:
                    a, b, c, d = down(row, a), down(row + 1, b), down(row + 2, c), down(row + 3, d)
                    e, f, g, h = down(row + 4, e), down(row + 5, f), down(row + 6, g), down(row + 7, h)
                    previous_sum = node_sum
                    node_sum = np.int64(a + b + c + d + e + f + g + h)
                leaves[i], leaves[i + 1], leaves[i + 2], leaves[i + 3] = a, b, c, d
                leaves[i + 4], leaves[i + 5], leaves[i + 6], leaves[i + 7] = e, f, g, h
            for i in range(size):
                leaf = leaves[i]
                for entry in range(np.uint64(starts[leaf]), np.uint64(starts[leaf + np.uint32(1)])):
                    sums[np.uint64(first + i), np.uint32(classes[entry])] += values[entry]
