"""The supervised members against slow versions, and what the ensemble learns from labels."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import LogisticRegression

from peakspread.features import Features
from peakspread.model import class_shares, distillation
from peakspread.model.class_shares import crowding_factors
from peakspread.model.members import kernel_ridge, logistic
from peakspread.model.members.boosting import Boosting
from peakspread.model.members.forest import ExtraTrees
from peakspread.model.members.kernel_ridge import LearnedKernelRidge
from peakspread.model.members.logistic import LogisticRegression as Logistic
from peakspread.model.members.member import Opinion
from peakspread.model.members.mixture import GaussianMixture
from peakspread.model.splits import stratified_folds, stratified_sample
from peakspread.model.student.prototypes import Prototypes
from peakspread.model.student.trees import FewTrees
from peakspread.model.weighting import weigh
from peakspread.model_file.classifier import pack_classifier, unpack_classifier
from peakspread.structure.space.categories import related_categories
from tests.learning import fitted, label, suggest, training_set_of

X = np.random.default_rng(0).normal(size=(2000, 8))
XOR = (X[:, 0] * X[:, 1] > 0).astype(int)
MANY = 1200  # enough labels for boosting
SUPERVISED = [ExtraTrees(), Boosting(), LearnedKernelRidge(), Logistic()]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def opinion_of(member, training, consensus=None):
    [opinion] = member.fit(training, consensus).values()
    return opinion


def right(fit, truth):
    return np.mean(fit.labeling.codes == truth)


def test_folds_and_subsets_keep_the_classes_in_proportion(rng):
    codes = rng.permutation(np.repeat([0, 1, 2], [90, 10, 1]))
    fold = stratified_folds(codes, 5)
    assert [np.bincount(fold[codes == code]).tolist() for code in (0, 1)] == [[18] * 5, [2] * 5]
    assert fold[codes == 2] == -1
    assert np.bincount(codes[stratified_sample(codes, 21)]).tolist() == [18, 2, 1]


@pytest.mark.parametrize("member", SUPERVISED)
def test_held_out_results_are_no_better_than_chance_on_random_labels(member):
    truth = np.random.default_rng(1).integers(2, size=2000)
    training = training_set_of(X, truth, MANY)
    opinion = opinion_of(member, training)
    assert np.mean(opinion.held_out.argmax(axis=1) == training.targets.classes) == pytest.approx(
        0.5, abs=0.06
    )


@pytest.mark.parametrize("member", SUPERVISED[:3])
def test_a_member_finds_two_columns_among_noise_and_knows_how_well(member):
    training = training_set_of(X, XOR, n := MANY)
    opinion = opinion_of(member, training)
    found = opinion.model.probabilities(training.structure.pool_rows(np.arange(n, 2000))).argmax(axis=1)
    assert (accuracy := np.mean(found == XOR[n:])) > 0.88
    assert np.mean(opinion.held_out.argmax(axis=1) == XOR[:n]) == pytest.approx(accuracy, abs=0.07)


def test_logistic_regression_matches_scikit_learn():
    truth = (X[:, :3] + 2 * X[:, 3:6] ** 2).argmax(axis=1)
    training = training_set_of(X, truth, 200)
    expected = LogisticRegression(C=1 / logistic.RIDGE, tol=1e-8).fit(
        training.rows.design_matrix, truth[:200]
    )
    found = opinion_of(Logistic(), training).of_clusters
    assert np.allclose(found, expected.predict_proba(training.centers.design_matrix), atol=0.01)


def test_kernel_ridge_matches_a_dense_solve():
    training = training_set_of(X, XOR, 150)
    model, one_hot = opinion_of(LearnedKernelRidge(), training).model, np.eye(2)[XOR[:150]]
    labeled, queries = (
        training.rows.design_matrix * model.scales,
        training.centers.design_matrix * model.scales,
    )
    system = np.exp(-cdist(labeled, labeled)) + kernel_ridge.RIDGE * np.eye(150)
    expected = np.exp(-cdist(queries, labeled)) @ np.linalg.solve(system, one_hot - one_hot.mean(axis=0))
    assert np.allclose(
        model.scores(training.centers.design_matrix), expected + one_hot.mean(axis=0), atol=0.03
    )
    assert model.scales[:2].min() > 2 * model.scales[2:].max()


def test_the_mixture_mends_a_noisy_start_with_the_unlabeled_rows():
    blobs, truth = make_blobs(2000, centers=3.5 * np.eye(3, 30), random_state=0)
    training = training_set_of(blobs, truth, 9)
    of_clusters = truth[training.structure.landmarks.rows[training.structure.clusters.centers]]
    start = np.where(np.arange(len(of_clusters)) % 4, of_clusters, (of_clusters + 1) % 3)
    model = opinion_of(GaussianMixture(), training, Opinion(np.eye(3)[start], None)).model
    assert (
        np.mean(model.probabilities(training.structure.pool_rows(np.arange(2000))).argmax(axis=1) == truth)
        > 0.97
    )


def test_weights_follow_the_held_out_labels_and_hopeless_opinions_get_none():
    training = training_set_of(X, XOR, 400)
    good = opinion_of(ExtraTrees(), training)
    bad = good._replace(held_out=good.held_out[:, ::-1])
    priors = {"first": 0, "second": 0}
    assert weigh({"first": good, "second": bad}, priors, training) == {"first": 1}
    assert weigh({"first": bad, "second": good}, priors, training) == {"second": 1}
    assert weigh({"first": good, "second": good}, priors, training) == {"first": 0.5, "second": 0.5}


def test_importances_and_nearest_rows_follow_the_columns_that_matter():
    fit = fitted(X, XOR, 300)
    assert fit.importances[:2].sum() > 0.7
    nearest = fit.classifier.nearest(Features.of(X[300:]), Features.of(X[:300]), 1)[:, 0]
    assert np.mean(XOR[nearest] == XOR[300:]) > 0.1 + np.mean(
        XOR[cdist(X[300:], X[:300]).argmin(axis=1)] == XOR[300:]
    )


def test_a_random_category_does_not_cut_the_graph(rng):
    moons, truth = make_moons(1000, noise=0.08, random_state=1)
    levels = np.column_stack([rng.integers(1, 13, 1000), 1 + (moons[:, 0] > 0)]).astype(np.int32)
    assert related_categories(levels, moons).tolist() == [1]
    assert right(fitted(Features.of(moons, levels[:, :1], (13,)), truth, 10), truth) > 0.98


def test_a_category_that_goes_with_no_other_column_can_still_decide(rng):
    levels = rng.integers(1, 7, (2000, 2), np.int32)
    truth = levels[:, 0] % 2
    assert right(fitted(Features.of(X[:, :2], levels, (7, 7)), truth, 60), truth) > 0.98


def test_a_code_for_missing_is_a_gap_and_a_gap_can_tell_the_class():
    truth = (X[:, 0] > 0.5).astype(int)
    gaps, codes = (np.column_stack([X[:, 1:4], np.where(truth, mark, X[:, 4])]) for mark in (np.nan, -9999))
    fit = fitted(gaps, truth, 60)
    assert right(fit, truth) > 0.97
    assert (fitted(codes, truth, 60).labeling.confidence == fit.labeling.confidence).all()


def test_a_mostly_empty_row_gets_low_confidence():
    blobs, truth = make_blobs(600, 10, centers=2, random_state=0)
    classifier, rows = fitted(blobs, truth, 40).classifier, blobs[:50].copy()
    rows[:, 0] = np.nan
    assert np.median(label(classifier, Features.of(rows)).confidence) > 0.8
    rows[:, :8] = np.nan
    assert label(classifier, Features.of(rows)).confidence.max() < 0.6


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_class_is_neither_ignored_nor_given_a_third_of_the_table(seed):
    rng, truth = np.random.default_rng(seed), (np.arange(3000) < 30).astype(int)
    rows = rng.normal(size=(3000, 4)) + 3 * truth[:, None]
    codes = fitted(rows, truth, np.r_[:5, 30:35]).labeling.codes
    assert codes[:30].mean() > 0.8
    assert codes.mean() < 0.1


def test_a_class_whose_labels_crowd_into_its_surest_rows_is_cut_back():
    first = np.linspace(0, 0.9, 2000)
    table, codes = np.column_stack([first, 1 - first]), np.zeros(5, int)
    assert (crowding_factors(table, table[[1200, 1400, 1600, 1800, 1990]], codes) == 1).all()
    factors = crowding_factors(table, table[[1400, 1950, 1960, 1980, 1990]], codes)
    assert factors[1] == 1
    assert 0.02 < np.mean((table * factors).argmax(axis=1) == 0) < 0.15


def test_five_labels_a_class_cut_back_no_class_of_embeddings(monkeypatch):
    monkeypatch.setattr(class_shares, "MIN_EVIDENCE", -np.inf)
    monkeypatch.setattr(class_shares, "SURE", 1)
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 5
    vectors = rng.normal(size=(5, 64))[truth] + 2.5 * rng.normal(size=(600, 64))
    pool = Features.of(
        np.empty((600, 0)), embeddings=(vectors / np.linalg.norm(vectors, axis=1, keepdims=True),)
    )
    for first in range(0, 200, 25):
        assert np.bincount(fitted(pool, truth, np.arange(first, first + 25)).labeling.codes).min() > 80


def test_hundreds_of_separate_classes(rng):
    truth = np.arange(4000) % 400
    rows = 1000 * rng.normal(size=(400, 2))[truth] + rng.normal(size=(4000, 2))
    assert right(fitted(rows, truth, 800), truth) > 0.99


@pytest.mark.parametrize(("tree_classes", "student"), [(50, FewTrees), (0, Prototypes)])
def test_a_large_table_s_student_agrees_in_any_batches_and_in_a_file(monkeypatch, tree_classes, student, rng):
    monkeypatch.setattr(distillation, "TREE_CLASSES", tree_classes)
    monkeypatch.setattr("peakspread.model.ensemble.SETTLING_LABELS", np.inf)  # graphs alone need no student
    levels = rng.integers(1, 5, (2000, 1), np.int32)
    truth = np.where(levels[:, 0] == 1, 2, X[:, 0] > 0)
    pool = Features.of(X + 2 * truth[:, None] * (student is Prototypes), levels, (5,))
    exact = fitted(pool, truth, MANY)
    monkeypatch.setattr(distillation, "POOL_SIZE", 2000)
    fit = fitted(pool, truth, MANY)
    assert isinstance(fit.classifier.student.imitator, student)
    assert np.mean(fit.labeling.codes == exact.labeling.codes) > 0.99
    described, arrays = pack_classifier(fit.classifier)
    loaded = unpack_classifier(json.loads(json.dumps(described)), arrays)
    parts = [label(loaded, pool[start : start + 333]).confidence for start in range(0, 2000, 333)]
    assert (np.concatenate(parts) == fit.labeling.confidence).all()


def test_clusters_that_are_not_the_classes_do_not_outvote_the_labels(rng):
    rows, _ = make_blobs(3000, 12, centers=6, random_state=0)
    rows[:, 0] = rng.normal(size=3000)
    truth = (rows[:, 0] > 0).astype(int)
    assert np.mean(fitted(rows, truth, 30).labeling.codes == truth) > 0.9


def test_clean_cuts_are_distrusted_where_the_graphs_miss_the_few_labels():
    shares = []
    for seed in range(6):
        rows, _ = make_blobs(1500, 12, centers=4, random_state=seed)
        rows[:, 0] = np.random.default_rng(seed).normal(size=1500)
        truth = (rows[:, 0] > 0).astype(int)
        shares.append(np.mean(fitted(rows, truth, 16).labeling.codes == truth))
    assert np.mean(shares) > 0.9  # 0.73 if cuts are always trusted


def test_suggestions_seek_the_boundary_and_a_group_with_no_label():
    rows = np.vstack([X[:, :4], X[:30, :4] / 2 + 12])
    truth = (rows[:, 0] > 0).astype(int)
    fit = fitted(rows, truth, 60)
    picked = suggest(fit.structure, fit, 12, np.arange(60))
    assert len(set(picked) - set(range(60))) == 12
    assert (picked >= 2000).any()
    assert np.median(np.abs(rows[picked, 0])) < 0.3  # 0.67 for random rows
