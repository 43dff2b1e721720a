"""The parts of the structure, each against a slow and obvious version."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from peakspread.features import Features
from peakspread.numerics.duplicates import distinct_rows
from peakspread.structure import graph
from peakspread.structure.coarsening import _gather, between_clusters, find_clusters
from peakspread.structure.landmark_index import _choose_anchors
from peakspread.structure.neighbors import exact_index, fast_index, find_neighbors, near_enough
from peakspread.structure.space import fit_space
from peakspread.structure.space.scaling import fit_scaling

quick = settings(max_examples=25, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)


def random_neighbors(seed, n_rows=80, k=6):
    points = np.random.default_rng(seed).standard_cauchy((n_rows, 2)).astype(np.float32)
    return find_neighbors(exact_index(points), points, k + 1)


@quick
@given(seeds, st.sampled_from([np.float32, np.float64]))
def test_distinct_rows_match_a_dictionary(seed, dtype):
    points = (np.random.default_rng(seed).integers(-1, 2, (60, 3)) * [1.0, -1.0, 1.0]).astype(dtype)
    seen = {}
    groups = [seen.setdefault(tuple(row), len(seen)) for row in points.tolist()]
    for form in (points, sparse.csr_array(points)):
        first, group, counts = distinct_rows(form)
        assert group.tolist() == groups
        assert first.tolist() == [groups.index(one) for one in range(len(seen))]
        assert counts.tolist() == [groups.count(one) for one in range(len(seen))]


@quick
@given(seeds)
def test_scaling_follows_its_formula(seed):
    X = np.random.default_rng(seed).lognormal(size=(51, 3)) * [1, 1e3, 1e-3]
    median = np.median(X, axis=0)
    scaling = fit_scaling(X, True, keep_origin=False)
    assert np.allclose(
        scaling.apply(X), np.arcsinh((X - median) / np.abs(X - median).mean(axis=0)), atol=1e-5
    )
    assert not scaling.apply(np.full((1, 3), np.nan)).any()


def test_a_rare_flag_weighs_no_more_than_a_column():
    X = np.column_stack([np.arange(1000) < 3, np.arange(1000)])
    assert np.ptp(fit_scaling(X, True, keep_origin=False).apply(X)[:, 0]) < 1


def test_noise_is_turned_down_only_where_signal_stands_above_it():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(2000, 40))
    side = rng.choice([-1, 1], 2000)
    assert fit_space(Features.of(noise), "euclidean", False).basis is None
    X = noise + 0.5 * side[:, None]
    points = fit_space(Features.of(X), "euclidean", False).embed(Features.of(X))
    assert points[:, 0].var() > 10 * points[:, 1:].var(axis=0).sum()
    assert abs(np.corrcoef(points[:, 0], side)[0, 1]) > 0.9


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_components_keep_the_distances_of_wide_data_with_few_factors(form):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(400, 4)) @ rng.normal(size=(4, 500))) + 3
    points = fit_space(Features.of(form(X)), "euclidean", False).embed(Features.of(form(X)))
    ratios = cdist(points[:1], points[1:]) / cdist(X[:1], X[1:])
    assert np.allclose(ratios, ratios.mean(), rtol=1e-3)


@pytest.mark.parametrize(("n_columns", "k"), [(1, 1), (2, 1), (3, 1), (8, 5), (40, 5)])
def test_a_glance_is_kept_only_within_the_radius(n_columns, k):
    points, queries = np.random.default_rng(0).random((2, 3000, n_columns), np.float32)
    index = fast_index(points)
    squared = cdist(queries, points, "sqeuclidean")
    searched = index.search(queries, k)
    radius = np.median(searched.squared[:, 0])
    found = near_enough(index, queries, k, np.full(len(points), radius))
    assert np.allclose(found.squared, np.take_along_axis(squared, found.rows, 1), rtol=1e-3, atol=1e-9)
    far = found.squared[:, 0] > radius
    assert 0.4 < far.mean() < 0.9
    assert np.mean(found.rows[far] == searched.rows[far]) > 0.999
    assert (index.glance(points, k).rows[:, 0] == np.arange(len(points))).mean() > 0.999


@quick
@given(seeds)
def test_anchors_and_trust_follow_their_formulas(seed):
    rows, squared = (part[:, 1:].copy() for part in random_neighbors(seed))
    reach = np.random.default_rng(seed).random(len(rows), np.float32)
    landmarks = np.empty_like(rows)
    trust = np.empty(len(rows), np.float32)
    _choose_anchors(rows, squared, reach, landmarks, trust)
    assert (landmarks == np.where(squared <= 2 * squared[:, :1], rows, rows[:, :1])).all()
    assert np.allclose(trust, np.minimum(1, reach[rows[:, 0]] / squared[:, 0]))


@quick
@given(seeds)
def test_link_lengths_and_depths_match_plain_loops(seed):
    rows, squared = graph._without_self(random_neighbors(seed))
    radii = squared[:, -1].copy()
    shorter, longer = graph._link_lengths(rows, squared, radii)
    for (row, i), other in np.ndenumerate(rows):
        out, back = squared[row, i] / radii[[row, other]]
        expected = sorted([out, back if row in rows[other] else np.inf])
        is_cut = back > graph.LONGEST_LINK**2
        assert [shorter[row, i], longer[row, i]] == ([np.inf] * 2 if is_cut else expected)
    around = np.column_stack([np.arange(len(rows)), rows])
    least = smoothed = np.log(radii)[around].mean(axis=1)
    for _ in range(graph.PEAK_STEPS):
        least = least[around].min(axis=1)
    assert np.allclose(graph._depth_below_peak(rows, np.log(radii)), smoothed - least, atol=1e-5)


@quick
@given(seeds)
def test_clusters_match_plain_loops(seed):
    links = graph.neighbor_graphs(random_neighbors(seed), np.ones(80))[-1].links
    links.data *= np.random.default_rng(seed).uniform(0.9, 1, links.nnz).astype(np.float32)  # no ties
    weights = links.toarray()
    order = np.argsort(graph.degrees(links), stable=True).tolist()
    strongest = np.maximum(weights, weights.T)
    followers = {row: [row] for row in order}
    center_of = np.empty(len(order), int)
    for rank, row in enumerate(order):
        parent = max(order[rank + 1 :], key=strongest[row].__getitem__, default=row)
        if strongest[row, parent] == 0 or len(followers[row]) >= 4:
            center_of[followers[row]] = row
        else:
            followers[parent] += followers[row]
    clusters = _gather(links, np.full(len(order), 1 / 4))
    assert (clusters.centers[clusters.of_row] == center_of).all()

    member = np.eye(len(clusters.centers))[clusters.of_row]
    assert np.allclose(between_clusters(links, clusters).toarray(), member.T @ weights @ member, atol=1e-5)


def test_a_graph_with_very_many_peaks_is_gathered_again():
    chain = sparse.diags_array(np.tile([1, 1, 1e-3], 20_000).astype(np.float32), offsets=1)
    assert len(find_clusters(graph.affinity_graph(chain).links, 0).centers) < 2500
