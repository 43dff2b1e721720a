import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from peakspread import DensityPeaks
from tests import dense_oracle as oracle


def test_scikit_learn_checks():
    check_estimator(DensityPeaks())


@pytest.mark.parametrize("density", ["count", "gaussian"])
@pytest.mark.parametrize("n_columns", [2, 20])
def test_equals_the_dense_oracle(density, n_columns):
    X, _ = make_blobs(500, n_columns, centers=4, cluster_std=3, random_state=0)
    model, D2 = DensityPeaks(4, density=density).fit(X), oracle.squared_distances(X)
    rho = oracle.density(D2, oracle.cutoff(D2), density == "gaussian")
    parents, delta = oracle.parents_and_delta(D2, rho)
    centers = np.argsort(-rho * delta, kind="stable")[:4]
    np.testing.assert_allclose((model.density_, model.delta_), (rho, delta), atol=1e-9)
    np.testing.assert_array_equal(model.center_indices_, centers)
    np.testing.assert_array_equal(model.labels_, oracle.cells(rho, parents, centers))


@pytest.mark.parametrize("density", ["count", "gaussian"])
@pytest.mark.parametrize("n_blobs", [2, 5, 24])
def test_finds_the_number_of_clusters(density, n_blobs):
    grid = 10 * np.array(np.divmod(np.arange(n_blobs), 5)).T
    X, truth = make_blobs(2000, centers=grid, random_state=0)
    model = DensityPeaks(density=density).fit(X)
    assert len(model.center_indices_) == n_blobs
    assert adjusted_rand_score(truth, model.labels_) > 0.99


def test_identical_rows_are_one_cluster():
    assert not DensityPeaks().fit_predict(np.ones((50_000, 2))).any()
    with pytest.raises(ValueError, match="1 distinct rows"):
        DensityPeaks(2).fit(np.ones((5, 2)))
