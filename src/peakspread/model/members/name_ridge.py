"""Kernel ridge regression on embeddings, with the classes' names as its prior.

Scores are a · P + K(K + λI)⁻¹(Y − a · P), where P is what the names alone say. The labels choose the weight a
and the kernel's mix of meaning, context and opening, so they can overrule the names and the graph.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from peakspread.model.members.member import turns
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.threads import map_blocks, map_each
from peakspread.structure.embedding_graph import EmbeddingGraph, Views

RIDGE = 0.07
CONTEXT_SHARES, OPENING_SHARES = (0.0, 0.4, 0.8), (0.0, 0.3, 0.75)  # before any evidence, the middle ones
JUDGED_LABELS, JUDGED_A_CLASS = 400, 40  # enough to choose among those
NAME_WEIGHT, NAME_WORTH = 0.7, 5  # the weight a before any evidence, and how many labels that guess is worth
NAME_LEAD = 0.9  # of a typical row's best name over the mean, in logarithms of the number of names
EVENING = 0.5  # how far the classes' scores are brought to one spread; twice as far if none has a label


class Mix(NamedTuple):
    context: float = CONTEXT_SHARES[1]
    opening: float = OPENING_SHARES[1]

    def shares(self) -> Array:
        """Of meaning, context and opening."""
        rest = 1 - self.opening
        return np.array([rest * (1 - self.context), rest * self.context, self.opening], np.float32)


class Ridge(NamedTuple):
    of_landmarks: Array  # a score for each class
    held_out: Array  # for each label, had it not been given
    mix: Mix


def fit_name_ridge(
    graph: EmbeddingGraph, labeled: Views, one_hot: Array, class_vectors: Array | None
) -> Ridge:
    """`class_vectors` has a line for each column of `one_hot`, which is NaN for a class without a name."""
    n_labels, n_classes = one_hot.shape
    class_vectors = np.full((n_classes, 1), np.nan) if class_vectors is None else class_vectors
    named = np.flatnonzero(~np.isnan(class_vectors[:, 0]))
    mix, names = _choose_mix(graph, labeled, one_hot), graph.of_names(class_vectors[named])
    by_names = _name_scorer(graph, names, named, n_classes, mix)
    of_landmarks = _each_block(by_names, graph.landmarks)

    # Each name also serves as one more label, as far as the names are trusted.
    given = Views(*map(np.concatenate, zip(labeled, names, strict=True)))
    targets = np.vstack([one_hot, np.eye(n_classes)[named]]) - 1 / n_classes
    centers, prior = _points(graph, given, mix), by_names(given)
    system, own = _kernel(centers @ centers.T).astype(np.float64), slice(n_labels)
    weight = _name_weight(system[own, own], targets[own], prior[own], of_landmarks) if len(named) else 0.0
    trust = np.append(np.ones(n_labels), np.full(len(named), min(1, weight / NAME_WEIGHT) ** 2))
    inverse = np.linalg.inv(system + np.diag(RIDGE / trust))
    coefficients = inverse @ (targets - weight * prior)
    held_out = (targets - coefficients / inverse.diagonal()[:, None])[own].astype(np.float32)

    narrow = coefficients.astype(np.float32)
    fitted = _each_block(
        lambda rows: _kernel(_points(graph, rows, mix) @ centers.T) @ narrow, graph.landmarks
    )
    scores = weight * of_landmarks + fitted
    # A label reaches farther than a name, so the first classes to get one would take their neighbors' rows.
    unlabeled = float(np.mean(~one_hot.any(axis=0)))
    spreads = (scores.std(axis=0) + 1e-6) ** (EVENING * (1 + unlabeled))
    return Ridge(scores / spreads, held_out / spreads, mix)


def typical_lead(scores: Array) -> float:
    """How far a typical row's best score lies above its mean one."""
    some = scores[:: 1 + len(scores) // 2000]
    return max(float(np.median(some.max(axis=1) - some.mean(axis=1))), 1e-4)


def _each_block(score: Callable[[Views], Array], rows: Views) -> Array:
    return np.concatenate(map_blocks(lambda block: score(rows.take(block)), len(rows.context), 512))


def _points(graph: EmbeddingGraph, rows: Views, mix: Mix) -> Array:
    parts = graph.meaning(rows.coordinates), rows.context, rows.openings
    return np.hstack([np.sqrt(share) * part for share, part in zip(mix.shares(), parts, strict=True)])


def _kernel(cosines: Array) -> Array:
    """Mostly Gaussian, which fits classes of several parts, with a linear share that reaches far."""
    return np.asarray(0.25 * cosines + 0.75 * np.exp(2 * (cosines - 1)))


def _name_scorer(
    graph: EmbeddingGraph, names: Views, named: Array, n_classes: int, mix: Mix
) -> Callable[[Views], Array]:
    """Return P: each row's chances among the named classes, less even odds."""
    if len(named) < 2:
        return lambda rows: np.zeros((len(rows.context), n_classes), np.float32)
    centers = _points(graph, names, mix).T
    sample = graph.landmarks.take(slice(None, None, 1 + len(graph.landmarks.context) // 2000))
    centers *= NAME_LEAD * np.log(len(named)) / typical_lead(_points(graph, sample, mix) @ centers)

    def score(rows: Views) -> Array:
        table = np.zeros((len(rows.context), n_classes), np.float32)
        table[:, named] = softmax(_points(graph, rows, mix) @ centers) - 1 / len(named)
        return table

    return score


def _name_weight(kernel: Array, targets: Array, prior: Array, of_landmarks: Array) -> float:
    """Generalized least squares, pulled toward `NAME_WEIGHT`. Misleading names keep only a trace."""
    whitened = np.linalg.solve(kernel + RIDGE * np.eye(len(kernel)), prior)
    pull = NAME_WORTH * np.square(of_landmarks).sum() / len(of_landmarks) + 1e-9
    return max(
        0.02, float((pull * NAME_WEIGHT + np.vdot(whitened, targets)) / (pull + np.vdot(whitened, prior)))
    )


def _choose_mix(graph: EmbeddingGraph, labeled: Views, one_hot: Array) -> Mix:
    """Average the candidates, each weighted by how well it predicts labels that are left out one by one."""
    usual = Mix() if len(graph.mean_opening) else Mix(opening=0.0)
    codes, counts = one_hot.argmax(axis=1), one_hot.sum(axis=0)
    judged = np.flatnonzero((counts[codes] > 1) & (turns(codes) < JUDGED_A_CLASS))
    judged = judged[np.argsort(codes[judged], stable=True)[:JUDGED_LABELS]]
    own = one_hot[judged][:, np.unique(codes[judged])]
    if own.shape[1] < 2:
        return usual
    rows, targets = labeled.take(judged), (own - 1 / own.shape[1]).astype(np.float32)
    cosines = np.stack(
        [part @ part.T for part in (graph.meaning(rows.coordinates), rows.context, rows.openings)]
    )
    mixes = [Mix(*pair) for pair in product(CONTEXT_SHARES, OPENING_SHARES if usual.opening else [0.0])]

    def log_likelihood(mix: Mix) -> float:
        kernel = _kernel(np.tensordot(mix.shares(), cosines, 1))
        inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(own), dtype=np.float32))
        held_out = targets - inverse @ targets / inverse.diagonal()[:, None]
        return float(np.log(softmax(4 * held_out / typical_lead(held_out))[own] + 0.02).sum())

    scores = map_each(log_likelihood, mixes)
    # Left-out labels share all their evidence, so each counts for less than an independent one would.
    return Mix(*(softmax(0.3 * np.array([scores]))[0] @ np.array(mixes)).tolist())
