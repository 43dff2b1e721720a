"""Decision trees with random thresholds (Geurts, Ernst and Wehenkel 2006), for forests and for boosting."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.compiled import kernel

MAX_OUTPUTS = 12  # splits are judged on a random sketch of any more classes (Iosipoi and Vakhrushev 2022)
MENU_SIZE = 4096
BLOCK = 128  # rows that meet every tree while they are in the processor's cache
DICE = 0.001 + 0.998 * np.random.default_rng(0).random(2**16, np.float32)  # each tree starts at its own place


class Growth(NamedTuple):
    """How a tree chooses its splits."""

    n_tries: int  # columns tried at each node
    n_cuts: int = 1  # evenly spaced thresholds tried in each, from a random start
    max_depth: int = 64
    least_weight: float = 0.5  # on either side of a split


class Tree(NamedTuple):
    """A row goes to node `child`, or to the next one if its `column` is above `threshold`."""

    column: Array
    threshold: Array  # infinite in a leaf
    child: Array  # a leaf is its own child
    gain: Array  # the weighted squared error that each split removed
    rows: Array  # the rows that it was grown on
    leaves: Array  # and the leaf of each


class Trees(NamedTuple):
    """The nodes of many trees. A leaf gives `values[starts[leaf]:starts[leaf + 1]]` to those `classes`."""

    roots: Array
    column: Array
    threshold: Array
    child: Array
    starts: Array
    classes: Array
    values: Array

    def vote(self, X: Array, n_classes: int, which: slice = slice(None)) -> Array:
        """Sum the leaves that float32 rows reach in `which` trees."""
        padded = np.concatenate([X, np.zeros((-len(X) % 8, X.shape[1]), np.float32)]) if len(X) % 8 else X
        sums = np.zeros((len(padded), n_classes), np.float32)
        _vote(np.ascontiguousarray(padded), self.roots[which].copy(), *self[1:], sums)
        return sums[: len(X)]


class Grower:
    """Grows trees on any rows of one float32 table."""

    def __init__(self, X: Array, growth: Growth) -> None:
        self.columns, self.growth = np.array(X.T, order="C"), growth
        # The indicators of a category share one column's chance to be tried, however many they are.
        chances = np.minimum(self.columns.var(axis=1, dtype=np.float64), 0.25) ** 0.75
        self.chances = chances / (chances.sum() or 1)
        self.menu = _menu(self.chances)

    def favoring(self, trees: Sequence[Tree], share: float, growth: Growth) -> "Grower":
        """Return a grower that spends this `share` of its tries on the columns that served `trees`."""
        gains, grower = column_gains(trees, len(self.columns)), copy(self)
        grower.growth = growth
        grower.menu = _menu(share * gains / (gains.sum() or 1) + (1 - share) * self.chances)
        return grower

    def grow(self, targets: Array, rows: Array, seed: int) -> Tree:
        """A line of float32 `targets` holds a row's weighted outputs, and last its weight."""
        size = min(2 * len(rows), 2 << min(self.growth.max_depth, 30))
        column, child = np.zeros((2, size), np.int32)
        threshold, gain = np.full(size, np.inf, np.float32), np.zeros(size, np.float32)
        rows, leaves = rows.astype(np.uint32), np.empty(len(rows), np.int32)
        tree = Tree(column, threshold, child, gain, rows, leaves)
        spans, sums = (
            np.zeros((size, 3), np.int64),
            np.empty((self.growth.n_cuts + 2, targets.shape[1]), np.float32),
        )
        spare = np.empty(len(rows), np.float32)
        n = _grow(
            self.columns, targets, self.menu, DICE, seed * 7919, *self.growth, *tree, spans, sums, spare
        )
        return Tree(column[:n], threshold[:n], child[:n], gain[:n], rows, leaves)


def _menu(chances: Array) -> Array:
    """List the columns, each as often as its chance."""
    ends = np.cumsum(chances)
    return np.asarray(np.searchsorted(ends, (np.arange(MENU_SIZE) + 0.5) / MENU_SIZE * ends[-1]))


def column_gains(trees: Sequence[Tree], n_columns: int) -> Array:
    return np.asarray(np.sum([np.bincount(tree.column, tree.gain, n_columns) for tree in trees], axis=0))


def sketch(n_classes: int) -> Array:
    """A matrix that takes lines of class values to few outputs, and about keeps their distances."""
    if n_classes <= MAX_OUTPUTS:
        return np.eye(n_classes, dtype=np.float32)[:, : 1 if n_classes == 2 else None]
    return np.random.default_rng(0).standard_normal((n_classes, MAX_OUTPUTS), np.float32)


def with_weights(outputs: Array, weights: Array) -> Array:
    return np.column_stack([outputs, weights]).astype(np.float32)


def join(trees: Sequence[Tree], values: Matrix) -> Trees:
    """`values` has a line for each node of each tree."""
    roots = np.cumsum([0] + [len(tree.child) for tree in trees[:-1]], dtype=np.int32)
    table = sparse.csr_array(values, dtype=np.float32)
    return Trees(
        roots,
        np.concatenate([tree.column for tree in trees]),
        np.concatenate([tree.threshold for tree in trees]),
        np.concatenate([tree.child + root for tree, root in zip(trees, roots, strict=True)]),
        table.indptr.astype(np.int32),
        table.indices.astype(np.int32),
        table.data,
    )


def averaging(trees: Sequence[Tree], table: Matrix) -> Trees:
    """Let each leaf give the mean line of `table` over the rows that it was grown on."""
    starts = np.cumsum([0] + [len(tree.child) for tree in trees])
    leaves = np.concatenate([tree.leaves + start for tree, start in zip(trees, starts, strict=False)])
    rows, shares = np.concatenate([tree.rows for tree in trees]), 1 / np.bincount(leaves)[leaves]
    means = sparse.csr_array((shares.astype(np.float32), (leaves, rows)), (starts[-1], table.shape[0]))
    return join(trees, means @ table)


@kernel
def _grow(
    columns: Array,
    targets: Array,
    menu: Array,
    dice: Array,
    roll: int,
    n_tries: int,
    n_cuts: int,
    max_depth: int,
    least_weight: float,
    column: Array,
    threshold: Array,
    child: Array,
    gain: Array,
    rows: Array,
    leaves: Array,
    spans: Array,
    sums: Array,
    values: Array,
) -> int:
    """Split the nodes in the order of their making. `spans` holds each one's run of `rows`, and its depth."""
    last, total = targets.shape[1] - 1, sums[n_cuts + 1]
    spans[0, 1] = len(rows)
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, stop, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        own, mixed = rows[start:stop], False
        for k in range(last + 1):
            total[k] = 0
        for row in own:
            for k in range(last + 1):
                total[k] += targets[row, k]
                mixed |= targets[row, k] != targets[own[0], k]
        tried = 0
        for _ in range(4 * n_tries + 16 if mixed and depth < max_depth else 0):  # some columns are constant
            roll = (roll + 2) % (len(dice) - 1)
            candidate = menu[int(dice[roll] * len(menu))]
            low = high = columns[candidate, own[0]]
            for i in range(len(own)):
                value = values[i] = columns[candidate, own[i]]
                low, high = (value if value < low else low), (value if value > high else high)
            if not high - low > 1e-30:
                continue
            step = (high - low) / np.float32(n_cuts)
            first, per_step = low + step * dice[roll + 1], np.float32(1) / step
            for cut in range(n_cuts + 1):
                for k in range(last + 1):
                    sums[cut, k] = 0
            for i in range(len(own)):
                place = (values[i] - first) * per_step + np.float32(1)
                side = np.uint32(n_cuts) if place > n_cuts else np.uint32(place if place > 0 else 0)
                for k in range(last + 1):
                    sums[side, k] += targets[own[i], k]
            for cut in range(n_cuts):
                left, removed = np.float64(sums[cut, last]), 0.0
                for k in range(last + 1):
                    gap = np.float64(sums[cut, k]) * total[last] - total[k] * left
                    removed += gap * gap
                    sums[cut + 1, k] += sums[cut, k]
                right = total[last] - left
                removed /= left * right * total[last]
                if left >= least_weight and right >= least_weight and removed >= gain[node]:
                    gain[node], column[node], threshold[node] = removed, candidate, first + cut * step
            tried += 1
            if tried == n_tries:
                break
        n_left = 0
        for i in range(len(own)):
            row = own[i]
            own[i], own[n_left], leaves[start + i] = own[n_left], row, node
            n_left += columns[column[node], row] <= threshold[node]
        if 0 < n_left < len(own):
            child[node], middle = n_nodes, start + n_left
            spans[n_nodes, 0], spans[n_nodes, 1], spans[n_nodes, 2] = start, middle, depth + 1
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1], spans[n_nodes + 1, 2] = middle, stop, depth + 1
            n_nodes += 2
        else:
            child[node], threshold[node], gain[node] = node, np.inf, 0
        node += 1
    return n_nodes


@kernel
def _vote(
    X: Array,
    roots: Array,
    column: Array,
    threshold: Array,
    child: Array,
    starts: Array,
    classes: Array,
    values: Array,
    sums: Array,
) -> None:
    """Eight rows go down a tree together, so that none waits for its own previous step."""

    def down(row: int, node: np.uint32) -> np.uint32:
        return np.uint32(child[node] + (X[np.uint64(row), np.uint32(column[node])] > threshold[node]))

    at = np.empty(BLOCK, np.uint32)
    for first in range(0, len(X), BLOCK):
        size = BLOCK if first + BLOCK < len(X) else len(X) - first
        for root in roots:
            for i in range(0, size, 8):
                a = b = c = d = e = f = g = h = np.uint32(root)
                row, before, now = first + i, np.int64(-1), np.int64(0)
                while now != before:  # a step leads to a later node, except from a leaf
                    a, b, c, d = down(row, a), down(row + 1, b), down(row + 2, c), down(row + 3, d)
                    e, f, g, h = down(row + 4, e), down(row + 5, f), down(row + 6, g), down(row + 7, h)
                    before, now = now, np.int64(a + b + c + d + e + f + g + h)
                at[i], at[i + 1], at[i + 2], at[i + 3] = a, b, c, d
                at[i + 4], at[i + 5], at[i + 6], at[i + 7] = e, f, g, h
            for i in range(size):
                for entry in range(np.uint64(starts[at[i]]), np.uint64(starts[at[i] + np.uint32(1)])):
                    sums[np.uint64(first + i), np.uint32(classes[entry])] += values[entry]
