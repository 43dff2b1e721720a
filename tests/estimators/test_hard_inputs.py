"""Inputs that break similar tools, each with its right result."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_moons
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph
from sklearn.pipeline import make_pipeline

from peakspread import PeakSpreading
from tests.labelings import few_labels, share_right


@pytest.mark.parametrize("size", [12, 300])
@pytest.mark.parametrize("n_columns", [2, 20])
def test_a_distant_blob_without_labels_is_isolated(size, n_columns):
    X, blob = make_blobs([300, 300, size], centers=100 * np.eye(3, n_columns), random_state=0)
    model = PeakSpreading().fit(X, np.where(blob < 2, few_labels(blob, 3), -1))
    assert np.allclose(model.label_distributions_.sum(axis=1), 1)
    assert (model.isolated_ == (blob == 2)).all()
    assert model.confidence_[blob == 2].max() < 0.65 < 0.85 < model.confidence_[blob < 2].min()


def test_an_isolated_blob_is_guessed_from_the_nearest_class():
    X, blob = make_blobs(600, centers=[[0, 0], [100, 0], [130, 40]], random_state=0)
    model = PeakSpreading().fit(X, np.where(blob < 2, few_labels(blob, 3), -1))
    assert (model.transduction_[blob == 2] == 1).all()


@pytest.mark.parametrize("n_columns", [2, 10, 100])
@pytest.mark.parametrize("far", [1e3, 1e300])
def test_a_far_row_gets_a_label_with_low_confidence(n_columns, far):
    X = np.random.default_rng(0).random((500, n_columns))
    model = PeakSpreading().fit(X, few_labels((X[:, 0] > 0.5).astype(int), 5))
    outsider = np.full((1, n_columns), far)
    assert model.predict(outsider)[0] in (0, 1)
    assert np.allclose(model.predict_proba(outsider), 0.5, atol=0.02)
    assert model.predict_with_confidence(outsider).confidence[0] < 0.52


@pytest.mark.parametrize("units", [[1, 1, 1, 1, 1, 1], [1, 1e3, 1, 1e-2, 1, 1]])
@pytest.mark.parametrize(("factor", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e8), (1e-200, 0)])
def test_units_and_origin_change_no_label(units, factor, shift):
    X, truth = make_blobs(1000, 6, centers=4, cluster_std=4, random_state=0)
    X, y = X * units, few_labels(truth, 3)
    moved = PeakSpreading().fit(X * factor + shift, y)
    assert (moved.transduction_ == PeakSpreading().fit(X, y).transduction_).all()


@pytest.mark.parametrize("container", [list, lambda labels: np.array(labels, object)])
def test_blank_strings_none_and_nan_are_unlabeled(container):
    X = np.array([[0.0], [9.0], [0.1], [9.1], [0.2]])
    model = PeakSpreading().fit(X, container(["a", "b", None, "", np.nan]))
    assert model.classes_.tolist() == ["a", "b"]
    assert model.transduction_.tolist() == ["a", "b", "a", "b", "a"]


def test_tf_idf_in_a_pipeline_is_never_made_dense():
    rng = np.random.default_rng(0)
    topic = rng.integers(3, size=3000)
    texts = [
        " ".join(
            [
                *(f"t{t}w{w}" for w in rng.integers(40, size=6)),
                *(f"n{w}" for w in rng.integers(10**6, size=12)),
            ]
        )
        for t in topic
    ]
    pipeline = make_pipeline(TfidfVectorizer(), PeakSpreading()).fit(texts, few_labels(topic, 3))
    assert np.mean(pipeline.predict(texts) == topic) > 0.95
    X = pipeline[0].transform(texts)
    tracemalloc.start()
    PeakSpreading().fit(X, few_labels(topic, 3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < np.prod(X.shape) * 4 / 2


def test_a_labeled_outlier_keeps_its_label_and_its_class():
    X, truth = make_moons(600, noise=0.05, random_state=0)
    model = PeakSpreading().fit(np.vstack([X, [4, 4]]), np.append(few_labels(truth, 3), 2))
    assert model.transduction_[-1] == 2
    assert model.predict([[4.1, 3.9]]) == [2]
    assert (model.transduction_[:-1] == truth).all()


@pytest.mark.parametrize("symmetric", [True, False])
def test_labels_spread_over_the_weights_of_an_affinity_graph(symmetric):
    # A ring with two weak links. Without the weights, the labels would split it elsewhere.
    weights = np.ones(200)
    weights[[19, 199]] = 1e-5
    ring = sparse.csr_array((weights, (np.arange(200), (np.arange(200) + 1) % 200)))
    y = np.full(200, -1)
    y[[10, 110]] = [0, 1]
    model = PeakSpreading(metric="affinity").fit(ring + ring.T if symmetric else ring, y)
    assert (model.transduction_ == (np.arange(200) >= 20)).all()


def test_a_node_without_links_is_isolated():
    X, truth = make_moons(300, noise=0.05, random_state=0)
    graph = sparse.block_diag([kneighbors_graph(X, 8), sparse.csr_array((2, 2))], "csr")
    model = PeakSpreading(metric="affinity").fit(graph, np.append(few_labels(truth, 2), [-1, -1]))
    assert np.flatnonzero(model.isolated_).tolist() == [300, 301]
    assert (model.transduction_[:300] == truth).all()
    assert model.predict_with_confidence(graph[[301]]).isolated.all()


@pytest.mark.parametrize("n_neighbors", [6, 30])
def test_a_neighbors_transformer_is_read_as_distances(n_neighbors):
    X, truth = make_moons(1000, noise=0.06, random_state=0)
    y = few_labels(truth[:800], 3)
    pipeline = make_pipeline(
        KNeighborsTransformer(n_neighbors=n_neighbors), PeakSpreading(metric="precomputed")
    )
    pipeline.fit(X[:800], y)
    assert share_right(pipeline[-1], truth[:800]) > 0.99
    assert (pipeline.predict(X[:800]) == pipeline[-1].transduction_).all()
    assert np.mean(pipeline.predict(X[800:]) == truth[800:]) > 0.99


@pytest.mark.parametrize("n_columns", [3, 60])
def test_cosine_takes_centered_vectors_and_a_zero_row(n_columns):
    X, truth = make_blobs(600, n_columns, centers=2, random_state=1)
    X = (X - X.mean(axis=0)) * np.random.default_rng(0).lognormal(0, 3, (600, 1))
    X[0] = 0
    model = PeakSpreading(metric="cosine").fit(X, few_labels(truth, 2))
    assert (model.label_distributions_ >= 0).all()
    assert np.allclose(model.label_distributions_.sum(axis=1), 1)
    assert share_right(model, truth) > 0.99


def test_cross_validation_scores_count_labeled_rows_only():
    X, truth = make_moons(1500, noise=0.05, random_state=0)
    y, folds = few_labels(truth, 15), KFold(3, shuffle=True, random_state=0)
    assert cross_val_score(PeakSpreading(), X, y, cv=folds).tolist() == [1, 1, 1]
    assert GridSearchCV(PeakSpreading(), {"scale": [False, True]}, cv=3).fit(X, y).best_score_ == 1


@pytest.mark.parametrize("gap", [0, 1e-9, 1e-3])
def test_adjacent_or_identical_rows_keep_their_different_labels(gap):
    X = np.random.default_rng(0).random((200, 2))
    X[1] = X[0] + gap
    model = PeakSpreading().fit(X, [0, 1] + [-1] * 198)
    assert model.transduction_[:2].tolist() == [0, 1]
    assert model.label_distributions_[:2].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n_columns", [2, 10])
def test_a_class_with_one_label_keeps_its_blob_against_fifty(seed, n_columns):
    X, blob = make_blobs(2000, centers=np.outer([0, 3], np.eye(n_columns)[0]), random_state=seed)
    y = np.where(blob == 0, few_labels(blob, 50, seed), few_labels(blob, 1, seed))
    assert np.mean(PeakSpreading().fit(X, y).transduction_[blob == 1] == 1) > 0.6


@pytest.mark.parametrize("share", [0.3, 1.0])
@pytest.mark.parametrize("n_columns", [2, 8])
def test_identical_rows_count_once(share, n_columns):
    X, truth = make_blobs(200_000, n_columns, centers=2, random_state=1)
    n_same = int(share * len(X))
    X[:n_same], truth[:n_same] = X[0], truth[0]
    model = PeakSpreading().fit(X, few_labels(truth, 3))
    assert share_right(model, truth) > 0.999
    assert np.count_nonzero(model._job.pool[model._job.structure.landmarks.rows] < n_same) == 1


@pytest.mark.parametrize("n_rows", [50_000, 70_000])
def test_no_index_overflows_past_2_to_the_16_rows(n_rows):
    X, truth = make_blobs(n_rows, 50, centers=3, random_state=0)
    assert share_right(PeakSpreading().fit(X, few_labels(truth, 2)), truth) == 1


def test_no_index_overflows_past_2_to_the_31_cells():
    # Overlapping windows on one signal give that many cells in little memory.
    n_rows, n_columns = 2**31 // 2000 + 1000, 2000
    signal = np.where(np.arange(n_rows + n_columns - 1) < n_rows // 2, 0, 100).astype(np.int8)
    X = np.lib.stride_tricks.sliding_window_view(signal, n_columns)
    y = np.full(n_rows, -1)
    y[[0, -1]] = [0, 1]
    labels = PeakSpreading().fit(X, y).transduction_
    assert X.size > 2**31
    assert not labels[: n_rows // 2 - n_columns].any()
    assert labels[n_rows // 2 :].all()


def test_a_large_uneven_table_takes_bounded_memory_and_shows_progress(capsys):
    rng = np.random.default_rng(0)
    truth = (rng.random(700_000) < 1 / 51).astype(int)
    X = rng.standard_normal((700_000, 15), np.float32) + 1.3 * truth[:, None].astype(np.float32)
    y = np.where(rng.random(len(X)) < 0.02, truth, -1)
    tracemalloc.start()
    model = PeakSpreading(verbose=True, n_jobs=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6
    assert "Labeling rows" in capsys.readouterr().err
    assert share_right(model, truth) > 0.995
    assert np.mean(model.transduction_[truth == 1]) > 0.85


@pytest.mark.parametrize(
    ("n_rows", "n_columns"), [(500, 2), (30_000, 2), (3000, 12), (30_000, 6), (3000, 200)]
)
def test_predict_on_the_fitted_rows_is_the_transduction(n_rows, n_columns):
    X, truth = make_blobs(n_rows, n_columns, centers=5, cluster_std=3 * n_columns**0.4, random_state=0)
    y = few_labels(truth, 4)
    model = PeakSpreading().fit(X, y)
    assert (model.predict(X) == model.transduction_)[y == -1].all()
    assert np.allclose(model.predict_proba(X)[y == -1], model.label_distributions_[y == -1])
    assert np.allclose(model.label_distributions_.max(axis=1), model.confidence_, atol=1e-5)


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[0, 0], [1, 1], [5, 5]], [7, -1, -1], [7, 7, 7]),
        ([[0, 0], [1, 1], [5, 5]], [0, 1, 0], [0, 1, 0]),
        ([[0, 0], [1, 1]], [1, 0], [1, 0]),
        ([[0, 0], [1, 1]], [-1, 3], [3, 3]),
        ([[2, 2]], [3], [3]),
        ([[0], [1], [9], [10]], [0, -1, -1, 1], [0, 0, 1, 1]),
        ([[0, 4], [1, 4], [9, 4], [10, 4]], [0, -1, -1, 1], [0, 0, 1, 1]),
        ([[4], [4], [4], [4]], [0, 1, 1, -1], [0, 1, 1, 1]),
    ],
)
def test_tiny_and_degenerate_tables_have_a_result(X, y, expected):
    model = PeakSpreading().fit(X, y)
    assert model.transduction_.tolist() == expected
    assert np.allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [1]], [-1, -1], "No row is labeled. Label a few"),
        (np.empty((0, 2)), [], "X has no rows.*Pass at least one"),
        ([[0, 1], [1, -np.inf]], [0, 1], "infinite value.*row 1, column 1. Replace it"),
        (sparse.csr_array([[0, 1], [np.inf, 0]]), [0, 1], "infinite value.*row 1, column 0"),
        ([[0], [1]], [0, 1, 1], "X has 2 rows but y has 3. Pass one label a row"),
        ([[0], [1]], [0.5, 1], "continuous"),
        ([[0], [1]], ["a", 1], "int and str. Use only strings or only numbers"),
    ],
)
def test_errors_name_the_cause_and_the_remedy(X, y, message):
    with pytest.raises(ValueError, match=message):
        PeakSpreading().fit(X, y)
