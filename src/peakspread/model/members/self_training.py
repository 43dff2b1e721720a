"""The member for embeddings: start from labels and names, then let the unlabeled rows place the boundaries.

A discriminant is fitted to the rows' own soft classes, and neighbors are drawn together by mean-field steps.
This follows TransCLIP (Zanella et al. 2024), with a full covariance and a supervised start.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peakspread.assessment.reliability import design, usual_curve
from peakspread.model.examples import Seeds
from peakspread.model.members.member import Lesson, Member, at_most
from peakspread.model.members.name_ridge import Ridge, fit_name_ridge, typical_lead
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import normalized, softmax
from peakspread.numerics.products import product
from peakspread.numerics.threads import map_blocks
from peakspread.structure.design import Rows
from peakspread.structure.embedding_graph import MAX_EXACT, EmbeddingGraph, joined, openings_of, step

MAX_LABELS = 2000  # for the kernel; the discriminant takes them all
ALONE_A_CLASS = 200  # labels; with more, the other members catch up
N_ROUNDS, N_FIELD_STEPS = 2, 4
LEAD = 12  # in nats, of a typical row's best class while training
PULL = 0.4  # how far the classes' shares of the rows move toward their shares of the labels
SPARE_LABELS = 3  # added to each class's count, so that few labels mean even shares
OPENING_WEIGHT = 4  # in the discriminant, over its share in the kernel
LEAST_SAY, HALF_SAY = 0.3, 40  # the ridge's say in the scores, and the labels a class that win half the rest
COUPLING = 10  # in nats, what unanimous neighbors add to their class, over the context's share in the kernel
USUAL_ACCURACY, USUAL_WORTH = 0.7, 10  # what is expected before labels are checked, and its worth in labels


class Discriminant(NamedTuple):
    """Linear in the unit embeddings and the openings."""

    slopes: Array
    offsets: Array

    def probabilities(self, rows: Rows) -> Array:
        """A row without embeddings gets even odds, which leaves it to the other members."""
        vectors = np.hstack([joined(rows.features), openings_of(rows.features)])
        return softmax((product(vectors, self.slopes) + self.offsets) * vectors.any(axis=1, keepdims=True))


def stands_alone(lesson: Lesson) -> bool:
    """Other members only cost time where names are all that is known, or texts all there is."""
    pool, counts = lesson.structure.pool, lesson.given().class_counts
    only_texts = _has_texts(lesson) and pool.n_columns == len(pool.embeddings)
    return not counts.any() or bool(only_texts and counts.mean() <= ALONE_A_CLASS)


def _has_texts(lesson: Lesson) -> bool:
    """Ready embeddings count as texts if the classes come with vectors."""
    return lesson.class_vectors is not None or lesson.structure.pool.openings is not None


def _applies(lesson: Lesson) -> bool:
    """Encoders give vectors of one length. Other lists, such as pixels, are better left to the graphs."""
    pool = lesson.structure.pool
    if _has_texts(lesson):
        return True
    if not pool.embeddings or len(pool) > MAX_EXACT:  # the gain is then not worth a second graph
        return False
    lengths = np.linalg.norm(lesson.centers.features.embeddings[0], axis=1)
    lengths = lengths[lengths > 0]
    return bool(len(lengths) and np.ptp(lengths) < 0.05 * lengths.max())


def fit_self_training(lesson: Lesson) -> dict[str, Member]:
    """A new row gets the discriminant's result, corrected as that of its nearest landmarks is."""
    structure, seeds, checked = lesson.structure, lesson.given(), lesson.checked
    if not _applies(lesson):
        return {}
    graph, chosen = structure.embedding_graph, at_most(MAX_LABELS, seeds)
    labeled = graph.of_rows(lesson.rows.features[chosen], seeds.landmarks[chosen])
    ridge = fit_name_ridge(graph, labeled, seeds.one_hot(chosen), lesson.class_vectors)
    model, linear, field = _self_train(graph, ridge, seeds)

    # A label reaches itself again through its neighbors' soft classes, so only the ridge can leave it out.
    held_out = ridge.of_landmarks[seeds.landmarks]
    held_out[chosen] = ridge.held_out
    n_right = np.count_nonzero(held_out[checked].argmax(axis=1) == seeds.codes[checked])
    accuracy = (n_right + USUAL_ACCURACY * USUAL_WORTH) / (len(checked) + USUAL_WORTH)
    held_out = softmax(_sharpness(ridge.of_landmarks, accuracy) * held_out[checked])
    present, sharpness = graph.landmarks.coordinates.any(axis=1, keepdims=True), _sharpness(linear, accuracy)
    table = softmax(_sharpness(field, accuracy) * field * present)
    model = Discriminant(*(sharpness * part for part in model))
    residuals = table - softmax(sharpness * linear * present)
    return {"self-training": Member(table[structure.cells.centers], held_out, model, residuals)}


def _self_train(graph: EmbeddingGraph, ridge: Ridge, seeds: Seeds) -> tuple[Discriminant, Array, Array]:
    """Return the last discriminant, its scores for the landmarks, and their final scores."""
    n_classes, counts = len(seeds.class_counts), seeds.class_counts + SPARE_LABELS
    places, place = np.unique(seeds.landmarks, return_inverse=True)
    given = np.zeros((len(places), n_classes), np.float32)
    np.add.at(given, (place, seeds.codes), 1 / np.bincount(place)[place])

    def with_labels(table: Array) -> Array:
        table[places] = given
        return table

    say = 1 - (1 - LEAST_SAY) * HALF_SAY / (HALF_SAY + len(seeds.codes) / n_classes)
    scores = start = LEAD / typical_lead(ridge.of_landmarks) * ridge.of_landmarks
    for _ in range(N_ROUNDS):
        table = with_labels(_toward(counts / counts.sum(), softmax(scores)))
        model, linear = _discriminant(graph, table, OPENING_WEIGHT * ridge.mix.opening)
        scores = say * start + (1 - say) * linear
    field = scores
    for _ in range(N_FIELD_STEPS):
        field = scores / 2 + COUPLING * ridge.mix.context * step(graph.walk, with_labels(softmax(field)))
    return model, linear, field


def _sharpness(scores: Array, accuracy: float) -> np.float32:
    """The factor with which the rows' best classes get a mean confidence of about `accuracy`."""
    some = scores[:: 1 + len(scores) // 500]
    curve = usual_curve(scores.shape[1])  # which calibration starts from
    factors = np.geomspace(0.2, 100, 12, dtype=np.float32) / typical_lead(some)
    means = [expit(design(softmax(factor * some)) @ curve).mean() for factor in factors]
    return np.float32(np.exp(np.interp(accuracy, means, np.log(factors))))


def _toward(shares: Array, table: Array) -> Array:
    """Move the classes' shares of the table part of the way toward `shares` (unbalanced Sinkhorn steps)."""
    factors = np.ones(len(shares), np.float32)
    for _ in range(3):
        found = (1 / (table @ factors)) @ table / len(table)
        factors = ((shares / (found + 1e-9)) ** PULL).astype(np.float32)
    return normalized(table * factors)


def _discriminant(graph: EmbeddingGraph, table: Array, opening_weight: float) -> tuple[Discriminant, Array]:
    """Fit linear discriminants to the landmarks' soft classes. Return the model and the landmarks' scores."""
    coordinates, _, openings = graph.landmarks

    def lines(block: slice) -> Array:
        return np.hstack([coordinates[block], openings[block]])

    sizes = table.sum(axis=0, dtype=np.float64) + 1e-3
    means = sum(map_blocks(lambda block: lines(block).T @ table[block], len(table), 2048)) / sizes
    within = graph.moments - (means * sizes) @ means.T / len(table)
    # Shrink halfway to a sphere. Openings of no weight are shrunk to nothing.
    weights = np.repeat([1, opening_weight + 1e-6], [coordinates.shape[1], openings.shape[1]])
    sphere = max(np.mean(within.diagonal() * weights), 1e-4 / len(weights))
    slopes = np.linalg.solve(within + np.diag(sphere / weights), means).astype(np.float32)
    offsets = (-np.einsum("ij,ij->j", means, slopes) / 2).astype(np.float32)
    scores = np.concatenate(map_blocks(lambda block: lines(block) @ slopes + offsets, len(table), 2048))

    scale = LEAD / typical_lead(scores)
    on_axes, on_openings = np.vsplit(scale * slopes, [coordinates.shape[1]])
    offsets = scale * offsets - graph.mean_opening @ on_openings
    return Discriminant(np.vstack([graph.axes @ on_axes, on_openings]), offsets), scale * scores
