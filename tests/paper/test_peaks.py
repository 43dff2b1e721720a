import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from peakspread.numerics.threads import using_threads
from peakspread.paper.peaks import cutoff, density, find_peaks, parents
from peakspread.paper.peaks.centers import covering_centers
from peakspread.paper.peaks.votes import label_centers
from peakspread.structure.clusters import follow_parents
from tests import dense_oracle as oracle


def table(seed, n_rows, n_columns, kind):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns)) + 3 * rng.integers(3, size=(n_rows, 1))
    if kind == "ties":
        X = np.round(X * 2) / 10
    if kind == "duplicates":
        X = X[rng.integers(n_rows, size=n_rows)]
    if kind == "far apart":  # where matrix products lose all their digits
        X[::2] += 1e8
    return X


KINDS = ["plain", "ties", "duplicates", "far apart"]
tables = st.builds(
    table,
    seed=st.integers(0, 99),
    n_rows=st.integers(2, 400),
    n_columns=st.sampled_from([1, 2, 3, 5, 8, 9, 30, 100]),
    kind=st.sampled_from(KINDS),
)


def assert_stages_equal_the_oracle(X, quantile, k, n_threads):
    D2 = oracle.squared_distances(X)
    with using_threads(n_threads):
        peaks = find_peaks(X, None, quantile)
        centers = covering_centers(peaks, k)
    first, group, _ = peaks.distinct
    if peaks.counts.sum() < len(X):  # so many copies that they count once
        assert np.mean(D2[np.triu_indices(len(D2), 1)] == 0) >= quantile
        return len(first) == 1 or assert_stages_equal_the_oracle(X[first], quantile, k, n_threads)
    assert peaks.cutoff == pytest.approx(oracle.cutoff(D2, quantile), rel=1e-12)
    rho = oracle.density(D2, peaks.cutoff)
    expected_parents, delta = oracle.parents_and_delta(D2, rho)
    np.testing.assert_array_equal(peaks.of_rows(), (rho, delta))
    np.testing.assert_array_equal(np.append(first, -1)[peaks.parents], expected_parents[first])
    np.testing.assert_array_equal(first[centers], oracle.covering_centers(D2, rho, delta, k))
    cells = follow_parents(peaks.parents, centers).of_row[group]
    np.testing.assert_array_equal(cells, oracle.cells(rho, expected_parents, first[centers]))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(tables, st.sampled_from([0.01, 0.1, 0.6]), st.integers(1, 30), st.sampled_from([1, 3]))
def test_each_stage_equals_the_oracle(X, quantile, k, n_threads):
    assert_stages_equal_the_oracle(X, quantile, k, n_threads)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_columns", [2, 4, 12])
def test_each_stage_equals_the_oracle_across_tiles_and_batches(n_columns, kind, monkeypatch):
    monkeypatch.setattr(density, "TILE", 300)
    monkeypatch.setattr(parents, "TILE", 300)
    assert_stages_equal_the_oracle(table(0, 1100, n_columns, kind), 0.2, 9, 3)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(tables, st.floats(0.05, 5))
def test_gaussian_density_equals_the_oracle(X, radius):
    with using_threads(2):
        found, _ = find_peaks(X, radius, 0.01, gaussian=True).of_rows()
    np.testing.assert_allclose(
        found, oracle.density(oracle.squared_distances(X), radius, True), rtol=1e-9, atol=1e-9
    )


def test_a_row_at_exactly_the_cutoff_is_not_counted():
    X = np.array([[0.0, 0.0], [0.1, 0.7]])
    distance = np.sqrt(oracle.squared_distances(X)[0, 1])
    assert find_peaks(X, distance, 0.01).density.tolist() == [0, 0]
    assert find_peaks(X, np.nextafter(distance, 1), 0.01).density.tolist() == [1, 1]


def test_the_sampled_cutoff_is_close_to_the_quantile(monkeypatch):
    monkeypatch.setattr(cutoff, "EXACT_POINTS", 100)
    X = table(0, 2000, 3, "duplicates")
    assert np.mean(pdist(X) < find_peaks(X, None, 0.01).cutoff) == pytest.approx(0.01, rel=0.06)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(tables, st.integers(1, 200), st.integers(1, 8))
def test_every_class_ends_up_on_a_center(X, k, n_classes):
    peaks, rng = find_peaks(X, None, 0.05), np.random.default_rng(k)
    codes = np.append(np.arange(n_classes), rng.integers(n_classes, size=10))
    labeled, centers = rng.integers(len(peaks.points), size=len(codes)), covering_centers(peaks, k)
    cells, seeds = label_centers(peaks, centers, labeled, codes, reach=peaks.cutoff)
    assert seeds.any(axis=0).all()
    np.testing.assert_allclose(seeds.sum(axis=1), np.isin(range(len(seeds)), cells.of_row[labeled]))
    np.testing.assert_array_equal(cells.centers[: len(centers)], centers)
    assert len(set(cells.centers)) == len(seeds)
