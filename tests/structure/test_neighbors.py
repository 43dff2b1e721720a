"""One suite for every back end of neighbor search, against brute force."""

from functools import partial

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from peakspread.numerics.threads import using_threads
from peakspread.structure.neighbors import Neighbors, find_neighbors
from peakspread.structure.neighbors.brute_force import build_brute_force
from peakspread.structure.neighbors.inverted_file import build_inverted_file
from peakspread.structure.neighbors.pairwise import Pairwise
from peakspread.structure.neighbors.tree import build_tree

BUILDERS = {"tree": build_tree, "brute force": build_brute_force, "inverted file": build_inverted_file}
TORCH = ["torch-cpu", "torch-cuda"]
EXACT = ["tree", "brute force", "pairwise", *TORCH]
exact_only = pytest.mark.parametrize("search", EXACT, indirect=True)


def search_index(build, points, queries, k):
    return find_neighbors(build(points), queries, k)


def search_matrix(points, queries, k):
    return find_neighbors(Pairwise(affinities=False, unit=1.0), cdist(queries, points), k)


@pytest.fixture(scope="module", params=[*EXACT, "inverted file"])
def search(request):
    if request.param == "pairwise":
        return search_matrix
    if request.param in BUILDERS:
        return partial(search_index, BUILDERS[request.param])
    torch = pytest.importorskip("torch")
    device = request.param.removeprefix("torch-")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA GPU")
    from peakspread.structure.neighbors.gpu import Gpu

    return partial(search_index, partial(Gpu, device=device))


def brute_force(points, queries, k):
    squared = cdist(queries, points, "sqeuclidean")
    rows = np.argsort(squared, axis=1, stable=True)[:, :k]
    return Neighbors(rows, np.take_along_axis(squared, rows, 1))


def clusters(n_rows, n_columns, seed=0, apart=4.0):
    centers = apart * np.random.default_rng(0).standard_normal((12, n_columns))
    draws = np.random.default_rng(seed + 1)
    return np.float32(centers[draws.integers(12, size=n_rows)] + draws.standard_normal((n_rows, n_columns)))


def lattice(n_rows, n_columns, seed, n_values=3):
    """Whole numbers: many duplicates and ties, and no rounding in a direct sum."""
    return np.float32(np.random.default_rng(seed).integers(n_values, size=(n_rows, n_columns)))


def assert_consistent(found, points, queries, atol=0.0):
    """Rows are distinct, nearest first, and at the distances stated."""
    assert (found.rows.dtype, found.squared.dtype) == (np.int32, np.float32)
    assert (np.diff(np.sort(found.rows), axis=1) > 0).all()
    assert (np.diff(found.squared, axis=1) >= 0).all()
    true = np.take_along_axis(cdist(queries, points, "sqeuclidean"), found.rows, 1)
    np.testing.assert_allclose(found.squared, true, rtol=1e-4, atol=atol)


def assert_nearest(found, points, queries, k, atol=0.0):
    assert_consistent(found, points, queries, atol)
    np.testing.assert_allclose(found.squared, brute_force(points, queries, k).squared, rtol=1e-4, atol=atol)


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    n_points=st.integers(1, 200),
    n_queries=st.integers(1, 20),
    n_columns=st.integers(1, 40),
    k=st.integers(1, 16),
    tied=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_small_inputs_are_searched_exactly(search, n_points, n_queries, n_columns, k, tied, seed):
    rows = (lattice if tied else clusters)(n_points + n_queries, n_columns, seed)
    points = rows[:n_points]
    queries = rows[-n_queries - 1 :]  # the first is one of the points
    k = min(k, n_points)
    assert_nearest(search(points, queries, k), points, queries, k, atol=1e-3)


@pytest.mark.parametrize("n_points", [1, 2, 16, 17, 64, 65])
def test_tiny_and_identical_points(search, n_points):
    points = np.full((n_points, 6), 2.5, np.float32)
    k = min(n_points, 16)
    found = search(points, points[:1] + 1, k)
    assert found.rows.tolist() == [list(range(k))]
    np.testing.assert_allclose(found.squared, 6, rtol=1e-6)


def test_no_queries(search):
    points = clusters(30, 6)
    assert search(points, points[:0], 3).rows.shape == (0, 3)


@exact_only
@pytest.mark.parametrize(("n_columns", "k"), [(2, 16), (6, 1), (9, 5), (40, 16)])
def test_ties_go_to_the_earlier_row(search, n_columns, k):
    points = lattice(2500, n_columns, 0)
    queries = lattice(150, n_columns, 1)
    np.testing.assert_array_equal(search(points, queries, k).rows, brute_force(points, queries, k).rows)


@exact_only
@pytest.mark.parametrize(("n_columns", "apart"), [(3, 4), (7, 0), (100, 4), (8, 300), (8, 1e4)])
def test_exact_back_ends_miss_nothing(search, n_columns, apart):
    """Clusters far apart leave float32 products too few digits to tell neighbors apart."""
    points = clusters(3000, n_columns, apart=apart)
    queries = clusters(200, n_columns, 1, apart)
    assert_nearest(search(points, queries, 16), points, queries, 16)


@pytest.mark.parametrize("n_columns", [5, 16, 64])
@pytest.mark.parametrize("k", [1, 16])
def test_every_back_end_finds_most_neighbors(search, n_columns, k):
    points = clusters(4000, n_columns)
    queries = clusters(200, n_columns, 1)
    found = search(points, queries, k)
    assert_consistent(found, points, queries, atol=1e-3)
    recall = (found.rows[:, :, None] == brute_force(points, queries, k).rows[:, None]).any(axis=1).mean()
    assert recall >= 0.85


def test_a_point_finds_itself_on_any_number_of_threads(search):
    points = clusters(1600, 12)
    with using_threads(1):
        alone = search(points, points, 5)
    with using_threads(3):
        together = search(points, points, 5)
    np.testing.assert_array_equal(alone.rows[:, 0], np.arange(len(points)))
    np.testing.assert_array_equal(alone, together)


def test_strided_inputs_are_taken_and_left_unchanged(search):
    rows = np.asfortranarray(clusters(300, 7))
    points = rows[::2]
    queries = rows[::-3]
    before = rows.copy()
    assert_nearest(search(points, queries, 4), points, queries, 4, atol=1e-3)
    np.testing.assert_array_equal(rows, before)


@pytest.mark.parametrize("search", TORCH, indirect=True)
def test_torch_settings_neither_matter_nor_change(search, monkeypatch):
    import torch

    monkeypatch.setattr("peakspread.structure.neighbors.gpu.TILE_BYTES", 2**18)
    points = clusters(3000, 32, apart=20)
    queries = clusters(200, 32, 1, apart=20)
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast("cpu"):
            found = search(points, queries, 8)
            assert torch.is_autocast_enabled("cpu")
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")
    assert_nearest(found, points, queries, 8)


def test_short_rows_of_sparse_affinities_are_filled_up():
    affinities = sparse.csr_array([[0, 0.5, 1.0], [0, 0, 0.25], [0, 0, 0]])
    found = find_neighbors(Pairwise(affinities=True, unit=1.0), affinities, 2)
    assert found.rows.tolist() == [[2, 1], [2, 0], [0, 0]]
    assert found.squared.tolist() == [[1, 2], [4, np.inf], [np.inf, np.inf]]
