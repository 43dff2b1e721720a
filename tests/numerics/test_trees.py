"""The tree and product kernels, each against a slow and obvious version."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakspread.errors import InputError
from peakspread.model.saving import pack_trees, unpack_trees
from peakspread.numerics.probabilities import margins
from peakspread.numerics.products import product
from peakspread.numerics.trees import Grower, Growth, averaging, with_weights

quick = settings(max_examples=20, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)


def table(seed, n_rows=80):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(n_rows, 2)), rng.integers(2, size=n_rows), np.ones(n_rows)])
    return X.astype(np.float32), np.eye(3, dtype=np.float32)[rng.integers(3, size=n_rows)]


def path(tree, row):
    nodes = [0]
    while tree.child[node := nodes[-1]] != node:
        nodes.append(tree.child[node] + (row[tree.column[node]] > tree.threshold[node]))
    return nodes


def squared_error(outputs):
    return np.square(outputs - outputs.mean(axis=0)).sum()


@quick
@given(seeds, st.sampled_from([Growth(2), Growth(3, n_cuts=8, max_depth=3, least_weight=4)]))
def test_a_tree_s_leaves_and_gains_match_a_walk(seed, growth):
    X, outputs = table(seed)
    tree = Grower(X, growth).grow(with_weights(outputs, np.ones(80)), np.arange(70), seed)
    paths = [path(tree, row) for row in X[:70]]
    assert sorted(tree.rows) == list(range(70))
    assert [paths[row][-1] for row in tree.rows] == tree.leaves.tolist()
    assert max(map(len, paths)) <= growth.max_depth + 1
    within = [outputs[:70][[node in nodes for nodes in paths]] for node in range(len(tree.child))]
    for node, child in enumerate(tree.child):
        assert len(within[node]) >= growth.least_weight
        parts = [within[node]] if child == node else within[child : child + 2]
        remaining = sum(map(squared_error, parts))
        assert tree.gain[node] == pytest.approx(squared_error(within[node]) - remaining, abs=1e-3)


@quick
@given(seeds)
def test_with_enough_tries_the_first_split_is_the_best(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(60, 3)).astype(np.float32)
    outputs = rng.normal(size=(60, 2))
    tree = Grower(X, Growth(60, n_cuts=16)).grow(with_weights(outputs, np.ones(60)), np.arange(60), seed)
    sides = [column <= cut for column in X.T for cut in range(3)]
    least = min(squared_error(outputs[side]) + squared_error(outputs[~side]) for side in sides)
    assert tree.gain[0] == pytest.approx(squared_error(outputs) - least, rel=1e-3)


def grove(seed):
    X, outputs = table(seed)
    grower = Grower(X, Growth(2, least_weight=3))
    targets = with_weights(outputs, np.ones(80))
    return [grower.grow(targets, np.arange(start, 80), start) for start in range(4)], outputs


@quick
@given(seeds)
def test_votes_are_the_sums_of_leaf_means(seed):
    trees, outputs = grove(seed)
    queries, _ = table(seed + 1, 300)
    expected = [
        sum(outputs[tree.rows[tree.leaves == path(tree, row)[-1]]].mean(axis=0) for tree in trees)
        for row in queries
    ]
    assert np.allclose(averaging(trees, outputs).vote(queries, 3), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("key", "value"),
    [("children", 10**6), ("children", 0), ("columns", 4), ("leaf_classes", 3), ("roots", -1)],
)
def test_stored_trees_that_would_loop_or_read_out_of_bounds_are_refused(key, value):
    arrays = pack_trees(averaging(*grove(0)))
    unpack_trees(arrays, 4, 3)
    arrays[key][1] = value
    with pytest.raises(InputError, match="fit together"):
        unpack_trees(arrays, 4, 3)


@quick
@given(st.integers(0, 40), st.integers(1, 200), st.integers(1, 9))
def test_products_match_numpy_and_ignore_a_row_s_place(n_rows, n_columns, n_outputs):
    rng = np.random.default_rng(n_rows)
    rows = rng.standard_normal((n_rows, n_columns), np.float32)
    weights = rng.normal(size=(n_columns, n_outputs))
    assert np.allclose(product(rows, weights), rows @ weights, atol=1e-4)
    assert (product(rows, weights)[1:] == product(rows[1:], weights)).all()


@quick
@given(seeds, st.integers(2, 9))
def test_margins_are_the_gaps_between_the_best_two(seed, n_classes):
    scores = np.random.default_rng(seed).integers(-3, 4, (20, n_classes)).astype(np.float32)
    assert (margins(scores) == np.diff(np.sort(scores))[:, -1]).all()
