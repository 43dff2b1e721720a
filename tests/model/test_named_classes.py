"""Learning from embeddings, and from the vectors of class names."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from peakspread.features import Embedding, Features, Numbers, Text
from peakspread.features.text import N_BUCKETS
from peakspread.model.learner import learn
from peakspread.model.members import name_ridge
from peakspread.model.members.discriminant import Discriminant
from peakspread.model.targets import Targets
from peakspread.model_file.classifier import pack_classifier, unpack_classifier
from peakspread.numerics.threads import using_threads
from peakspread.structure.building import build_structure
from tests.learning import examples_of, label, probabilities, suggest

N_CLASSES, WIDTH = 4, 48
NOTHING = np.empty(0, np.int64)


class Topics:
    """Noisy vectors around a direction for each class, by turns, and names that lie some way off those."""

    def __init__(self, n_rows=800, noise=2.0, width=WIDTH):
        self.rng = np.random.default_rng(0)
        centers = self.rng.normal(size=(N_CLASSES, width))
        self.truth = np.arange(n_rows) % N_CLASSES
        self.vectors = (centers[self.truth] + noise * self.rng.normal(size=(n_rows, width))).astype(
            np.float32
        )
        self.vectors /= np.linalg.norm(self.vectors, axis=1, keepdims=True)
        self.names = (centers + 1.2 * self.rng.normal(size=centers.shape)).astype(np.float32)
        self.features = Features.of(np.empty((n_rows, 0)), embeddings=(self.vectors,))

    def fit(self, places, names, features=None, truth=None):
        structure = build_structure(self.features if features is None else features)
        truth = self.truth if truth is None else truth
        return learn(structure, examples_of(structure.pool, truth, places, N_CLASSES, class_vectors=names))

    def accuracy(self, fit):
        return np.mean(fit.labeling.codes == self.truth)


@pytest.fixture
def topics():
    return Topics()


def test_names_alone_beat_the_nearest_name(topics):
    nearest = np.mean((topics.vectors @ topics.names.T).argmax(axis=1) == topics.truth)
    fit = topics.fit(NOTHING, topics.names)
    assert topics.accuracy(fit) > nearest + 0.05
    assert fit.assessment.kind is None


def test_labels_overrule_misleading_names(topics):
    places = np.arange(24)
    misled = topics.accuracy(topics.fit(places, np.roll(topics.names, 1, axis=0)))
    assert misled > topics.accuracy(topics.fit(places, None)) - 0.01 > 0.9


def test_meaningless_names_change_nothing(topics):
    openings = topics.rng.normal(size=(800, 8))
    no_ngrams = sparse.csr_array((800, N_BUCKETS), dtype=np.float32)
    text = Text(topics.vectors, openings, ngrams=no_ngrams, is_sketch=False)
    texts = Features((Numbers(topics.features.numbers), text))
    fits = [topics.fit(np.arange(8), names, texts) for names in (None, np.full_like(topics.names, np.nan))]
    np.testing.assert_array_equal(*(fit.labeling.confidence for fit in fits))


def test_a_class_with_only_a_name_is_predicted_and_sought(topics):
    places = np.flatnonzero(topics.truth != 2)[:15]
    fit = topics.fit(places, topics.names)
    assert np.mean(fit.labeling.codes[topics.truth == 2] == 2) > 0.5
    first = suggest(fit.structure, fit, 4, places)
    second = suggest(fit.structure, fit, 1, np.append(places, first))
    assert topics.truth[first[0]] == topics.truth[second[0]] == 2
    assert len({*places, *first, *second}) == 20


def test_a_class_with_neither_name_nor_label_is_never_given(topics):
    topics.names[3] = np.nan
    fit = topics.fit(NOTHING, topics.names)
    assert set(fit.labeling.codes) == {0, 1, 2}


def test_openings_are_used_where_labels_show_that_they_tell(topics):
    forms = topics.rng.permutation(topics.truth)
    openings = np.eye(N_CLASSES, 16)[forms] + 0.2 * topics.rng.normal(size=(len(forms), 16))
    features = Features((Numbers(topics.features.numbers), Embedding(topics.vectors, openings)))
    assert np.mean(topics.fit(np.arange(40), None, features, forms).labeling.codes == forms) > 0.9
    assert topics.accuracy(topics.fit(np.arange(40), None, features)) > 0.9


def test_only_vectors_of_one_length_are_taken_for_those_of_an_encoder(topics):
    def members():
        return [type(model) for _, model in topics.fit(np.arange(8), None).classifier.ensemble.models]

    assert Discriminant in members()
    topics.vectors *= topics.rng.uniform(1, 2, (800, 1))
    assert Discriminant not in members()


def test_other_columns_label_the_rows_without_a_text(topics):
    topics.vectors[::5] = np.nan
    numbers = topics.truth[:, None] + 0.1 * topics.rng.normal(size=(len(topics.truth), 1))
    fit = topics.fit(np.arange(40), topics.names, Features.of(numbers, embeddings=(topics.vectors,)))
    assert np.mean(fit.labeling.codes[::5] == topics.truth[::5]) > 0.9


def test_held_out_scores_are_those_of_a_fit_without_the_label(topics, monkeypatch):
    monkeypatch.setattr(name_ridge, "_choose_mix", lambda *_: name_ridge.Mix(0.4, 0, 0))
    monkeypatch.setattr(name_ridge, "_name_weight", lambda *_: 0.5)
    monkeypatch.setattr(name_ridge, "EQUALIZATION", 0)
    structure = build_structure(topics.features)
    graph = structure.embedding_graph(0)
    targets = Targets.of_classes(topics.truth[structure.landmarks.rows], N_CLASSES)

    def fit(landmarks):
        return name_ridge.fit_name_ridge(
            graph, graph.landmarks.take(landmarks), targets[landmarks], topics.names
        )

    slow = [fit(np.delete(np.arange(10), left_out)).of_landmarks[left_out] for left_out in range(10)]
    np.testing.assert_allclose(fit(np.arange(10)).held_out, slow, atol=1e-4)


def test_a_saved_fit_labels_new_rows_and_threads_change_no_bit():
    topics = Topics(5000)
    with using_threads(1):
        fit = topics.fit(NOTHING, topics.names, topics.features[:4500])
    with using_threads(3):
        again = topics.fit(NOTHING, topics.names, topics.features[:4500])
    np.testing.assert_array_equal(fit.labeling.confidence, again.labeling.confidence)
    codes, confidence, _ = label(unpack_classifier(*pack_classifier(fit.classifier)), topics.features)
    np.testing.assert_array_equal(confidence[:4500], fit.labeling.confidence)
    assert np.mean(codes[4500:] == topics.truth[4500:]) > 0.9


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    n_rows=st.integers(1, 90),
    n_labels=st.integers(0, 12),
    width=st.sampled_from([1, 3, 40, 800]),
    noise=st.sampled_from([0, 1]),
    gaps=st.sampled_from([slice(0), slice(None, None, 3), slice(None)]),
)
def test_any_table_of_embeddings_gets_probabilities(n_rows, n_labels, width, noise, gaps):
    topics = Topics(n_rows, noise, width)
    topics.vectors[gaps] = np.nan
    fit = topics.fit(np.arange(min(n_labels, n_rows)), topics.names)
    table = probabilities(fit.classifier, topics.features)
    np.testing.assert_allclose(table.sum(axis=1), 1)
    assert table.min() >= 0
    assert len(suggest(fit.structure, fit, 3, NOTHING)) == min(3, n_rows)
    assert len(fit.assessment.shares) == N_CLASSES
