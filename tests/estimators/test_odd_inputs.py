"""Odd but legitimate inputs, and fits that fail midway."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.neighbors import kneighbors_graph

import peakspread
from peakspread import IDPCLGC, PeakSpreading
from peakspread.numerics.probabilities import MIN_TRUST
from tests.labelings import few_labels, share_right

X, TRUTH = make_moons(600, noise=0.06, random_state=0)
Y = few_labels(TRUTH, 3)
DISTANCES = cdist(X, X)
EVEN_ODDS = pytest.approx(0.5, abs=MIN_TRUST)  # a trace of the result stays, to name a best class


@pytest.mark.parametrize("estimator", [PeakSpreading, IDPCLGC])
def test_a_refused_fit_leaves_the_model_as_it_was(estimator):
    model, wider = estimator().fit(X, Y), np.tile(X, 20)
    expected = model.predict(X)
    with pytest.raises(ValueError, match="No row is labeled"):
        model.fit(wider, np.full(len(X), -1))
    with pytest.raises(ValueError, match="expecting 2 features"):
        model.predict(wider)
    assert_array_equal(model.predict(X), expected)


def test_an_interrupted_fit_leaves_the_model_as_it_was(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    model = PeakSpreading().fit(X[:300], few_labels(TRUTH[:300], 3))
    expected = model.predict_proba(X)
    monkeypatch.setattr("peakspread.job.Job.labeling", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[::-1], Y[::-1])
    assert_array_equal(model.predict_proba(X), expected)


@pytest.mark.parametrize("sentinel", [-9999, 3e38, 1.7e308])
@pytest.mark.parametrize("place", [(5, 0), 5], ids=["cell", "row"])
def test_a_sentinel_does_not_flatten_its_column(sentinel, place):
    table = X.copy()
    table[place] = sentinel
    assert share_right(PeakSpreading().fit(table, Y), TRUTH) > 0.99


@pytest.mark.parametrize("scale", ["auto", False])
def test_a_row_of_sentinels_does_not_take_all_components(scale):
    table, truth = make_blobs(600, 100, centers=4, random_state=0)
    y = few_labels(truth, 3)
    table[np.argmin(y)] = 1e9
    assert share_right(PeakSpreading(scale=scale).fit(table, y), truth) > 0.99


def test_subnormal_features_are_labeled():
    assert_array_equal(PeakSpreading().fit(X * 1e-310, Y).predict(X * 1e-310), TRUTH)


@pytest.mark.parametrize("spread", [1, 0])
def test_a_short_wide_table_is_reduced(spread):
    table, truth = make_blobs(20, 1000, centers=2, random_state=0)
    model = PeakSpreading().fit(table * spread, few_labels(truth, 1))
    assert model._job.structure.landmarks.points.shape[1] < 100
    assert share_right(model, truth) == 1 or not spread


def test_masked_values_are_missing():
    hidden = np.random.default_rng(0).random(X.shape) < 0.05
    model = PeakSpreading().fit(np.ma.array(X, mask=hidden), np.ma.array(TRUTH, mask=Y < 0))
    expected = PeakSpreading().fit(np.where(hidden, np.nan, X), Y)
    assert_array_equal(model.confidence_, expected.confidence_)


@pytest.mark.parametrize(
    "names",
    [
        np.array(["a", "b", -1]),
        np.array(["a", "b", np.nan]),
        np.array([b"a", b"b", b""]),
        np.array(["a", "b", ""], "T"),
        np.array(["a", "b", None], np.dtypes.StringDType(na_object=None)),
    ],
)
def test_text_arrays_can_mark_unlabeled_rows(names):
    assert PeakSpreading().fit(X, names[Y]).transduction_.tolist() == names[TRUTH].tolist()


@pytest.mark.parametrize("metric", ["precomputed", "affinity", "cosine"])
def test_untidy_sparse_entries_add_up_and_stay_as_they_are(metric):
    tidy = sparse.csr_array(kneighbors_graph(X, 8, mode="distance")).sorted_indices()
    backwards = np.repeat(np.arange(tidy.nnz).reshape(-1, 8)[:, ::-1], 2)
    untidy = sparse.csr_array((tidy.data[backwards] / 2, tidy.indices[backwards], 2 * tidy.indptr))
    untidy.data.flags.writeable = untidy.indices.flags.writeable = False
    found, expected = (PeakSpreading(metric=metric).fit(graph, Y) for graph in (untidy, tidy))
    assert_array_equal(found.confidence_, expected.confidence_)
    assert untidy.nnz == 2 * tidy.nnz


def test_identical_rows_among_distances_count_once(tmp_path):
    rows = np.r_[np.arange(len(X)), np.repeat(np.arange(10), 30)]
    distances = DISTANCES[np.ix_(rows, rows)]
    model = PeakSpreading(metric="precomputed").fit(distances, np.append(Y, np.full(300, -1)))
    assert not model.isolated_.any()
    assert_array_equal(model.transduction_, TRUTH[rows])
    model.save(tmp_path / "model")
    assert_array_equal(peakspread.load(tmp_path / "model").predict(distances), TRUTH[rows])


@pytest.mark.parametrize("no_link", [1e17, 1e300])
def test_a_huge_distance_means_no_link(no_link):
    distances = np.where(DISTANCES > 1.5, no_link, DISTANCES)
    model = PeakSpreading(metric="precomputed").fit(distances, Y)
    assert_array_equal(model.confidence_, PeakSpreading(metric="precomputed").fit(DISTANCES, Y).confidence_)


def test_huge_self_links_do_not_drown_the_others():
    model = PeakSpreading(metric="affinity").fit((DISTANCES < 0.2) / (DISTANCES + 1e-300), Y)
    assert_array_equal(model.transduction_, TRUTH)


@pytest.mark.parametrize("distances", [np.triu(DISTANCES), DISTANCES * (DISTANCES < 0.2)])
def test_zeros_for_missing_distances_are_refused(distances):
    with pytest.raises(ValueError, match="Fill both triangles of X, or use a sparse matrix"):
        PeakSpreading(metric="precomputed").fit(distances, Y)


@pytest.mark.parametrize("pool", [[], [3, 1, 2], [1, 1, 3], [-1, 2], [0, 600], [0.0, 1.0], TRUTH > 0])
def test_a_bad_pool_is_refused(pool):
    with pytest.raises(ValueError, match="ascending"):
        PeakSpreading().fit(X, Y, pool=pool)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_row_too_large_to_square_has_a_real_nearest_row():
    model = IDPCLGC().fit(np.tile(X, 6), Y)
    labels, confidence, isolated = model.predict_with_confidence(np.tile([[1e308, -1e308]], 6))
    assert (labels[0] in (0, 1), confidence[0], isolated[0]) == (True, EVEN_ODDS, True)


def test_one_number_is_no_class_prior():
    with pytest.raises(ValueError, match="one share for each labeled class"):
        PeakSpreading(class_prior=0.5).fit(X, Y)


@pytest.mark.parametrize("copies", [5, 40])
@pytest.mark.parametrize("n_columns", [2, 12])
def test_repeated_measurements_link_as_one_row_each(copies, n_columns):
    rng = np.random.default_rng(0)
    repeated = np.repeat(X @ np.linalg.qr(rng.normal(size=(n_columns, 2)))[0].T, copies, axis=0)
    repeated += rng.normal(scale=1e-4, size=repeated.shape)
    truth = np.repeat(TRUTH, copies)
    model = PeakSpreading(scale=False).fit(repeated, y := few_labels(truth, 3))
    assert share_right(model, truth) > 0.99
    assert model.isolated_.mean() < 0.01
    assert_array_equal(model.predict(repeated)[y < 0], model.transduction_[y < 0])


def test_one_wild_value_in_a_wide_sparse_matrix_does_no_harm():
    rng = np.random.default_rng(0)
    topic = rng.integers(3, size=900)
    counts = rng.poisson(0.01 + 0.1 * (np.arange(300) // 100 == topic[:, None])).astype(float)
    counts[5, 5] = 1e9
    assert share_right(PeakSpreading().fit(sparse.csr_array(counts), few_labels(topic, 5)), topic) > 0.95


def test_rounded_values_keep_their_density():
    exact, truth = make_moons(5000, noise=0.14, random_state=0)
    models = (PeakSpreading().fit(exact.round(1), few_labels(truth, 5, seed)) for seed in range(5))
    assert np.mean([share_right(model, truth) for model in models]) > 0.95


def test_a_row_with_every_value_missing_is_a_guess():
    holed, unlabeled = X.copy(), np.flatnonzero(Y < 0)
    holed[unlabeled[0]] = holed[unlabeled[1], 0] = np.nan
    model = PeakSpreading().fit(holed, Y)
    assert np.flatnonzero(model.isolated_).tolist() == [unlabeled[0]]
    assert model.confidence_[unlabeled[0]] == EVEN_ODDS
    assert model.predict_proba([[np.nan, np.nan]]).tolist() == [[EVEN_ODDS, EVEN_ODDS]]
