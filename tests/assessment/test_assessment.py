"""What a fit says of itself, against closed forms and against a known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import expit
from sklearn.datasets import make_blobs

from peakspread import PeakSpreading
from peakspread.assessment import reliability
from peakspread.assessment.accuracy import find_cutoff, with_audit
from peakspread.assessment.intervals import UNKNOWN, Interval, binomial_interval
from peakspread.assessment.selection import drawn_by_class
from peakspread.features import Features
from peakspread.goals.advice import advise
from peakspread.model import novelty
from peakspread.model.learner import learn
from peakspread.structure.building import build_structure
from tests.labelings import few_labels
from tests.learning import examples_of, suggest

quick = settings(max_examples=20, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)


class Table:
    def __init__(self, X, truth):
        self.truth, self.structure = truth, build_structure(Features.of(X))

    def fit(self, rows, audited=(), codes=None, recent=None):
        rows = np.union1d(rows, np.array(audited, int))
        examples = examples_of(self.structure.pool, self.truth if codes is None else codes, rows)
        is_recent = None if recent is None else np.isin(rows, recent)
        return learn(self.structure, examples._replace(audited=np.isin(rows, audited), recent=is_recent))

    def right(self, fit):
        return np.delete(fit.labeling.codes == self.truth, fit.examples.places)

    def random(self, n, seed=0):
        return np.random.default_rng(seed).permutation(len(self.truth))[:n]

    def by_class(self, n, seed=0):
        order = self.random(None, seed)
        return np.concatenate([order[self.truth[order] == code][:n] for code in np.unique(self.truth)])


@pytest.fixture(scope="module")
def uneven():
    """Two classes that overlap, and a third that stands apart."""
    return Table(*make_blobs([1400, 400, 200], centers=np.diag([1.6, 1.6, 6, 0, 0])[:3], random_state=0))


@pytest.fixture(scope="module")
def apart():
    """Three equal classes that touch."""
    return Table(*make_blobs(1500, centers=4.5 * np.eye(3, 4), random_state=0))


def holds(interval, value):
    return interval.low <= value <= interval.high


@quick
@given(st.integers(1, 500), st.floats(0, 1))
def test_the_interval_is_wilson_s(n, share):
    expected = stats.binomtest(round(share * n), n).proportion_ci(0.9, "wilson")
    assert binomial_interval(round(share * n) / n, n)[1:] == pytest.approx(expected, abs=1e-4)


@quick
@given(seeds, st.integers(0, 200))
def test_the_curve_maximizes_its_posterior(seed, n):
    rng = np.random.default_rng(seed)
    prior = reliability.CurvePrior(np.array([0, 1.2]), np.diag([2.0, 3.0]))
    lines, hits = reliability.curve_inputs(rng.dirichlet([0.3] * 3, n)), rng.random(n) < rng.random()

    def loss(coefficients):
        gap = coefficients - prior.mean
        likelihood = stats.bernoulli.logpmf(hits, expit(lines @ coefficients)).sum()
        return gap @ prior.precision @ gap / 2 - likelihood

    expected = optimize.minimize(loss, prior.mean).x
    assert reliability.fit_curve(lines, hits, prior).coefficients == pytest.approx(expected, abs=2e-3)


@quick
@given(seeds, st.integers(1, 6))
def test_setting_the_confidence_changes_no_class(seed, n_classes):
    rng = np.random.default_rng(seed)
    table, confidence = rng.dirichlet([0.5] * n_classes, 100), rng.random(100)
    found = reliability.with_confidence(table, confidence)
    assert (found.argmax(axis=1) == table.argmax(axis=1)).all()
    assert np.allclose(found.sum(axis=1), 1)
    assert np.allclose(found.max(axis=1), np.maximum(confidence, 1 / n_classes), atol=0.01)


def test_only_even_counts_are_taken_for_a_draw_by_class():
    assert drawn_by_class(np.array([25, 25]))
    assert drawn_by_class(np.array([20, 20, 7, 20]))
    assert not drawn_by_class(np.array([31, 19]))
    assert not drawn_by_class(np.array([14, 9, 11, 6, 10]))


@pytest.mark.parametrize("way", ["random", "by_class"])
def test_intervals_mostly_hold_the_truth(uneven, way):
    fits = [uneven.fit(getattr(uneven, way)(90 if way == "random" else 30, seed)) for seed in range(12)]
    assert np.mean([holds(fit.assessment.accuracy, uneven.right(fit).mean()) for fit in fits]) >= 0.8
    assert np.mean([list(map(holds, fit.assessment.shares, [0.7, 0.2, 0.1])) for fit in fits]) >= 0.8
    assert np.mean([fit.assessment.accuracy.high - fit.assessment.accuracy.low for fit in fits]) < 0.2


def test_even_labels_of_uneven_classes_do_not_flatter_the_estimate():
    rng = np.random.default_rng(0)
    truth = (rng.random(3000) < 0.15).astype(int)
    # The large class is the harder one, so a plain mean of the labels' results is too high.
    X = rng.normal(size=(3000, 4)) * np.where(truth, 0.6, 1.5)[:, None] + 0.6 * truth[:, None]
    model, gaps = PeakSpreading().fit(X, few_labels(truth, 2)), []
    for seed in range(6):
        y = few_labels(truth, 100, seed)
        gaps.append(model.relabel(y).estimated_accuracy_ - np.mean((model.transduction_ == truth)[y < 0]))
    assert abs(np.mean(gaps)) < 0.025


def test_labels_drawn_by_class_are_weighted_by_the_sizes_of_their_classes(uneven):
    fit = uneven.fit(uneven.by_class(30, 0))
    weights, codes = fit.reliabilities[0].weights, fit.evidence.classes
    assert np.bincount(codes, weights) / weights.sum() == pytest.approx([0.7, 0.2, 0.1], abs=0.1)
    assert (fit.calibration.curve == fit.reliabilities[0].curve.coefficients).all()
    assert (uneven.fit(uneven.random(90, 0)).reliabilities[0].weights == 1).all()


def test_hard_rows_that_were_asked_for_do_not_lower_the_estimate(uneven):
    fit, rows = None, np.empty(0, int)
    for _ in range(5):
        rows = np.append(rows, suggest(uneven.structure, fit, 25, rows))
        fit = uneven.fit(rows)
    on_labels = fit.evidence.hits.mean()
    assert on_labels < fit.assessment.accuracy.estimate
    assert holds(fit.assessment.accuracy, uneven.right(fit).mean())


def test_each_class_s_figures_are_near_the_truth(uneven):
    fit = uneven.fit(uneven.random(500))
    assessment, found, truth = fit.assessment, fit.labeling.codes, uneven.truth
    assert [share.estimate for share in assessment.shares] == pytest.approx([0.7, 0.2, 0.1], abs=0.025)
    for code in range(3):
        assert assessment.precision[code].estimate == pytest.approx(
            np.mean(truth[found == code] == code), abs=0.1
        )
        assert assessment.recall[code].estimate == pytest.approx(
            np.mean(found[truth == code] == code), abs=0.1
        )
    assert assessment.confused[0][:2] == (1, 0)
    assert assessment.beats_majority


def test_labels_that_mean_nothing_do_not_beat_the_largest_class():
    rng = np.random.default_rng(0)
    table = Table(rng.normal(size=(1500, 5)), (rng.random(1500) < 0.2).astype(int))
    assert table.fit(table.random(200)).assessment.beats_majority is False


@pytest.mark.parametrize("rows", [[0], [0, 1, 2, 3]])
def test_too_few_labels_give_no_figures(apart, rows):
    assessment = apart.fit(rows).assessment
    assert assessment.kind is assessment.beats_majority is assessment.cutoff(0.9).reached is None
    assert np.isnan(
        [assessment.accuracy, *assessment.shares, *assessment.precision, *assessment.recall]
    ).all()
    assert advise(apart.fit(rows)) is None
    assert assessment.confused == []


@pytest.mark.filterwarnings("error")
@quick
@given(seeds, st.integers(1, 5), st.sampled_from([1, 12, 40, 80]), st.sampled_from([0, 3, 15]))
def test_any_labels_give_ordered_figures(seed, n_classes, n_labels, n_audited):
    rng = np.random.default_rng(seed)
    table = Table(rng.integers(4, size=(80, 4)).astype(float), rng.integers(n_classes, size=80))
    fit = table.fit(np.arange(n_labels), np.arange(80)[80 - n_audited :])
    assessment = fit.assessment
    intervals = np.array([assessment.accuracy, *assessment.shares, *assessment.precision, *assessment.recall])
    estimates, low, high = intervals[~np.isnan(intervals).all(axis=1)].T
    assert ((low >= 0) & (low <= estimates) & (estimates <= high) & (high <= 1)).all()
    if assessment.kind:
        assert sum(share.estimate for share in assessment.shares) == pytest.approx(1)
        assert (advice := advise(fit)) is None or advice.gain >= 0
    assert 0 <= assessment.cutoff(0.6).share <= 1


def test_an_audit_measures_and_teaches_nothing(uneven):
    training, audited = np.split(uneven.random(130), [30])
    fit = uneven.fit(training, audited)
    assert (fit.labeling.confidence == uneven.fit(training).labeling.confidence).all()
    assert fit.assessment.kind == "audit"
    assert fit.assessment.accuracy == binomial_interval(
        np.mean((fit.labeling.codes == uneven.truth)[audited]), 100
    )


def test_a_small_audit_narrows_the_held_out_interval_or_overrules_it():
    held_out = Interval(0.9, 0.85, 0.93)
    pooled, kind = with_audit(held_out, np.arange(20) < 17, 200)
    assert (kind, 0.85 < pooled.estimate < 0.9, pooled.high - pooled.low < 0.08) == ("held out", True, True)
    assert with_audit(held_out, np.arange(20) < 10, 200) == (binomial_interval(0.5, 20), "audit")
    assert with_audit(UNKNOWN, np.ones(3, bool), 4)[1] is None


def test_the_rows_above_the_cutoff_meet_the_target():
    rng = np.random.default_rng(0)
    confidence = rng.beta(4, 1, 20_000)
    right, accuracy = rng.random(20_000) < confidence, Interval(0.8, 0.79, 0.81)
    cutoff = find_cutoff(confidence, accuracy, 0.9)
    assert cutoff.share == np.mean(confidence >= cutoff.confidence)
    assert 0.9 <= right[confidence >= cutoff.confidence].mean() < 0.92
    assert [find_cutoff(confidence, accuracy, t).reached for t in (0.7, 0.8, 0.9)] == [True, None, False]
    assert find_cutoff(confidence, accuracy, 1).share == 0


def test_a_linked_group_without_labels_is_doubted_and_reported(apart):
    rows = apart.by_class(12)
    fit = apart.fit(rows[apart.truth[rows] < 2])
    confidence, unlabeled_class = fit.labeling.confidence, apart.truth == 2
    assert not fit.labeling.isolated.any()
    assert np.median(confidence[unlabeled_class]) < 0.7 < 0.9 < np.median(confidence[~unlabeled_class])
    group = fit.new_groups[0]
    assert group.share == pytest.approx(1 / 3, abs=0.1)
    assert unlabeled_class[group.rows].all()
    assert apart.fit(rows).new_groups == []


def test_label_density_matches_a_dense_solve(apart):
    clusters = apart.fit(apart.random(20)).training.clusters
    links, shift = apart.structure.cluster_graphs[-1]
    weights = (links + links.T).toarray().astype(float)
    green = np.linalg.inv(np.diag((1 + novelty.SHIFT_FACTOR * shift) * weights.sum(axis=1)) - weights)
    expected = green[:, clusters].mean(axis=1) / np.average(green, 1, apart.structure.cluster_sizes)
    assert novelty._label_density(apart.structure, clusters) == pytest.approx(expected, rel=0.02, abs=0.01)


def test_mistakes_are_suspects_and_hard_rows_are_not(apart, uneven):
    rows, codes = np.sort(apart.random(100)), apart.truth.copy()
    codes[rows[::10]] = (codes[rows[::10]] + 1) % 3
    which, likely, doubt = apart.fit(rows, codes=codes).suspects
    assert sorted(which) == list(range(0, 100, 10))
    assert (likely == apart.truth[rows[which]]).all()
    assert (np.diff(doubt) <= 0).all()
    assert len(uneven.fit(uneven.random(200)).suspects.which) <= 2


def test_advice_counts_what_the_last_labels_changed(uneven):
    rows = uneven.random(600)
    before, after = uneven.fit(rows[:25]), uneven.fit(rows[:40], recent=rows[25:40])
    advice = advise(after)
    assert (advice.changed, advice.n_last) == (np.mean(before.labeling.codes != after.labeling.codes), 15)
    assert advise(uneven.fit(rows)).gain < advice.gain / 3
