from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import orthogonal_mp
from sklearn.utils.estimator_checks import check_estimator

from peakspread.baselines import EEKNN, LGC, BarebonesLGC, ImprovedLGC, SparseLGC
from peakspread.paper.baselines.sparse_coding import affine_pursuit, coding_graph
from tests import dense_oracle as oracle

every_baseline = pytest.mark.parametrize("baseline", [LGC, BarebonesLGC, ImprovedLGC, SparseLGC, EEKNN])


@pytest.fixture(scope="module")
def blobs():
    X, truth = make_blobs(150, centers=[[0, 0], [3, 0], [0, 3]], random_state=0)
    y = np.where(np.arange(150) < 12, truth, -1)
    return X, y, 1.0 * (y[:, None] == np.arange(3))


def knn_weights(X, k, sigma):
    D2 = oracle.squared_distances(X)
    near = D2.argsort(axis=1).argsort(axis=1) <= k
    return oracle.gaussian_graph(D2, sigma) * (near | near.T)


def assert_shares(model, y, F):
    np.testing.assert_allclose(
        model.label_distributions_[y < 0], (F / F.sum(axis=1)[:, None])[y < 0], atol=1e-5
    )


@every_baseline
def test_scikit_learn_checks(baseline):
    check_estimator(baseline(), expected_failed_checks={"check_classifiers_classes": "-1 means unlabeled"})


def test_lgc_is_the_limit_of_its_iteration(blobs):
    X, y, Y = blobs
    W = oracle.gaussian_graph(oracle.squared_distances(X), 0.5)
    S, F = W / np.sqrt(np.outer(W.sum(axis=0), W.sum(axis=0))), Y
    for _ in range(300):
        F = 0.9 * S @ F + 0.1 * Y
    assert_shares(LGC(sigma=0.5, alpha=0.9).fit(X, y), y, F)


def test_lgc_refuses_a_graph_that_cannot_fit():
    with pytest.raises(ValueError, match=r"720\.0 GB of memory for 300,000 distinct rows"):
        LGC().fit(np.arange(300_000)[:, None], np.zeros(300_000))


def test_barebones_is_the_limit_of_its_iteration(blobs):
    X, y, Y = blobs
    W = knn_weights(X, 6, 1.0)
    S, F = W / np.sqrt(np.outer(W.sum(axis=0), W.sum(axis=0))), Y
    for _ in range(3000):
        F = np.where(y[:, None] >= 0, Y, S @ F)
    assert_shares(BarebonesLGC(n_neighbors=6, sigma=1.0).fit(X, y), y, F)


def test_improved_equals_its_definition(blobs):
    X, y, Y = blobs
    W, D2 = knn_weights(X, 8, 1.0), oracle.squared_distances(X)
    similarity = (W @ Y[D2[:, :12].argmin(axis=1)]).max(axis=1)
    kept = np.setdiff1d(range(150), 12 + similarity[12:].argsort()[:13])
    F = oracle.lgc(W[np.ix_(kept, kept)], Y[kept], 0.9)[D2[:, kept].argmin(axis=1)]
    assert_shares(ImprovedLGC(n_neighbors=8, sigma=1.0, alpha=0.9, noise_share=0.1).fit(X, y), y, F)


@pytest.mark.parametrize(("n_columns", "n_atoms"), [(2, 3), (2, 2), (12, 5)])
def test_pursuit_equals_scikit_learns(n_columns, n_atoms):
    offsets = np.random.default_rng(0).standard_normal((20, 9, n_columns))
    for found, around in zip(affine_pursuit(offsets, n_atoms), offsets, strict=True):
        atoms = np.vstack([around.T, np.ones(9)])
        lengths = np.linalg.norm(atoms, axis=0)
        expected = orthogonal_mp(atoms / lengths, np.eye(n_columns + 1)[-1], n_nonzero_coefs=n_atoms)
        np.testing.assert_allclose(found, expected / lengths, atol=1e-6)


def test_sparse_graph_worked_by_hand():
    """In the part {0, 1, 3}: 0 = 1.5·1 − 0.5·3, 1 = ⅔·0 + ⅓·3 and 3 = −2·0 + 3·1. No edge leaves a part."""
    X, y = np.array([[0.0], [100], [1], [101], [3], [103]]), np.array([0, 1, -1, -1, -1, -1])
    codes = np.array([[0, 1.5, 0.5], [2 / 3, 0, 1 / 3], [2, 3, 0]])
    weights = np.kron((codes + codes.T) / 2, np.eye(2))
    np.testing.assert_allclose(coding_graph(X, 2, 10, 5).toarray(), weights, atol=1e-6)
    y[4] = 1
    assert_shares(SparseLGC().fit(X, y), y, oracle.lgc(weights, 1.0 * (y[:, None] == [0, 1]), 0.99))


def test_eeknn_worked_by_hand():
    """Labels a at 0 and b at 2, σ = 1. Each finds the other class plausible by φ(2) = 1/5."""
    a_about_b = 1 - 0.95 * (1 / 1.25) * (1 - 1 / 5)  # seen from 0.5
    b_about_a = 1 - 0.95 * (1 / 3.25) * (1 - 1 / 5)
    model = EEKNN(sigma=1.0).fit([[0], [2], [0.5]], ["a", "b", None])
    expected = np.array([b_about_a, a_about_b]) / (a_about_b + b_about_a)  # T(p, 1) = p
    np.testing.assert_allclose(model.label_distributions_[2], expected, rtol=1e-6)
    np.testing.assert_allclose(
        model.fit([[0], [2]], ["a", "b"]).predict_proba([[0.5]])[0], expected, rtol=1e-6
    )


@pytest.mark.parametrize("dependence", [1e-9, 0.5, 0.99])
def test_eeknn_pools_by_franks_t_norm(dependence):
    """Two labels of class 0, each 1 away, doubt class 1 equally; its own label is too far to count."""
    model = EEKNN(n_neighbors=2, n_editors=1, sigma=1.0, dependence=dependence).fit(
        [[-1], [1], [99]], [0, 0, 1]
    )
    s, p = 1 - dependence, 1 - 0.95 / 2
    pooled = p * p if dependence < 1e-6 else np.log(1 + (s**p - 1) ** 2 / (s - 1)) / np.log(s)
    np.testing.assert_allclose(model.predict_proba([[0]])[0], np.array([1, pooled]) / (1 + pooled), rtol=1e-6)


def test_eeknn_editing_overrules_a_stray_label():
    X, y = [[0], [1], [2], [3], [4], [20], [21]], [0, 0, 1, 0, 0, 1, 1]
    assert EEKNN().fit(X, y).predict([[2.1], [19]]).tolist() == [0, 1]


@every_baseline
def test_scales_come_from_the_data(baseline, blobs):
    X, y, _ = blobs
    expected = baseline().fit(X, y).transduction_
    np.testing.assert_array_equal(baseline().fit(1e6 * X + 1e8, y).transduction_, expected)


@pytest.mark.parametrize("baseline", [LGC, BarebonesLGC, ImprovedLGC, SparseLGC])
def test_unreached_rows_are_isolated_and_take_the_nearer_class(baseline):
    X, blob = make_blobs(300, centers=[[0, 0], [50, 0], [500, 0]], shuffle=False, random_state=0)
    model = baseline().fit(X, np.where((np.arange(300) % 100 < 5) & (blob < 2), blob, -1))
    assert model.isolated_[200:].all()
    assert (model.transduction_[200:] == 1).all()
    assert model.confidence_[200:].max() < 0.6


@every_baseline
@pytest.mark.parametrize("X", [np.ones((4, 2)), [[0], [0], [0], [1]]], ids=["one point", "two points"])
def test_identical_rows_keep_their_labels(baseline, X):
    model = baseline().fit(X, ["b", "a", "", None])
    assert model.transduction_[:2].tolist() == ["b", "a"]
    np.testing.assert_allclose(model.label_distributions_.sum(axis=1), 1, rtol=1e-6)


@every_baseline
def test_defaults_label_aggregation(baseline):
    path = Path(__file__).parents[3] / "shared/data/aggregation.csv"
    if not path.exists():
        pytest.skip("needs ../shared/data/aggregation.csv")
    table, rng, scores = np.loadtxt(path, delimiter=",", skiprows=1), np.random.default_rng(0), []
    X, truth = table[:, :2], table[:, 2].astype(int)
    for _ in range(5):
        given = np.concatenate([rng.choice(np.flatnonzero(truth == code), 5, False) for code in set(truth)])
        y = np.where(np.isin(range(len(X)), given), truth, -1)
        scores.append(np.mean((baseline().fit(X, y).transduction_ == truth)[y < 0]))
    assert np.mean(scores) >= 0.85
