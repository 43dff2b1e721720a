"""Every member honors the targets' weights and their divided probabilities."""

import numpy as np
import pytest
from scipy import sparse

from peakspread.features import Features
from peakspread.model.ensemble import combine
from peakspread.model.examples import Examples
from peakspread.model.members import MEMBERS
from peakspread.model.members.member import Opinion
from peakspread.model.targets import Targets
from peakspread.model.training_set import make_training_set
from peakspread.structure.building import build_structure

N_ROWS = 1500
N_LABELS = 700  # enough for boosting
TRUTH = np.arange(N_ROWS) % 2
LEARNING_MEMBERS = pytest.mark.parametrize("member", MEMBERS[1:], ids=lambda member: type(member).__name__)


@pytest.fixture(scope="module")
def structure():
    """Two classes of unit vectors, which every member can read."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2, 12))[TRUTH] + 0.5 * rng.normal(size=(N_ROWS, 12))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return build_structure(Features.of(np.empty((N_ROWS, 0)), embeddings=(vectors,)))


def accuracies(member, structure, targets):
    """Of each of the member's opinions, on the unlabeled rows."""
    places = np.arange(N_LABELS)
    examples = Examples(structure.pool[places], targets, places, np.zeros(N_LABELS, bool))
    training = make_training_set(structure, examples)
    assert member.applies(training)
    undecided = Opinion(np.full((len(training.centers), 2), 0.5), None)
    opinions = member.fit(training, undecided)
    for name in opinions:
        ensemble, _ = combine(opinions, {name: 1.0}, training)
        found = ensemble.probabilities(structure.pool_rows(slice(N_LABELS, None))).argmax(axis=1)
        yield np.mean(found == TRUTH[N_LABELS:])


@LEARNING_MEMBERS
def test_a_few_heavy_labels_outweigh_many_light_and_wrong_ones(member, structure):
    is_wrong = np.arange(N_LABELS) % 5 < 4
    targets = Targets.of_classes(TRUTH[:N_LABELS] ^ is_wrong, 2)
    assert max(accuracies(member, structure, targets)) < 0.3
    light = Targets(targets.probabilities, np.where(is_wrong, 0.001, 1).astype(np.float32))
    assert min(accuracies(member, structure, light)) > 0.85


@LEARNING_MEMBERS
def test_firm_targets_outweigh_more_that_lean_slightly_the_wrong_way(member, structure):
    is_wrong = np.arange(N_LABELS) % 5 < 3
    of_truth = np.where(is_wrong, 0.49, 1)
    table = np.where(np.eye(2, dtype=bool)[TRUTH[:N_LABELS]], of_truth[:, None], 1 - of_truth[:, None])
    targets = Targets(sparse.csr_array(table, dtype=np.float32), np.ones(N_LABELS, np.float32))
    assert np.mean(targets.classes == TRUTH[:N_LABELS]) == 0.4
    assert min(accuracies(member, structure, targets)) > 0.85


def test_masses_are_probabilities_times_weights():
    table = np.float32([[0, 1, 0], [0.25, 0, 0.75], [0, 0, 1]])
    targets = Targets(sparse.csr_array(table), np.float32([1, 0.5, 0.25]))
    assert targets.classes.tolist() == [1, 2, 2]
    assert targets.class_counts.tolist() == [0, 1, 2]
    assert targets.class_masses.tolist() == [0.125, 1, 0.625]
    assert targets.masses_by_group(np.array([1, 0, 1]), 2).tolist() == [[0.125, 0, 0.375], [0, 1, 0.25]]
    assert targets[1:].among(np.array([0, 2])).dense().tolist() == [[0.25, 0.75], [0, 1]]
