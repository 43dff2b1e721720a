"""Suggesting rows, relabeling, suspects and the accuracy estimate."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_blobs

from peakspread import PeakSpreading, suggest
from tests.labelings import few_labels, share_right


def labels_at(rows, truth):
    return np.where(np.isin(np.arange(len(truth)), rows), truth, -1)


def test_first_suggestions_find_every_group_large_or_small():
    X, truth = make_blobs([3000, 1500, 200, 100, 40], centers=20 * np.eye(5), random_state=0)
    rows = suggest(X, 10)
    assert set(truth[rows]) == set(range(5))
    assert (suggest(X, 4) == rows[:4]).all()


def test_suggested_labels_beat_uniform_ones():
    X, truth = load_digits(return_X_y=True)
    model = PeakSpreading().fit(X, labels_at(suggest(X, 20), truth))
    suggested = share_right(model, truth)
    draws = [np.random.default_rng(seed).permutation(len(X))[:20] for seed in range(5)]
    assert suggested > 0.05 + np.mean(
        [share_right(model.relabel(labels_at(rows, truth)), truth) for rows in draws]
    )


def test_the_next_batch_covers_isolated_regions_and_doubtful_boundaries():
    X, truth = make_blobs([800, 800, 150, 150], centers=[[0, 0], [4, 0], [60, 0], [0, 60]], random_state=0)
    y = np.where(truth < 2, few_labels(truth, 10), -1)
    model = PeakSpreading(scale=False).fit(X, y)
    rows = model.suggest(12)
    assert (y[rows] == -1).all()
    assert {2, 3} <= set(truth[rows[:3]])
    assert len(set(model.cells_[rows])) >= 11
    linked = rows[truth[rows] < 2]
    assert np.median(np.abs(X[linked, 0] - 2)) < 1


def test_a_second_class_is_found_where_no_row_is_denser_than_another():
    X = np.indices((4,) * 5).reshape(5, -1).T
    truth = ((X[:, -1] > 1) & (X[:, -2] > 1)).astype(int)
    model = PeakSpreading(unlabeled=-1).fit(X, labels_at([0, 1], truth))
    assert truth[model.suggest(30)].any()


@pytest.mark.parametrize("n", [0, 700, 10_000, 20_000])
def test_any_number_of_rows_can_be_asked_for(n):
    X = np.random.default_rng(0).random((15_000, 2))
    rows = suggest(X, n)
    assert len(set(rows.tolist())) == len(rows) == min(n, len(X))


@pytest.mark.parametrize("n", [-1, 2.5])
def test_a_bad_count_is_refused(n):
    with pytest.raises(ValueError, match="number of rows to suggest"):
        suggest([[0], [1]], n)


@pytest.mark.parametrize("n_rows", [1000, 30_000])
def test_relabel_equals_a_fresh_fit(n_rows):
    X, truth = make_blobs(n_rows, 5, centers=4, cluster_std=3, random_state=0)
    model = PeakSpreading().fit(X, np.where(truth < 2, few_labels(truth, 3), -1))
    assert model.label_distributions_.shape[1] == 2
    y = np.array(["a", "b", "c", "d", None], object)[few_labels(truth, 5, seed=1)]
    model.relabel(y)
    fresh = PeakSpreading().fit(X, y)
    for name in (
        "transduction_",
        "confidence_",
        "isolated_",
        "label_distributions_",
        "classes_",
        "estimated_accuracy_",
    ):
        assert np.array_equal(getattr(model, name), getattr(fresh, name))


def test_a_refused_relabel_leaves_the_model_as_it_was():
    model = PeakSpreading().fit([[0], [1], [9], [10]], [0, -1, -1, 1])
    with pytest.raises(ValueError, match="No row is labeled"):
        model.relabel([-1] * 4)
    assert model.transduction_.tolist() == model.predict([[0], [1], [9], [10]]).tolist() == [0, 0, 1, 1]


def test_flipped_labels_are_reported_first_and_left_unchanged():
    X, truth = make_blobs(3000, 8, centers=5, cluster_std=2, random_state=0)
    y = few_labels(truth, 10)
    assert len(PeakSpreading().fit(X, y).suspects().rows) == 0
    flipped = np.flatnonzero(y >= 0)[::10]
    y[flipped] = (y[flipped] + 1) % 5
    model = PeakSpreading().fit(X, y)
    suspects = model.suspects()
    assert sorted(suspects.rows[:5]) == flipped.tolist()
    assert (suspects.likely[:5] == truth[suspects.rows[:5]]).all()
    assert (suspects.given == y[suspects.rows]).all()
    assert (np.diff(suspects.doubt) <= 0).all()
    assert (model.transduction_[flipped] == y[flipped]).all()


def test_the_accuracy_estimate_is_near_the_truth_and_its_interval_mostly_covers_it():
    X, truth = make_blobs(3000, 4, centers=6, cluster_std=4, random_state=1)
    model, errors, covered = PeakSpreading().fit(X, truth), [], []
    for seed in range(30):
        model.relabel(labels_at(np.random.default_rng(seed).permutation(len(X))[:100], truth))
        errors.append(abs(model.estimated_accuracy_ - share_right(model, truth)))
        covered.append(
            model.accuracy_interval_[0] <= share_right(model, truth) <= model.accuracy_interval_[1]
        )
    assert np.mean(errors) < 0.04
    assert np.mean(covered) >= 0.8


def test_too_few_labels_give_no_estimate():
    X, truth = make_blobs(300, centers=3, random_state=0)
    model = PeakSpreading().fit(X, few_labels(truth, 2))
    assert np.isnan([model.estimated_accuracy_, *model.accuracy_interval_]).all()
