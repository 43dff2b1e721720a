"""The graph's members and the learner's kernels, each against a slow and obvious version."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sklearn.datasets import make_blobs

from peakspread.features import Features
from peakspread.goals.facility_location import greedy_cover
from peakspread.model import smoothing
from peakspread.model.members import diffusion
from peakspread.model.training_set import make_training_set
from peakspread.model.weighting import _conductances
from peakspread.numerics.probabilities import best_classes, fade, mean_of_rows, softmax
from peakspread.structure.building import build_structure
from tests.learning import examples_of

quick = settings(max_examples=20, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def structure():
    X, _ = make_blobs(300, 4, centers=3, cluster_std=5, random_state=0)
    return build_structure(Features.of(X), scale=False)


def random_labels(structure, seed, n_labels=40):
    """Labels of three classes, with weights between a half and 1."""
    rng = np.random.default_rng(seed)
    places = rng.permutation(300)[:n_labels]
    truth = np.zeros(300, int)
    truth[places] = np.arange(n_labels) % 3
    examples = examples_of(structure.pool, truth, places)
    examples.targets.weights[:] = rng.uniform(0.5, 1, n_labels)
    return make_training_set(structure, examples)


def assert_same_up_to_a_power(shares, potentials):
    """Shares are potentials raised to one power and normalized, where neither has reached its floor."""
    assert (shares.argmax(axis=1) == potentials.argmax(axis=1)).all()
    live = (shares.min(axis=1) > 1e-10) & (potentials.min(axis=1) > 0)
    powers = np.diff(np.log(shares[live].astype(float))) / np.diff(np.log(potentials[live]))
    assert live.any()
    assert np.median(np.abs(powers / np.median(powers) - 1)) < 1e-3


@quick
@given(seeds)
def test_diffusion_and_its_held_out_results_match_dense_refits(structure, seed):
    training = random_labels(structure, seed)
    graph = structure.cluster_graphs[-1]
    links = (graph.links + graph.links.T).toarray().astype(float)
    green = np.linalg.inv(np.diag((1 + graph.shift) * links.sum(axis=1)) - links)
    targets = training.targets
    everyone = np.arange(len(training))

    def balanced(kept):
        return green[:, training.clusters[kept]] @ (targets.masses(kept) / targets.masses(kept).sum(axis=0))

    sources = targets.masses_by_group(training.clusters, len(green)) / targets.class_masses
    vertices = diffusion.Vertices(np.arange(len(green)), np.arange(len(green)))
    opinion = diffusion.diffuse(graph, vertices, training, sources)
    assert_same_up_to_a_power(opinion.of_clusters, balanced(everyone))
    refits = np.array([balanced(everyone[everyone != i])[training.clusters[i]] for i in everyone])
    assert_same_up_to_a_power(opinion.held_out, refits)


@quick
@given(seeds)
def test_smoothing_matches_matrix_products(structure, seed):
    training = random_labels(structure, seed)
    table = np.random.default_rng(seed).random((300, 3), np.float32)
    expected = table
    for _ in range(smoothing.N_STEPS):
        expected = structure.walk @ (expected + training.targets.masses_by_group(training.landmarks, 300))
    assert np.allclose(
        smoothing.smooth(structure.walk, table, training.landmarks, training.targets), expected, atol=1e-4
    )


@quick
@given(seeds)
def test_conductance_is_each_class_s_share_of_cut_weight(structure, seed):
    links = structure.cluster_graphs[0].links
    weights, classes = (
        (links + links.T).toarray(),
        np.random.default_rng(seed).integers(3, size=links.shape[0]),
    )
    expected = [weights[classes == c][:, classes != c].sum() / weights[classes == c].sum() for c in range(3)]
    assert np.allclose(
        _conductances(links.indptr, links.indices, links.data, classes, 4), [*expected, 1], rtol=1e-4
    )


def test_lazy_picking_equals_plain_greedy_picking(structure):
    ties, weights = structure.ties[1], np.sqrt(structure.cluster_sizes)
    urgency, picked = np.random.default_rng(0).random(len(ties)), [3]
    for _ in range(10):
        picked.append(np.argmax(urgency * (np.maximum(ties - ties[picked].max(axis=0), 0) @ weights)))
    assert list(greedy_cover(ties, ties[3], weights, urgency))[:10] == picked[1:]


@quick
@given(seeds)
def test_softmax_matches_scipy(seed):
    scores = 2 * np.random.default_rng(seed).normal(size=(200, 4))
    assert np.allclose(softmax(scores), special.softmax(scores, axis=1), atol=1e-6)


@quick
@given(seeds, st.sampled_from([1, 5]))
def test_means_and_best_classes_match_numpy(seed, k):
    rng = np.random.default_rng(seed)
    table = rng.dirichlet(np.ones(4), 20).astype(np.float32)
    chosen = rng.integers(20, size=(100, k), dtype=np.int32)
    means = mean_of_rows(table, chosen)
    assert np.allclose(means, table[chosen].mean(axis=1), atol=1e-6)
    classes, probabilities = best_classes(means)
    assert (classes == means.argmax(axis=1)).all()
    assert (probabilities == means.max(axis=1)).all()


@quick
@given(seeds)
def test_fading_moves_toward_even_odds_and_keeps_the_best_class(seed):
    table = np.random.default_rng(seed).dirichlet(np.ones(4), 3).astype(np.float32)
    faded = fade(table.copy(), np.float32([1, 0.5, 0]))
    assert np.allclose(faded, [table[0], table[1] / 2 + 1 / 8, np.full(4, 0.25)], atol=1e-4)
    assert (faded.argmax(axis=1) == table.argmax(axis=1)).all()
