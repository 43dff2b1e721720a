"""Kernel ridge regression on embeddings, with the classes' names as its prior. Self-training starts here.

Scores are a · P + K(K + λI)⁻¹(Y − a · P), where Y holds the targets and P is what the names alone say. The
labels choose the weight a, so they can overrule the names. They also choose the kernel K, which mixes the
views of a text that `structure/views.py` describes.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.model.splits import ranks_within_class
from peakspread.model.targets import Targets
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax, typical_peak
from peakspread.numerics.products import sparse_product
from peakspread.numerics.threads import map_blocks, map_each
from peakspread.structure.embedding_graph import EmbeddingGraph
from peakspread.structure.views import Views

RIDGE = 0.07
CONTEXT_SHARES = (0.0, 0.4, 0.8)  # the candidates; before any evidence, the middle one
OPENING_SHARES = (0.0, 0.3, 0.75)
NGRAM_SHARES = (0.0, 0.3, 0.6)
MAX_JUDGED = 400  # labels; enough to choose among those
MAX_JUDGED_A_CLASS = 40
NAME_WEIGHT = 0.7  # the weight a before any evidence
NAME_PSEUDO_COUNT = 5  # that guess counts as this many labels
NAME_PEAK = 0.9  # of a typical row's best name over the mean, in logarithms of the number of names
EQUALIZATION = 0.5  # how far the classes' scores are brought to one spread; twice as far if none has a label


class Mix(NamedTuple):
    """The views' shares of the kernel.

    The n-grams take their share first, and the opening a share of the rest. Both the meaning and the n-grams
    then give a share to their context.
    """

    context: float
    opening: float
    ngrams: float

    def shares(self) -> Array:
        """Of meaning, context, opening, n-grams and n-gram context. They sum to 1."""
        own_and_context = np.array([1 - self.context, self.context])
        of_embedding = np.append((1 - self.opening) * own_and_context, self.opening)
        return np.append((1 - self.ngrams) * of_embedding, self.ngrams * own_and_context).astype(np.float32)


class Ridge(NamedTuple):
    """Scores, of which a row's highest names its class. They are no probabilities."""

    of_landmarks: Array  # (n_landmarks, n_classes)
    held_out: Array  # (n_labels, n_classes): for each label, had it not been given
    mix: Mix


def fit_name_ridge(
    graph: EmbeddingGraph, labeled: Views, targets: Targets, class_vectors: Array | None
) -> Ridge:
    """Regress the `targets` of the `labeled` rows.

    `class_vectors` has a row of NaN for a class without a name.
    """
    n_classes = targets.n_classes
    if class_vectors is None:
        class_vectors = np.full((n_classes, len(graph.axes)), np.nan)
    named = np.flatnonzero(np.isfinite(class_vectors).any(axis=1))
    names = graph.of_names(class_vectors[named])
    mix = _choose_mix(graph, labeled, targets)
    score_by_names = _name_scorer(graph, names, named, n_classes, mix)
    landmarks_by_names = _in_blocks(score_by_names, graph.landmarks)

    # Each name also serves as one more labeled row, after the real ones.
    real = slice(len(targets))
    rows = labeled.followed_by(names)
    outputs = np.vstack([targets.dense(), np.eye(n_classes)[named]]) - 1 / n_classes
    similarities_of = _kernel_with(graph, rows, mix)
    kernel = similarities_of(rows).astype(np.float64)
    rows_by_names = score_by_names(rows)
    name_weight = 0.0
    if len(named):
        noisy_kernel = kernel[real, real] + np.diag(RIDGE / targets.weights)
        name_weight = _name_weight(noisy_kernel, outputs[real], rows_by_names[real], landmarks_by_names)
    trust_in_names = min(1, name_weight / NAME_WEIGHT) ** 2
    weights = np.append(targets.weights, np.full(len(named), trust_in_names))

    inverse = np.linalg.inv(kernel + np.diag(RIDGE / weights))
    coefficients = inverse @ (outputs - name_weight * rows_by_names)
    held_out = (outputs - coefficients / inverse.diagonal()[:, None])[real].astype(np.float32)
    coefficients = coefficients.astype(np.float32)
    fitted = _in_blocks(lambda some: similarities_of(some) @ coefficients, graph.landmarks)
    scores = name_weight * landmarks_by_names + fitted

    # A label reaches farther than a name, so the first classes to get one would take their neighbors' rows.
    unlabeled_share = float(np.mean(targets.class_masses == 0))
    spreads = (scores.std(axis=0) + 1e-6) ** (EQUALIZATION * (1 + unlabeled_share))
    return Ridge(scores / spreads, held_out / spreads, mix)


def _in_blocks(score: Callable[[Views], Array], rows: Views) -> Array:
    return np.concatenate(map_blocks(lambda block: score(rows.take(block)), len(rows), 512))


def _points(graph: EmbeddingGraph, rows: Views, mix: Mix) -> Array:
    """The dense views side by side, weighted so that the product of two points is their mix of cosines."""
    views = graph.meaning(rows.coordinates), rows.context, rows.openings, rows.ngram_context
    shares = np.delete(mix.shares(), 3)
    return np.hstack([np.sqrt(share) * view for share, view in zip(shares, views, strict=True)])


def _kernel_with(graph: EmbeddingGraph, centers: Views, mix: Mix) -> Callable[[Views], Array]:
    """Return the function that gives rows their (n_rows, n_centers) kernel with the `centers`."""
    dense = _points(graph, centers, mix).T
    ngrams = sparse.csr_array(mix.shares()[3] * centers.ngrams.T)
    return lambda rows: kernel_of(_points(graph, rows, mix) @ dense + sparse_product(rows.ngrams, ngrams))


def kernel_of(cosines: Array) -> Array:
    """Mostly Gaussian, which fits classes of several parts, with a linear share that reaches far."""
    return np.asarray(0.25 * cosines + 0.75 * np.exp(2 * (cosines - 1)))


def _name_scorer(
    graph: EmbeddingGraph, names: Views, named: Array, n_classes: int, mix: Mix
) -> Callable[[Views], Array]:
    """Return the function P: each row's probabilities among the `named` classes, less even odds."""
    if len(named) < 2:
        return lambda rows: np.zeros((len(rows), n_classes), np.float32)
    directions = _points(graph, names, mix).T
    sample = graph.landmarks.take(slice(None, None, 1 + len(graph.landmarks) // 2000))
    directions *= NAME_PEAK * np.log(len(named)) / typical_peak(_points(graph, sample, mix) @ directions)

    def score(rows: Views) -> Array:
        table = np.zeros((len(rows), n_classes), np.float32)
        table[:, named] = softmax(_points(graph, rows, mix) @ directions) - 1 / len(named)
        return table

    return score


def _name_weight(noisy_kernel: Array, outputs: Array, by_names: Array, landmarks_by_names: Array) -> float:
    """Regress the labels' `outputs` on what the names say of them, by generalized least squares.

    The result is pulled toward `NAME_WEIGHT`. Misleading names keep only a trace.
    """
    whitened = np.linalg.solve(noisy_kernel, by_names)
    pull = NAME_PSEUDO_COUNT * np.square(landmarks_by_names).sum() / len(landmarks_by_names) + 1e-9
    weight = (pull * NAME_WEIGHT + np.vdot(whitened, outputs)) / (pull + np.vdot(whitened, by_names))
    return max(0.02, float(weight))


def _candidate_shares(graph: EmbeddingGraph) -> tuple[tuple[float, ...], ...]:
    """Of the context, the opening and the n-grams. A view that the column lacks gets no share."""
    if not len(graph.axes):
        return CONTEXT_SHARES, (0.0,), (1.0,)
    openings = OPENING_SHARES if len(graph.mean_opening) else (0.0,)
    return CONTEXT_SHARES, openings, NGRAM_SHARES if len(graph.vocabulary) else (0.0,)


def _choose_mix(graph: EmbeddingGraph, labeled: Views, targets: Targets) -> Mix:
    """Average the candidate mixes, each weighted by how well it predicts labels left out one by one."""
    contexts, openings, ngrams = _candidate_shares(graph)
    classes = targets.classes
    judged = np.flatnonzero(
        (targets.class_counts[classes] > 1) & (ranks_within_class(classes) < MAX_JUDGED_A_CLASS)
    )
    judged = judged[np.argsort(classes[judged], stable=True)[:MAX_JUDGED]]
    judged_classes, own_class = np.unique(classes[judged], return_inverse=True)
    if len(judged_classes) < 2:
        return Mix(*(float(np.median(shares)) for shares in (contexts, openings, ngrams)))
    rows = labeled.take(judged)
    weights = targets.weights[judged]
    outputs = targets.dense(judged)[:, judged_classes] - np.float32(1 / len(judged_classes))
    meaning = graph.meaning(rows.coordinates)
    cosines = np.stack(
        [
            meaning @ meaning.T,
            rows.context @ rows.context.T,
            rows.openings @ rows.openings.T,
            sparse_product(rows.ngrams, sparse.csr_array(rows.ngrams.T)),
            rows.ngram_context @ rows.ngram_context.T,
        ]
    )

    def log_likelihood(mix: Mix) -> float:
        kernel = kernel_of(np.tensordot(mix.shares(), cosines, 1))
        inverse = np.linalg.inv(kernel + np.diag(RIDGE / weights))
        held_out = outputs - inverse @ outputs / inverse.diagonal()[:, None]
        probabilities = softmax(4 * held_out / typical_peak(held_out))
        return float(weights @ np.log(probabilities[np.arange(len(judged)), own_class] + 0.02))

    mixes = [Mix(*shares) for shares in product(contexts, openings, ngrams)]
    scores = np.array([map_each(log_likelihood, mixes)])
    # Left-out labels share all their evidence, so each counts for less than an independent one would.
    posterior = softmax(0.3 * scores)[0]
    return Mix(*np.average(mixes, axis=0, weights=posterior).clip(0, 1).tolist())
