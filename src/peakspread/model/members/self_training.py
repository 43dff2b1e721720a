"""The member for texts and embeddings: start from labels and names, and let the unlabeled rows do the rest.

Kernel ridge gives every landmark a first, soft class. A linear discriminant is fitted to those classes, and
mean-field steps then draw neighbors together. This follows TransCLIP (Zanella et al. 2024), with a full
covariance and a supervised start. Each column gets an opinion of its own, so the labels decide which count.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.features import Embedding, Text
from peakspread.model.members.discriminant import Discriminant, Reader
from peakspread.model.members.member import Member, Opinion
from peakspread.model.members.name_ridge import RIDGE, Mix, Ridge, fit_name_ridge
from peakspread.model.splits import stratified_sample
from peakspread.model.targets import Targets
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import fade, normalized, softmax, typical_peak
from peakspread.numerics.threads import map_blocks
from peakspread.structure.embedding_graph import EmbeddingGraph, merits_graph, step

NAME = "self-training"
MAX_LABELS = 2000  # for the kernel; the discriminant takes them all
ALONE_UP_TO = 200  # labels a class; with more, the other members catch up
N_ROUNDS = 2
N_FIELD_STEPS = 4
PEAK = 12  # in nats, of a typical row's best class over its mean one while training
BALANCING = 0.4  # how far the classes' shares of the rows move toward their shares of the labels
CLASS_PSEUDO_COUNT = 3  # added to each class's labels, so that few labels mean even shares
OPENING_WEIGHT = 4  # in the discriminant, over its share in the kernel
LABEL_LOGIT = 2 * PEAK  # in nats, what a new row's model should give a labeled row for its class
MIN_RIDGE_WEIGHT = 0.3  # of the ridge's scores beside the discriminant's, when there are no labels
HALF_WAY_LABELS = 40  # a class; with these the ridge has won half of the remaining weight
COUPLING = 10  # in nats, what unanimous neighbors add to their class, over the context's share in the kernel
USUAL_ACCURACY = 0.7  # what is expected before any label is held out
ACCURACY_PSEUDO_COUNT = 10  # that guess counts as this many labels


class _Linear(NamedTuple):
    """A linear discriminant of a landmark's coordinates, opening and topics."""

    coefficients: Array  # (n_inputs, n_classes)
    intercepts: Array  # (n_classes,)


class SelfTraining(Member):
    """The landmarks get the result of self-training, and the model carries it to other rows."""

    model_type = Discriminant

    def applies(self, training: TrainingSet) -> bool:
        return bool(_columns_to_read(training))

    def suffices(self, training: TrainingSet) -> bool:
        """Other members only cost time where names are all that is known, or texts are all that there is."""
        pool = training.structure.pool
        # Ready embeddings count as texts if the classes come with vectors.
        texts = pool.blocks_of(Text if training.class_vectors is None else Embedding)
        has_few_labels = training.n_labeled <= ALONE_UP_TO * training.n_classes
        return training.n_labeled == 0 or (pool.n_columns == len(texts) and has_few_labels)

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        columns = _columns_to_read(training)
        names = [NAME, *(f"{NAME} {number + 1}" for number in range(1, len(columns)))]
        return {name: _fit_column(training, column) for name, column in zip(names, columns, strict=True)}

    def prior(self, name: str) -> float:
        return super().prior(NAME)


def _columns_to_read(training: TrainingSet) -> list[int]:
    """The positions, among the embeddings, of those that get an opinion."""
    named = None if training.class_vectors is None else training.structure.pool.named_embedding
    if named is not None and training.n_labeled == 0:
        return [named]
    blocks = training.structure.pool.blocks_of(Embedding)
    return [column for column, block in enumerate(blocks) if column == named or merits_graph(block)]


def _fit_column(training: TrainingSet, column: int) -> Opinion:
    structure = training.structure
    class_vectors = training.class_vectors if column == structure.pool.named_embedding else None
    if class_vectors is not None:
        training = training.without_stand_ins()  # it reads the names themselves
    graph = structure.embedding_graph(column)
    sampled = stratified_sample(training.targets.classes, MAX_LABELS)
    labeled = training.rows.features.blocks_of(Embedding)[column][sampled]
    targets = training.targets[sampled]
    ridge = fit_name_ridge(graph, graph.of_rows(labeled, training.landmarks[sampled]), targets, class_vectors)
    linear, final_scores = _self_train(graph, ridge, training)

    # A label reaches itself again through its neighbors' soft classes, so only the ridge can leave it out.
    scores_of_labels = ridge.of_landmarks[training.landmarks]
    scores_of_labels[sampled] = ridge.held_out
    held_out_scores = scores_of_labels[training.held_out]
    n_right = np.count_nonzero(held_out_scores.argmax(axis=1) == training.targets.classes[training.held_out])
    assumed_right = USUAL_ACCURACY * ACCURACY_PSEUDO_COUNT
    accuracy = (n_right + assumed_right) / (len(training.held_out) + ACCURACY_PSEUDO_COUNT)
    held_out = softmax(_sharpness(ridge.of_landmarks, accuracy) * held_out_scores)

    model = _model_for_new_rows(graph, column, linear, labeled, targets, ridge.mix)
    logits, trust = _score_landmarks(
        model, structure.pool.blocks_of(Embedding)[column], structure.landmarks.rows
    )
    sharpness = _sharpness(logits, accuracy)
    of_landmarks = softmax(_sharpness(final_scores, accuracy) * final_scores)
    model = replace(_sharpened(model, sharpness), residuals=of_landmarks - softmax(sharpness * logits))
    of_clusters = fade(of_landmarks, trust)[structure.clusters.centers]
    has_others = structure.pool.n_columns > 1
    return Opinion(of_clusters, held_out, model, balances_classes=True, reads_one_column=has_others)


def _model_for_new_rows(
    graph: EmbeddingGraph, column: int, linear: _Linear, labeled: Embedding, targets: Targets, mix: Mix
) -> Discriminant:
    """Carry the discriminant over to raw inputs, and regress what it misses of the `labeled` rows."""
    ends = np.cumsum([len(graph.emphasis), len(graph.mean_opening)])
    on_axes, on_openings, on_topics = np.vsplit(linear.coefficients, ends)
    reader = Reader(graph.mean_opening, graph.vocabulary)

    # A new row has no context, so the other views take over its share.
    meaning_share, _, opening_share, ngram_share, _ = mix._replace(context=0).shares()
    dense_shares = np.repeat([meaning_share, opening_share], [len(graph.axes), len(graph.mean_opening)])
    centers = reader.read(labeled)
    model = Discriminant(
        column=column,
        reader=reader,
        dense_coefficients=np.vstack([graph.axes @ on_axes, on_openings]),
        ngram_coefficients=graph.topic_axes @ on_topics,
        intercepts=linear.intercepts - graph.mean_topics @ on_topics,
        dense_centers=np.asfortranarray((dense_shares * centers.dense).T),
        ngram_centers=sparse.csr_array(ngram_share * centers.tfidf.T),
        center_coefficients=np.zeros((len(targets), targets.n_classes), np.float32),
        residuals=np.empty(0),
    )
    logits = model.logits(centers)
    missed = LABEL_LOGIT * (targets.dense() - 1 / targets.n_classes) - (logits - logits.mean(axis=1)[:, None])
    coefficients = np.linalg.solve(
        model.kernel(centers) + np.diag(RIDGE / targets.weights.astype(float)), missed
    )
    return replace(model, center_coefficients=coefficients.astype(np.float32))


def _score_landmarks(model: Discriminant, pool: Embedding, rows: Array) -> tuple[Array, Array]:
    """Return the model's logits for these `rows` of the `pool`, and its trust in them."""

    def score(block: slice) -> tuple[Array, Array]:
        inputs = model.reader.read(pool[rows[block]])
        return model.logits(inputs), inputs.trust

    logits, trust = zip(*map_blocks(score, len(rows), 1024), strict=True)
    return np.concatenate(logits), np.concatenate(trust)


def _sharpened(model: Discriminant, factor: np.float32) -> Discriminant:
    """The model whose logits are `factor` times as large."""
    return replace(
        model,
        dense_coefficients=factor * model.dense_coefficients,
        ngram_coefficients=factor * model.ngram_coefficients,
        intercepts=factor * model.intercepts,
        center_coefficients=factor * model.center_coefficients,
    )


def _self_train(graph: EmbeddingGraph, ridge: Ridge, training: TrainingSet) -> tuple[_Linear, Array]:
    """Return the last discriminant, and the landmarks' final scores."""
    labeled_landmarks, group_of_row = np.unique(training.landmarks, return_inverse=True)
    masses = training.targets.masses_by_group(group_of_row, len(labeled_landmarks))
    given = masses / np.maximum(masses.sum(axis=1, keepdims=True), 1)
    undecided = 1 - given.sum(axis=1, keepdims=True)  # above 0 where the labels weigh less than a trusted one

    def clamped(table: Array) -> Array:
        """Put the labels back on their landmarks, in place."""
        table[labeled_landmarks] = given + undecided * table[labeled_landmarks]
        return table

    class_masses = training.targets.class_masses
    label_shares = (class_masses + CLASS_PSEUDO_COUNT) / (class_masses + CLASS_PSEUDO_COUNT).sum()
    discriminant_weight = (
        (1 - MIN_RIDGE_WEIGHT) * HALF_WAY_LABELS / (HALF_WAY_LABELS + float(class_masses.mean()))
    )
    ridge_scores = PEAK / typical_peak(ridge.of_landmarks) * ridge.of_landmarks
    scores = ridge_scores
    for _ in range(N_ROUNDS):
        soft_classes = clamped(_balanced(softmax(scores), label_shares))
        linear, linear_scores = _fit_discriminant(graph, soft_classes, ridge.mix)
        scores = (1 - discriminant_weight) * ridge_scores + discriminant_weight * linear_scores

    walk = np.float32(1 - ridge.mix.ngrams) * graph.walk + np.float32(ridge.mix.ngrams) * graph.ngram_walk
    field = scores
    for _ in range(N_FIELD_STEPS):
        among_neighbors = step(walk, clamped(softmax(field)))
        field = scores / 2 + COUPLING * ridge.mix.context * among_neighbors
    return linear, field


def _sharpness(scores: Array, accuracy: float) -> np.float32:
    """The factor on the `scores` that gives the rows' best classes a mean probability of about `accuracy`."""
    sample = scores[:: 1 + len(scores) // 500]
    factors = np.geomspace(0.2, 100, 12, dtype=np.float32) / typical_peak(sample)
    mean_confidences = [softmax(factor * sample).max(axis=1).mean() for factor in factors]
    return np.float32(np.exp(np.interp(accuracy, mean_confidences, np.log(factors))))


def _balanced(table: Array, shares: Array) -> Array:
    """Move the classes' shares of the `table` part of the way to `shares`, by unbalanced Sinkhorn steps."""
    factors = np.ones(len(shares), np.float32)
    for _ in range(3):
        row_sums = table @ factors
        found = (1 / row_sums) @ table / len(table)
        factors = ((shares / (found + 1e-9)) ** BALANCING).astype(np.float32)
    return normalized(table * factors)


def _fit_discriminant(graph: EmbeddingGraph, soft_classes: Array, mix: Mix) -> tuple[_Linear, Array]:
    """Linear discriminant analysis of the landmarks' `soft_classes`. Return it, and its scores for them."""
    parts = graph.landmarks.coordinates, graph.landmarks.openings, graph.topics
    n_axes, opening_length, n_topics = (part.shape[1] for part in parts)
    n_rows = len(soft_classes)

    def inputs(block: slice) -> Array:
        return np.hstack([part[block] for part in parts])

    sizes = soft_classes.sum(axis=0, dtype=np.float64) + 1e-3
    means = sum(map_blocks(lambda block: inputs(block).T @ soft_classes[block], n_rows, 2048)) / sizes
    covariance = graph.moments - (means * sizes) @ means.T / n_rows

    # Shrink halfway to a sphere. Views of no weight are shrunk to nothing.
    view_weights = [1 - mix.ngrams, OPENING_WEIGHT * mix.opening * (1 - mix.ngrams), mix.ngrams]
    weights = np.repeat(view_weights, [n_axes, opening_length, n_topics]) + 1e-6
    sphere = max(covariance.diagonal() @ weights, 1e-4) / max(n_axes + opening_length, n_topics, 1)
    coefficients = np.linalg.solve(covariance + np.diag(sphere / weights), means).astype(np.float32)
    intercepts = (-np.einsum("ij,ij->j", means, coefficients) / 2).astype(np.float32)
    scores = np.concatenate(map_blocks(lambda block: inputs(block) @ coefficients + intercepts, n_rows, 2048))
    scale = PEAK / typical_peak(scores)
    return _Linear(scale * coefficients, scale * intercepts), scale * scores
