import numpy as np
import pytest
from scipy import sparse
from sklearn.neighbors import kneighbors_graph

from peakspread.numerics.threads import using_threads
from peakspread.paper import spreading
from peakspread.paper.spreading import spreader


def neighbor_graph(n_nodes, n_columns):
    graph = kneighbors_graph(np.random.default_rng(0).random((n_nodes, n_columns)), 8)
    return sparse.csr_array(graph + graph.T)


@pytest.fixture(params=["cholesky", "lu", "gradients"])
def solve(request, monkeypatch):
    monkeypatch.setattr(spreading, "_factors_cheaply", lambda _: request.param == "lu")
    return lambda d, W, Y: spreader(d, W.toarray() if request.param == "cholesky" else W, 1e-9)(Y)


def test_equals_a_dense_solve_on_any_thread_count(solve):
    weights = sparse.block_diag([neighbor_graph(200, 5), neighbor_graph(30, 2)], format="csr")
    diagonal = 1.01 * weights.sum(axis=1)
    sources = np.eye(230, 40)
    sources[:, 3] = 0
    found = solve(diagonal, weights, sources)
    np.testing.assert_allclose(found, np.linalg.solve(np.diag(diagonal) - weights, sources), rtol=1e-5)
    assert not found[200:].any()
    with using_threads(3):
        np.testing.assert_allclose(solve(diagonal, weights, sources), found, rtol=1e-12)


def test_tiny_values_far_from_a_label_keep_their_relative_accuracy(solve):
    """Along a path with d = 2.5 the solution halves at each step."""
    weights = sparse.diags_array([np.ones(199)] * 2, offsets=[-1, 1], format="csr")
    found = solve(np.full(200, 2.5), weights, np.eye(200, 1))[:150, 0]
    np.testing.assert_allclose(found, 0.5 ** np.arange(1, 151), rtol=1e-6)


@pytest.mark.parametrize(("n_columns", "factored"), [(2, True), (30, False)])
def test_only_flat_graphs_are_factored(n_columns, factored):
    assert spreading._factors_cheaply(neighbor_graph(3000, n_columns)) == factored


def test_an_unsettled_solve_is_not_silent(monkeypatch):
    monkeypatch.setattr(spreading, "MAX_STEPS", 3)
    weights = neighbor_graph(1000, 30)
    with pytest.warns(RuntimeWarning, match="had not settled"):
        spreader(1.01 * weights.sum(axis=1), weights)(np.eye(1000, 2))
