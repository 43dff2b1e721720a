import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine, make_blobs, make_circles, make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from peakspread import PeakSpreading
from tests.labelings import few_labels, share_right

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def blobs():
    X, truth = make_blobs(400, 5, centers=3, cluster_std=2.5, random_state=3)
    return X, truth, few_labels(truth, 4)


@parametrize_with_checks(
    [PeakSpreading()], expected_failed_checks=lambda _: {"check_classifiers_classes": "-1 means unlabeled"}
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("data", "per_class", "least"),
    [
        (make_moons(3000, noise=0.16, random_state=7), 3, 0.97),
        (make_circles(1000, noise=0.05, factor=0.5, random_state=0), 1, 0.99),
        (load_digits(return_X_y=True), 5, 0.94),
        (load_wine(return_X_y=True), 3, 0.9),
        (make_blobs(2000, 100, centers=4, cluster_std=16, random_state=0), 3, 0.95),
    ],
    ids=["overlap", "rings", "pixels", "mixed units", "noise"],
)
def test_defaults_suit_many_kinds_of_data(data, per_class, least):
    X, truth = data
    assert share_right(PeakSpreading().fit(X, few_labels(truth, per_class)), truth) > least


def test_a_tight_rare_class_is_found_in_a_sampled_table():
    rng = np.random.default_rng(0)
    X, truth = make_moons(1_000_000, noise=0.1, random_state=0)
    rare = rng.choice(len(X), 200, replace=False)
    X[rare], truth[rare] = rng.normal([2, 1.3], 0.01, (200, 2)), 2
    model = PeakSpreading().fit(X, np.where(truth == 2, few_labels(truth, 1), few_labels(truth, 5)))
    assert (model.transduction_[rare] == 2).all()
    assert share_right(model, truth) > 0.99


def test_mixed_units_are_scaled_and_pixels_and_embeddings_are_not():
    rng = np.random.default_rng(0)
    embedding = rng.normal(size=(300, 384)) * rng.lognormal(0, 0.3, 384)
    age_and_income = rng.normal([40, 5e4], [12, 2e4], (300, 2))
    flags_and_price = np.column_stack([rng.integers(2, size=(300, 80)), rng.lognormal(8, 1, 300)])
    y = [0, 1] + [-1] * 298
    for X, expected in [
        (load_digits().data[:300], False),
        (embedding, False),
        (age_and_income, True),
        (rng.standard_cauchy((300, 1)) * rng.choice([-1, 1], (300, 4)), True),
        (flags_and_price, True),
    ]:
        assert PeakSpreading().fit(X, y).scaled_ is expected
        assert PeakSpreading(scale=not expected).fit(X, y).scaled_ is not expected


@pytest.mark.parametrize(
    "dtype", [np.uint8, np.int16, np.int64, np.float16, np.float32, np.longdouble, ">f8"]
)
def test_any_numeric_type_gives_the_same_labels(blobs, dtype):
    X, _, y = blobs
    X = np.round(4 * X + 100)
    assert (
        PeakSpreading().fit(X.astype(dtype), y).transduction_ == PeakSpreading().fit(X, y).transduction_
    ).all()


@pytest.mark.parametrize(
    "form", [np.asfortranarray, sparse.csr_array, sparse.coo_matrix, pd.DataFrame, pl.DataFrame, list]
)
def test_any_container_gives_the_same_labels(blobs, form):
    X, _, y = blobs
    assert (PeakSpreading().fit(form(X), y).transduction_ == PeakSpreading().fit(X, y).transduction_).all()


def test_a_read_only_memory_map_is_taken_as_it_is(blobs, tmp_path):
    X, _, y = blobs
    np.save(tmp_path / "X.npy", X)
    model = PeakSpreading().fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    assert (model.transduction_ == PeakSpreading().fit(X, y).transduction_).all()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_column_names_are_checked_at_predict(blobs, frame):
    X, _, y = blobs
    model = PeakSpreading().fit(frame(dict(zip("abcde", X.T, strict=True))), y)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame(dict(zip("bacde", X.T, strict=True))))


@pytest.mark.parametrize("scale", [False, True])
def test_missing_values_cost_little(scale):
    X, truth = make_blobs(1000, 12, centers=3, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    X[:, 3] = np.nan
    assert share_right(PeakSpreading(scale=scale).fit(X, few_labels(truth, 3)), truth) > 0.99


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (pd.Series([5, None, None, 7], dtype="Int64"), [5, 5, 7, 7]),
        (pd.Series([True, None, None, False], dtype="boolean"), [True, True, False, False]),
        (pd.Series(["x", None, None, "y"], dtype="category"), ["x", "x", "y", "y"]),
        (pd.Categorical(["x", None, None, "y"]), ["x", "x", "y", "y"]),
        (pl.Series(["x", None, "", "y"], dtype=pl.Categorical), ["x", "x", "y", "y"]),
        (pl.Series([True, None, None, False]), [True, True, False, False]),
        ([True, None, pd.NA, False], [True, True, False, False]),
        (np.array([2.0, np.nan, -1, -3]), [2.0, 2.0, -3.0, -3.0]),
        (np.array(["x", "", "", "y"]), ["x", "x", "y", "y"]),
        (["x", -1, -1, "y"], ["x", "x", "y", "y"]),
    ],
)
def test_labels_keep_their_type(y, expected):
    labels = PeakSpreading().fit([[0], [1], [9], [10]], y).transduction_.tolist()
    assert labels == expected
    assert type(labels[1]) is type(expected[1])


def test_dense_distances_serve_like_features():
    X, truth = make_moons(700, noise=0.08, random_state=0)
    model = PeakSpreading(metric="precomputed").fit(cdist(X[:500], X[:500]), few_labels(truth[:500], 2))
    assert model.score(cdist(X[500:], X[:500]), truth[500:]) > 0.99
    with pytest.raises(ValueError, match="square"):
        model.fit(cdist(X[:9], X[:5]), truth[:9])


@pytest.mark.parametrize("prior", [[0.2, 0.8], {0: 7, 1: 3}])
def test_known_proportions_move_a_boundary_that_the_data_leaves_open(prior):
    X = np.random.default_rng(0).normal(size=(2000, 2))
    y = np.full(len(X), -1)
    y[[np.abs(X - [side, 0]).sum(axis=1).argmin() for side in (-1, 1)]] = [1, 0]
    share = PeakSpreading(class_prior=prior).fit(X, y).transduction_.mean()
    assert share == pytest.approx(prior[1] / (prior[0] + prior[1]), abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "manhattan"}, "metric must be"),
        ({"scale": "yes"}, "scale must be"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"class_prior": [1, 1]}, "one share for each"),
        ({"class_prior": [1, 1, -1]}, "positive"),
    ],
)
def test_bad_options_are_named(blobs, options, message):
    with pytest.raises(ValueError, match=message):
        PeakSpreading(**options).fit(blobs[0], blobs[2])


@pytest.mark.parametrize(("n_rows", "n_columns"), [(20_000, 2), (20_000, 7), (4000, 200)])
def test_the_result_has_the_same_bits_on_any_thread_count(n_rows, n_columns):
    X, truth = make_blobs(n_rows, n_columns, centers=4, cluster_std=3 * n_columns**0.4, random_state=0)
    one, many = (PeakSpreading(n_jobs=n_jobs).fit(X, few_labels(truth, 3)) for n_jobs in (1, 5))
    assert (one.label_distributions_ == many.label_distributions_).all()


def test_a_clone_and_a_pickle_predict_alike(blobs):
    X, _, y = blobs
    model = PeakSpreading(scale=True).fit(X, y)
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        assert (copy.predict_proba(X + 0.1) == model.predict_proba(X + 0.1)).all()


def test_centers_head_their_own_cells(blobs):
    model = PeakSpreading().fit(blobs[0], blobs[2])
    assert 3 < len(model.center_indices_) < len(model.cells_) / 2
    assert (model.cells_[model.center_indices_] == np.arange(len(model.center_indices_))).all()


def test_confidence_tracks_the_share_of_right_labels():
    X, truth = make_blobs(6000, 4, centers=6, cluster_std=4, random_state=1)
    y = few_labels(truth, 30)
    model = PeakSpreading().fit(X, y)
    right, confidence = (model.transduction_ == truth)[y == -1], model.confidence_[y == -1]
    bins = (confidence * 9.999).astype(int)
    assert right.mean() < 0.9
    assert np.abs(np.bincount(bins, confidence - right)).sum() / len(right) < 0.05


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    n_rows=st.integers(1, 120),
    n_columns=st.sampled_from([1, 2, 5, 9, 60, 150]),
    levels=st.sampled_from([1, 2, 3, 10**6]),
    metric=st.sampled_from(["euclidean", "cosine"]),
    labeled=st.sampled_from([0.05, 0.5, 1]),
    seed=st.integers(0, 10**6),
)
def test_any_table_gets_sound_results_whatever_its_classes_are_called(
    n_rows, n_columns, levels, metric, labeled, seed
):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(n_rows, n_columns)) * 10.0 ** rng.integers(0, 1 + seed % 3, n_columns)
    y = np.where(rng.random(n_rows) < labeled, rng.integers(4, size=n_rows), -1)
    y[0] = 0
    model = PeakSpreading(metric=metric).fit(X, y)
    assert (model.transduction_ == y)[y >= 0].all()
    assert np.allclose(model.label_distributions_.sum(axis=1), 1)
    assert ((model.confidence_ > 0) & (model.confidence_ <= 1)).all()
    assert len(set(model.suggest(n_rows))) == np.count_nonzero(y < 0)
    assert set(model.suspects().rows) <= set(np.flatnonzero(y >= 0))
    names = np.array(["z", "m", "a", "q", None], object)
    assert (PeakSpreading(metric=metric).fit(X, names[y]).transduction_ == names[model.transduction_]).all()
