import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.datasets import make_blobs

from peakspread.structure import projection
from peakspread.structure.projection import to_plane


@pytest.fixture(autouse=True)
def few_tsne_points(monkeypatch):
    monkeypatch.setattr(projection, "MAX_TSNE_POINTS", 100)


def beside_own_class(plane, y):
    return y[KDTree(plane).query(plane, 2)[1][:, 1]] == y


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, lambda X: X * 1e-30, lambda X: X + 1e8])
def test_classes_stay_apart_even_a_tiny_one(convert):
    X, y = make_blobs([100] * 12 + [3], 60, random_state=0)
    assert beside_own_class(to_plane(convert(X)), y).all()


def test_the_models_scaling_is_followed():
    X, y = make_blobs(300, 10, random_state=0)
    X[:, 0] = np.random.default_rng(0).normal(0, 1e6, 300)
    assert beside_own_class(to_plane(X, scale=True), y).all()
    assert beside_own_class(to_plane(X), y).mean() < 0.6


@pytest.mark.parametrize("n_distinct", [1, 2, 3, 60])
def test_identical_rows_share_a_place(n_distinct):
    plane = to_plane(np.tile(np.random.default_rng(0).random((n_distinct, 4)), (5, 1)))
    assert plane.shape == (5 * n_distinct, 2)
    assert np.isfinite(plane).all()
    assert len(np.unique(plane, axis=0)) == n_distinct
