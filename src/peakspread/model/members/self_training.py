"""The member for embeddings: start from labels and names, then let the unlabeled rows place the boundaries.

Kernel ridge gives every landmark a first, soft class. A linear discriminant is fitted to those classes, and
mean-field steps then draw neighbors together. This follows TransCLIP (Zanella et al. 2024), with a full
covariance and a supervised start.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from peakspread.model.calibration import usual_confidence
from peakspread.model.members.linear import LinearModel
from peakspread.model.members.member import Member, Opinion
from peakspread.model.members.name_ridge import Ridge, fit_name_ridge
from peakspread.model.splits import stratified_sample
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized, softmax, typical_peak
from peakspread.numerics.threads import map_blocks
from peakspread.structure.embedding_graph import MAX_EXACT, EmbeddingGraph, joined, openings_of, step
from peakspread.structure.placed_rows import PlacedRows

MAX_LABELS = 2000  # for the kernel; the discriminant takes them all
ALONE_UP_TO = 200  # labels a class; with more, the other members catch up
N_ROUNDS = 2
N_FIELD_STEPS = 4
PEAK = 12  # in nats, of a typical row's best class over its mean one while training
BALANCING = 0.4  # how far the classes' shares of the rows move toward their shares of the labels
CLASS_PSEUDO_COUNT = 3  # added to each class's labels, so that few labels mean even shares
OPENING_WEIGHT = 4  # in the discriminant, over its share in the kernel
MIN_RIDGE_WEIGHT = 0.3  # of the ridge's scores beside the discriminant's, when there are no labels
HALF_WAY_LABELS = 40  # a class; with these the ridge has won half of the remaining weight
COUPLING = 10  # in nats, what unanimous neighbors add to their class, over the context's share in the kernel
USUAL_ACCURACY = 0.7  # what is expected before any label is held out
ACCURACY_PSEUDO_COUNT = 10  # that guess counts as this many labels


class Discriminant(LinearModel):
    """Reads the embeddings, each of unit length, and the openings."""

    KIND: ClassVar[str] = "linear in embeddings"

    def probabilities(self, rows: PlacedRows) -> Array:
        """A row without embeddings gets even odds, which leaves it to the other members."""
        vectors = np.hstack([joined(rows.features), openings_of(rows.features)])
        return softmax(self.logits(vectors) * vectors.any(axis=1, keepdims=True))


class _Trained(NamedTuple):
    discriminant: Discriminant
    linear_scores: Array  # (n_landmarks, n_classes) from the discriminant alone
    final_scores: Array  # with the ridge and the neighbors


class SelfTraining(Member):
    """A new row gets the discriminant's result, corrected as that of its nearest landmarks was."""

    model_type = Discriminant

    def applies(self, training: TrainingSet) -> bool:
        """Encoders give vectors of one length. Other lists, such as pixels, are better left to the graphs."""
        pool = training.structure.pool
        if _has_texts(training):
            return True
        if not pool.embeddings or len(pool) > MAX_EXACT:  # the gain is then not worth a second graph
            return False
        lengths = np.linalg.norm(training.centers.features.embeddings[0], axis=1)
        lengths = lengths[lengths > 0]
        return bool(len(lengths) and np.ptp(lengths) < 0.05 * lengths.max())

    def suffices(self, training: TrainingSet) -> bool:
        """Other members only cost time where names are all that is known, or texts are all that there is."""
        pool = training.structure.pool
        has_only_texts = _has_texts(training) and pool.n_columns == len(pool.embeddings)
        has_few_labels = training.n_labeled <= ALONE_UP_TO * training.n_classes
        return training.n_labeled == 0 or (has_only_texts and has_few_labels)

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        training = training.without_stand_ins()  # it reads the names themselves
        graph = training.structure.embedding_graph
        sampled = stratified_sample(training.targets.classes, MAX_LABELS)
        labeled = graph.of_rows(training.rows.features[sampled], training.landmarks[sampled])
        ridge = fit_name_ridge(graph, labeled, training.targets[sampled], training.class_vectors)
        trained = _self_train(graph, ridge, training)

        # A label reaches itself again through its neighbors' soft classes, so only the ridge can leave it
        # out.
        scores_of_labels = ridge.of_landmarks[training.landmarks]
        scores_of_labels[sampled] = ridge.held_out
        held_out_scores = scores_of_labels[training.held_out]
        n_right = np.count_nonzero(
            held_out_scores.argmax(axis=1) == training.targets.classes[training.held_out]
        )
        accuracy = (n_right + USUAL_ACCURACY * ACCURACY_PSEUDO_COUNT) / (
            len(training.held_out) + ACCURACY_PSEUDO_COUNT
        )
        held_out = softmax(_sharpness(ridge.of_landmarks, accuracy) * held_out_scores)

        has_vector = graph.landmarks.coordinates.any(axis=1, keepdims=True)
        of_landmarks = softmax(_sharpness(trained.final_scores, accuracy) * trained.final_scores * has_vector)
        sharpness = _sharpness(trained.linear_scores, accuracy)
        model = Discriminant(
            sharpness * trained.discriminant.coefficients, sharpness * trained.discriminant.intercepts
        )
        residuals = of_landmarks - softmax(sharpness * trained.linear_scores * has_vector)
        of_clusters = of_landmarks[training.structure.clusters.centers]
        return {"self-training": Opinion(of_clusters, held_out, model, residuals, balances_classes=True)}


def _has_texts(training: TrainingSet) -> bool:
    """Ready embeddings count as texts if the classes come with vectors."""
    return training.class_vectors is not None or training.structure.pool.openings is not None


def _self_train(graph: EmbeddingGraph, ridge: Ridge, training: TrainingSet) -> _Trained:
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
        discriminant, linear_scores = _fit_discriminant(
            graph, soft_classes, OPENING_WEIGHT * ridge.mix.opening
        )
        scores = (1 - discriminant_weight) * ridge_scores + discriminant_weight * linear_scores

    field = scores
    for _ in range(N_FIELD_STEPS):
        among_neighbors = step(graph.walk, clamped(softmax(field)))
        field = scores / 2 + COUPLING * ridge.mix.context * among_neighbors
    return _Trained(discriminant, linear_scores, field)


def _sharpness(scores: Array, accuracy: float) -> np.float32:
    """The factor on the `scores` that gives the rows' best classes a mean confidence of about `accuracy`."""
    sample = scores[:: 1 + len(scores) // 500]
    factors = np.geomspace(0.2, 100, 12, dtype=np.float32) / typical_peak(sample)
    mean_confidences = [usual_confidence(softmax(factor * sample)).mean() for factor in factors]
    return np.float32(np.exp(np.interp(accuracy, mean_confidences, np.log(factors))))


def _balanced(table: Array, shares: Array) -> Array:
    """Move the classes' shares of the `table` part of the way to `shares`, by unbalanced Sinkhorn steps."""
    factors = np.ones(len(shares), np.float32)
    for _ in range(3):
        row_sums = table @ factors
        found = (1 / row_sums) @ table / len(table)
        factors = ((shares / (found + 1e-9)) ** BALANCING).astype(np.float32)
    return normalized(table * factors)


def _fit_discriminant(
    graph: EmbeddingGraph, soft_classes: Array, opening_weight: float
) -> tuple[Discriminant, Array]:
    """Linear discriminant analysis of the landmarks' `soft_classes`.

    Return the model, and its scores for them.
    """
    coordinates, _, openings = graph.landmarks
    n_rows = len(soft_classes)

    def inputs(block: slice) -> Array:
        return np.hstack([coordinates[block], openings[block]])

    sizes = soft_classes.sum(axis=0, dtype=np.float64) + 1e-3
    means = sum(map_blocks(lambda block: inputs(block).T @ soft_classes[block], n_rows, 2048)) / sizes
    covariance = graph.moments - (means * sizes) @ means.T / n_rows
    # Shrink halfway to a sphere. Openings of no weight are shrunk to nothing.
    weights = np.repeat([1, opening_weight + 1e-6], [coordinates.shape[1], openings.shape[1]])
    sphere = max(np.mean(covariance.diagonal() * weights), 1e-4 / len(weights))
    coefficients = np.linalg.solve(covariance + np.diag(sphere / weights), means).astype(np.float32)
    intercepts = (-np.einsum("ij,ij->j", means, coefficients) / 2).astype(np.float32)
    scores = np.concatenate(map_blocks(lambda block: inputs(block) @ coefficients + intercepts, n_rows, 2048))

    # The model reads raw vectors, so it takes over the turn to the principal axes and the openings'
    # centering.
    scale = PEAK / typical_peak(scores)
    on_axes, on_openings = np.vsplit(scale * coefficients, [coordinates.shape[1]])
    intercepts = scale * intercepts - graph.mean_opening @ on_openings
    return Discriminant(np.vstack([graph.axes @ on_axes, on_openings]), intercepts), scale * scores
