"""The label-driven stages, each against a slow and obvious version."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sklearn.datasets import make_blobs

from peakspread.features import Features
from peakspread.goals import suggestions
from peakspread.model import smoothing
from peakspread.model.assignment import Anchors, Posterior, label_rows, row_probabilities
from peakspread.model.examples import Seeds
from peakspread.model.members import diffusion
from peakspread.model.weighting import _conductance
from peakspread.numerics.probabilities import softmax
from peakspread.structure.structure import build_structure

quick = settings(max_examples=20, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def structure():
    X, _ = make_blobs(300, 4, centers=3, cluster_std=5, random_state=0)
    return build_structure(Features.of(X), scale=False)


def random_seeds(structure, seed, n_labels=40):
    landmarks = np.random.default_rng(seed).integers(300, size=n_labels).astype(np.int32)
    codes = np.arange(n_labels) % 3
    return Seeds(landmarks, structure.cells.of_row[landmarks], codes, np.bincount(codes))


def assert_same_up_to_a_power(shares, potentials):
    """Shares are potentials raised to one power and normalized, where neither has reached its floor."""
    assert (shares.argmax(axis=1) == potentials.argmax(axis=1)).all()
    live = (shares.min(axis=1) > 1e-10) & (potentials.min(axis=1) > 0)
    powers = np.diff(np.log(shares[live].astype(float))) / np.diff(np.log(potentials[live]))
    assert live.any()
    assert np.median(np.abs(powers / np.median(powers) - 1)) < 1e-3


@quick
@given(seeds)
def test_diffusions_and_their_held_out_results_match_dense_refits(structure, seed):
    labels, graph = random_seeds(structure, seed), structure.center_graphs[-1]
    weights = (graph.links + graph.links.T).toarray().astype(float)
    green = np.linalg.inv(np.diag((1 + graph.shift) * weights.sum(axis=1)) - weights)
    everyone, cells = np.arange(len(labels.codes)), np.arange(len(green))

    def balanced(kept):
        return green[:, labels.cells[kept]] @ (labels.one_hot(kept) / labels.one_hot(kept).sum(axis=0))

    def fitted(kept):
        among = green[np.ix_(labels.cells[kept], labels.cells[kept])]
        noisy = among + diffusion.LABEL_NOISE * np.diag(among.diagonal())
        return green[:, labels.cells[kept]] @ np.linalg.solve(noisy, labels.one_hot(kept))

    sources = labels.tally(labels.cells, len(cells)) / labels.class_counts
    for member, slow in zip(
        diffusion.solve_graph(graph, labels, everyone, sources, cells, cells), [balanced, fitted], strict=True
    ):
        assert_same_up_to_a_power(member.of_cells, slow(everyone))
        refits = np.array([slow(everyone[everyone != i])[labels.cells[i]] for i in everyone])
        assert_same_up_to_a_power(member.held_out, refits)


@quick
@given(seeds)
def test_smoothing_matches_matrix_products(structure, seed):
    labels, shares = random_seeds(structure, seed), np.random.default_rng(seed).random((300, 3), np.float32)
    expected = shares
    for _ in range(smoothing.N_STEPS):
        expected = structure.walk @ (expected + labels.tally(labels.landmarks, 300))
    assert np.allclose(smoothing.smooth(structure.walk, shares, labels), expected, atol=1e-4)


@quick
@given(seeds)
def test_conductance_is_each_class_s_share_of_cut_weight(structure, seed):
    links = structure.center_graphs[0].links
    weights, classes = (
        (links + links.T).toarray(),
        np.random.default_rng(seed).integers(3, size=links.shape[0]),
    )
    expected = [weights[classes == c][:, classes != c].sum() / weights[classes == c].sum() for c in range(3)]
    assert np.allclose(
        _conductance(links.indptr, links.indices, links.data, classes, 4), [*expected, 1], rtol=1e-4
    )


def test_lazy_picking_equals_plain_greedy_picking(structure):
    ties, weights = structure.ties[1], np.sqrt(structure.cell_sizes)
    urgency, picked = np.random.default_rng(0).random(len(ties)), [3]
    for _ in range(10):
        picked.append(np.argmax(urgency * (np.maximum(ties - ties[picked].max(axis=0), 0) @ weights)))
    assert list(suggestions.cover(ties, ties[3], weights, urgency))[:10] == picked[1:]


@quick
@given(seeds)
def test_softmax_matches_scipy(seed):
    scores = 2 * np.random.default_rng(seed).normal(size=(200, 4))
    assert np.allclose(softmax(scores), special.softmax(scores, axis=1), atol=1e-6)


@quick
@given(seeds, st.sampled_from([1, 5]))
def test_row_labels_match_the_full_table(seed, k):
    rng = np.random.default_rng(seed)
    posterior = Posterior(rng.dirichlet(np.ones(4), 20).astype(np.float32), rng.random(20) < 0.3)
    anchors = Anchors(
        rng.integers(20, size=(100, k), dtype=np.int32), rng.uniform(0.1, 1, 100).astype(np.float32)
    )
    trust = anchors.trust[:, None]
    table = trust * posterior.probabilities[anchors.landmarks].mean(axis=1) + (1 - trust) / 4
    labels, confidence, isolated = label_rows(posterior, anchors, np.arange(4))
    assert np.allclose(row_probabilities(posterior, anchors), table, atol=1e-6)
    assert (labels == table.argmax(axis=1)).all()
    assert np.allclose(confidence, table.max(axis=1))
    assert (isolated == posterior.isolated[anchors.landmarks[:, 0]]).all()
