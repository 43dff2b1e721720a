import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from peakspread import IDPCLGC
from peakspread.paper import lgc
from tests import dense_oracle as oracle


def few_labels(truth, per_class=3):
    y = np.full(len(truth), -1)
    for code in np.unique(truth):
        y[np.flatnonzero(truth == code)[:per_class]] = code
    return y


@pytest.fixture(scope="module")
def moons():
    X, truth = make_moons(1000, noise=0.16, random_state=0)
    return X, few_labels(truth), truth


def test_scikit_learn_checks():
    check_estimator(IDPCLGC(), expected_failed_checks={"check_classifiers_classes": "-1 means unlabeled"})


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("n_columns", [1, 2, 6, 40, 100])
def test_equals_the_dense_oracle(n_columns, n_jobs):
    centers = np.outer(np.arange(3), np.full(n_columns, 3 / np.sqrt(n_columns)))
    X, truth = make_blobs(700, centers=centers, random_state=n_columns)
    X, truth = np.vstack([X, X[:30]]), np.append(truth, truth[:30])
    y = few_labels(truth, 15)
    model, expected = IDPCLGC(cutoff_quantile=0.05, n_jobs=n_jobs).fit(X, y), oracle.idpc_lgc(X, y, 0.05)
    assert model.cutoff_ == pytest.approx(expected.cutoff, rel=1e-12)
    np.testing.assert_array_equal((model.density_, model.delta_), (expected.rho, expected.delta))
    np.testing.assert_array_equal(model.center_indices_, expected.centers)
    np.testing.assert_array_equal(model.cells_, expected.cells)
    np.testing.assert_array_equal(model.transduction_, expected.labels)
    inferred = (y < 0) & ~model.isolated_
    shares = expected.F / expected.F.sum(axis=1, keepdims=True)
    assert inferred.mean() > 0.8
    np.testing.assert_allclose(model.label_distributions_[inferred], shares[inferred], atol=1e-6)


def test_labels_overlapping_moons_and_predicts_the_same(moons):
    X, y, truth = moons
    model = IDPCLGC().fit(X, y)
    assert np.mean(model.transduction_ == truth) > 0.97
    np.testing.assert_array_equal(model.predict(X)[y < 0], model.transduction_[y < 0])
    assert model.score(*make_moons(500, noise=0.16, random_state=1)) > 0.97


@pytest.mark.parametrize(("factor", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e8)])
def test_units_do_not_matter(moons, factor, shift):
    X, y, _ = moons
    expected = IDPCLGC().fit(X, y).transduction_
    np.testing.assert_array_equal(IDPCLGC().fit(X * factor + shift, y).transduction_, expected)


def test_scale_evens_out_the_columns(moons):
    X, y, truth = moons
    assert np.mean(IDPCLGC(scale=True).fit(X * [1, 1e4], y).transduction_ == truth) > 0.95


def test_cosine_ignores_lengths_and_survives_a_zero_row():
    X, truth = make_blobs(300, centers=[[5, 0, 0], [-5, 0, 0]], random_state=0)
    X *= np.random.default_rng(0).lognormal(0, 3, (300, 1))
    X[-1] = 0
    model = IDPCLGC(metric="cosine").fit(X, few_labels(truth))
    np.testing.assert_array_equal(model.transduction_[:-1], truth[:-1])
    assert (model.label_distributions_ >= 0).all()


@pytest.mark.parametrize("spread", [1, 5], ids=["with centers", "too sparse for a center"])
@pytest.mark.parametrize("distance", [40, 4000], ids=["faint weights", "weights underflow"])
def test_a_distant_blob_without_labels_is_isolated(distance, spread):
    centers = [[0, 0], [20, 0], [20 + distance, 0]]
    X, blob = make_blobs(600, centers=centers, cluster_std=[1, 1, spread], random_state=0)
    y = few_labels(blob)
    model = IDPCLGC().fit(X, np.where(y == 2, -1, y))
    np.testing.assert_allclose(model.label_distributions_.sum(axis=1), 1, rtol=1e-6)
    assert model.isolated_[blob == 2].all()
    assert model.isolated_[blob < 2].mean() < 0.02
    assert model.confidence_[blob == 2].max() < 0.6
    assert (model.transduction_[blob == 2] == 1).all()  # the nearer class, not the first


def test_no_row_above_the_mean_density():
    X = np.r_[0:20, 30:50][:, None] * 1.0
    truth = np.repeat([0, 1], 20)
    model = IDPCLGC().fit(X, few_labels(truth, 1))
    assert np.ptp(model.density_) == 0
    np.testing.assert_array_equal(model.transduction_, truth)


def test_copies_that_would_make_the_cutoff_zero_count_once(moons):
    X, y, _ = moons
    expected = IDPCLGC().fit(X, y)
    model = IDPCLGC().fit(np.vstack([X, np.tile(X[500], (200_000, 1))]), np.append(y, np.full(200_000, -1)))
    assert model.cutoff_ == expected.cutoff_ > 0
    np.testing.assert_array_equal(model.transduction_[:1000], expected.transduction_)
    assert (model.transduction_[1000:] == expected.transduction_[500]).all()


def test_an_outvoted_class_gets_its_own_hill():
    X, truth = make_blobs([500, 40], centers=[[0, 0], [12, 0]], random_state=0)
    model = IDPCLGC(n_neighbors=500).fit(X, np.where(truth == 0, few_labels(truth, 5), few_labels(truth, 1)))
    assert truth[model.center_indices_].tolist() == [0, 1]
    np.testing.assert_array_equal(model.transduction_, truth)


def test_a_labeled_outlier_keeps_its_class_in_play(moons):
    X, y, _ = moons
    model = IDPCLGC().fit(np.vstack([X, [50, 50]]), np.append(y, 2))
    assert np.flatnonzero(model.transduction_ == 2).tolist() == [1000]
    assert model.predict([[50, 50.01]]) == 2


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.ones((100_000, 3)), [0, 1] + [-1] * 99_998),
        ([[0.0], [0.0], [1.0]], [0, 1, -1]),
        ([[0.0], [1.0]], [7, -1]),
        ([[0.0]], [7]),
        ([[0, 5], [1, 5], [2, 5], [3, 5]], [0, 1, 0, 1]),
        ([[0, np.nan], [1, 2], [np.nan, 3]], [0, -1, 1]),
    ],
    ids=["all identical", "identical, two labels", "one class", "one row", "all labeled", "missing values"],
)
def test_degenerate_tables_keep_their_labels(X, y):
    model, y = IDPCLGC().fit(X, y), np.array(y)
    np.testing.assert_array_equal(model.transduction_[y >= 0], y[y >= 0])
    np.testing.assert_allclose(model.label_distributions_.sum(axis=1), 1, rtol=1e-6)


def test_a_row_far_from_all_fitted_ones_gets_low_confidence(moons):
    X, y, _ = moons
    np.testing.assert_allclose(IDPCLGC().fit(X, y).predict_proba([[1000, 1000]]), 0.5, atol=0.1)


def test_scores_count_labeled_rows_only(moons):
    X, _, truth = moons
    y = np.where(np.arange(1000) % 50 == 0, truth, -1)
    assert cross_val_score(IDPCLGC(), X, y, cv=3).mean() > 0.85


@pytest.mark.parametrize(
    ("options", "X", "y", "cause"),
    [
        ({}, [[0], [1]], [-1, -1], "No row is labeled"),
        ({}, np.empty((0, 2)), [], "no rows"),
        ({}, [[0], [np.inf]], [0, 1], "infinite"),
        ({}, [[0], [1]], [0], "2 rows but y has 1"),
        ({}, [[0], [1e-200]], [0, 1], "Rescale X"),
        ({}, [[0], [1e200]], [0, 1], "Rescale X"),
        ({"alpha": 1}, [[0], [1]], [0, 1], "alpha must be a number between 0 and 1"),
        ({"n_neighbors": 2.5}, [[0], [1]], [0, 1], "n_neighbors must be an integer"),
        ({"sigma": np.nan}, [[0], [1]], [0, 1], "sigma must be"),
        ({"metric": "manhattan"}, [[0], [1]], [0, 1], "metric must be"),
    ],
)
def test_errors_name_the_cause(options, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        IDPCLGC(**options).fit(X, y)


def test_too_many_centers_are_refused(moons, monkeypatch):
    monkeypatch.setattr(lgc, "DENSE_NODES", 100)
    with pytest.raises(ValueError, match="Raise theta"):
        IDPCLGC(n_neighbors=1).fit(*moons[:2])
