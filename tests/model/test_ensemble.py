"""The supervised members against slow versions, and what the stacked ensemble learns from labels."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import LogisticRegression

from peakspread.features import Features
from peakspread.model import class_shares, scoring
from peakspread.model import weighting as stacking
from peakspread.model.class_shares import crowding_factors
from peakspread.model.examples import Seeds
from peakspread.model.learner import Examples, build_structure, learn, suggest
from peakspread.model.members import boosting, forest, kernel_ridge, logistic, mixture
from peakspread.model.members.member import Member, at_most, folds, make_lesson
from peakspread.model.students import FewTrees, Prototypes
from peakspread.model_file.classifier import pack_classifier, unpack_classifier
from peakspread.structure.space.categories import related_categories

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 8))
XOR = (X[:, 0] * X[:, 1] > 0).astype(int)
MANY = 1200  # enough labels for boosting
SUPERVISED = [forest.fit_forest, boosting.fit_boosting, kernel_ridge.fit_kernel_ridge, logistic.fit_logistic]


def examples_of(pool, truth, places):
    return Examples(pool[places], truth[places], places, np.zeros(len(places), bool), int(truth.max()) + 1)


def fitted(pool, truth, places):
    pool = pool if isinstance(pool, Features) else Features.of(pool)
    return learn(
        build_structure(pool), examples_of(pool, truth, np.arange(places) if np.isscalar(places) else places)
    )


def lesson_of(X, truth, n_labels):
    structure, places = build_structure(Features.of(X)), np.arange(n_labels)
    examples, landmarks = examples_of(structure.pool, truth, places), structure.anchors.landmarks[places, 0]
    seeds = Seeds(landmarks, structure.cells.of_row[landmarks], examples.codes, np.bincount(examples.codes))
    return make_lesson(structure, examples, seeds, examples.features, np.arange(examples.n_classes))


def right(fit, truth):
    return np.mean(fit.labeling.codes == truth)


def test_folds_and_subsets_keep_the_classes_in_proportion():
    codes = RNG.permutation(np.repeat([0, 1, 2], [90, 10, 1]))
    seeds = Seeds(codes, codes, codes, np.bincount(codes))
    fold = folds(seeds, 5)
    assert [np.bincount(fold[codes == code]).tolist() for code in (0, 1)] == [[18] * 5, [2] * 5]
    assert fold[codes == 2] == -1
    assert np.bincount(codes[at_most(21, seeds)]).tolist() == [18, 2, 1]


@pytest.mark.parametrize("fit", SUPERVISED)
def test_held_out_results_are_no_better_than_chance_on_random_labels(fit):
    truth = np.random.default_rng(1).integers(2, size=2000)
    lesson = lesson_of(X, truth, MANY)
    [member] = fit(lesson).values()
    assert np.mean(member.held_out.argmax(axis=1) == lesson.seeds.codes) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("fit", SUPERVISED[:3])
def test_a_member_finds_two_columns_among_noise_and_knows_how_well(fit):
    lesson = lesson_of(X, XOR, n := MANY)
    [member] = fit(lesson).values()
    found = member.model.probabilities(lesson.structure.rows(np.arange(n, 2000))[0]).argmax(axis=1)
    assert (accuracy := np.mean(found == XOR[n:])) > 0.88
    assert np.mean(member.held_out.argmax(axis=1) == XOR[:n]) == pytest.approx(accuracy, abs=0.07)


def test_logistic_regression_matches_scikit_learn():
    truth = (X[:, :3] + 2 * X[:, 3:6] ** 2).argmax(axis=1)
    lesson = lesson_of(X, truth, 200)
    expected = LogisticRegression(C=1 / logistic.RIDGE, tol=1e-8).fit(lesson.rows.design, truth[:200])
    found = logistic.fit_logistic(lesson)["logistic"].of_cells
    assert np.allclose(found, expected.predict_proba(lesson.centers.design), atol=0.01)


def test_kernel_ridge_matches_a_dense_solve():
    lesson = lesson_of(X, XOR, 150)
    model, one_hot = kernel_ridge.fit_kernel_ridge(lesson)["kernel ridge"].model, np.eye(2)[XOR[:150]]
    taught, queries = lesson.rows.design * model.scales, lesson.centers.design * model.scales
    system = np.exp(-cdist(taught, taught)) + kernel_ridge.RIDGE * np.eye(150)
    expected = np.exp(-cdist(queries, taught)) @ np.linalg.solve(system, one_hot - one_hot.mean(axis=0))
    assert np.allclose(model.scores(lesson.centers.design), expected + one_hot.mean(axis=0), atol=0.03)
    assert model.scales[:2].min() > 2 * model.scales[2:].max()


def test_the_mixture_mends_a_noisy_start_with_the_unlabeled_rows():
    blobs, truth = make_blobs(2000, centers=3.5 * np.eye(3, 30), random_state=0)
    lesson = lesson_of(blobs, truth, 9)
    of_cells = truth[lesson.structure.landmarks.rows[lesson.structure.cells.centers]]
    start = np.where(np.arange(len(of_cells)) % 4, of_cells, (of_cells + 1) % 3)
    model = mixture.fit_mixture(lesson, np.eye(3)[start])["mixture"].model
    assert (
        np.mean(model.probabilities(lesson.structure.rows(np.arange(2000))[0]).argmax(axis=1) == truth) > 0.97
    )


def test_stacking_follows_the_held_out_labels_and_drops_hopeless_members():
    lesson = lesson_of(X, XOR, 400)
    good = forest.fit_forest(lesson)["forest"]
    bad = Member(good.of_cells, good.held_out[:, ::-1], good.model)
    assert stacking.stack({"forest": good, "kernel ridge": bad}, lesson) == {"forest": 1}
    assert stacking.stack({"forest": bad, "kernel ridge": good}, lesson) == {"kernel ridge": 1}
    assert sum(stacking.stack({"forest": good, "kernel ridge": good}, lesson).values()) == pytest.approx(1)


def test_importances_and_nearest_rows_follow_the_columns_that_matter():
    fit = fitted(X, XOR, 300)
    assert fit.importances[:2].sum() > 0.7
    nearest = fit.classifier.nearest(Features.of(X[300:]), Features.of(X[:300]), 1)[:, 0]
    assert np.mean(XOR[nearest] == XOR[300:]) > 0.1 + np.mean(
        XOR[cdist(X[300:], X[:300]).argmin(axis=1)] == XOR[300:]
    )


def test_a_random_category_does_not_cut_the_graph():
    moons, truth = make_moons(1000, noise=0.08, random_state=1)
    levels = np.column_stack([RNG.integers(1, 13, 1000), 1 + (moons[:, 0] > 0)]).astype(np.int32)
    assert related_categories(levels, moons).tolist() == [1]
    assert right(fitted(Features.of(moons, levels[:, :1], (13,)), truth, 10), truth) > 0.98


def test_a_category_that_goes_with_no_other_column_can_still_decide():
    levels = RNG.integers(1, 7, (2000, 2), np.int32)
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
    assert np.median(classifier.label(Features.of(rows)).confidence) > 0.8
    rows[:, :8] = np.nan
    assert classifier.label(Features.of(rows)).confidence.max() < 0.6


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
    monkeypatch.setattr(class_shares, "EVIDENCE", -np.inf)
    monkeypatch.setattr(class_shares, "SURE", 1)
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 5
    vectors = rng.normal(size=(5, 64))[truth] + 2.5 * rng.normal(size=(600, 64))
    pool = Features.of(
        np.empty((600, 0)), embeddings=(vectors / np.linalg.norm(vectors, axis=1, keepdims=True),)
    )
    for first in range(0, 200, 25):
        assert np.bincount(fitted(pool, truth, np.arange(first, first + 25)).labeling.codes).min() > 80


def test_hundreds_of_separate_classes():
    truth = np.arange(4000) % 400
    rows = 1000 * RNG.normal(size=(400, 2))[truth] + RNG.normal(size=(4000, 2))
    assert right(fitted(rows, truth, 800), truth) > 0.99


@pytest.mark.parametrize(("tree_classes", "student"), [(50, FewTrees), (0, Prototypes)])
def test_a_large_table_s_shortcut_agrees_in_any_batches_and_in_a_file(monkeypatch, tree_classes, student):
    monkeypatch.setattr(scoring, "TREE_CLASSES", tree_classes)
    levels = RNG.integers(1, 5, (2000, 1), np.int32)
    truth = np.where(levels[:, 0] == 1, 2, X[:, 0] > 0)
    pool = Features.of(X + 2 * truth[:, None] * (student is Prototypes), levels, (5,))
    exact = fitted(pool, truth, MANY)
    monkeypatch.setattr(scoring, "POOL_SIZE", 2000)
    fit = fitted(pool, truth, MANY)
    assert isinstance(fit.classifier.shortcut.student, student)
    assert np.mean(fit.labeling.codes == exact.labeling.codes) > 0.99
    described, arrays = pack_classifier(fit.classifier)
    loaded = unpack_classifier(json.loads(json.dumps(described)), arrays)
    parts = [loaded.label(pool[start : start + 333]).confidence for start in range(0, 2000, 333)]
    assert (np.concatenate(parts) == fit.labeling.confidence).all()


def test_a_hurried_ensemble_gives_the_same_classes():
    truth = (X[:, 0] + X[:, 1] * X[:, 2] > 0).astype(int)
    fit = fitted(X, truth, 300)
    scored = fit.stacked.of_landmarks, *fit.structure.rows(np.arange(len(X)))
    whole, hurried = (fit.stacked.ensemble.probabilities(*scored, hurried) for hurried in (False, True))
    assert np.mean(whole != hurried) > 0.5
    assert np.mean(whole.argmax(axis=1) == hurried.argmax(axis=1)) > 0.995


def test_clusters_that_are_not_the_classes_do_not_outvote_the_labels():
    rows, _ = make_blobs(3000, 12, centers=6, random_state=0)
    rows[:, 0] = RNG.normal(size=3000)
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
