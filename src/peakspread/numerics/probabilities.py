"""Arithmetic on tables of shape (n_rows, n_classes) that hold each row's probabilities or scores."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel

MIN_TRUST = 1e-4  # enough to keep a row's best class ahead, even in float32


def softmax(scores: Array) -> Array:
    """Normalize exp(scores) in each row, as float32."""
    table = _below_best(np.ascontiguousarray(scores, np.float32))
    return normalized(np.exp(table, out=table))


def normalized(table: Array) -> Array:
    """Scale each row in place to sum to 1, and return the table."""
    table /= np.einsum("ij->i", table)[:, None]
    return table


def fade(table: Array, trust: Array) -> Array:
    """Move each row in place toward even odds, keeping the share `trust` of it, and return the table.

    This is the one way in which doubt lowers confidence. It changes no row's best class.
    """
    doubted = np.flatnonzero(trust < 1)
    kept = np.maximum(trust[doubted, None], MIN_TRUST)
    table[doubted] = kept * table[doubted] + (1 - kept) / table.shape[1]
    return table


def best_classes(table: Array) -> tuple[Array, Array]:
    """Each row's likeliest class and, as float32, its probability. A tie goes to the first."""
    classes = np.empty(len(table), np.int32)
    probabilities = np.empty(len(table), np.float32)
    _best_classes(table, classes, probabilities)
    return classes, probabilities


def margins(scores: Array) -> Array:
    """The gap between each row's best two scores, as float32."""
    gaps = np.empty(len(scores), np.float32)
    _margins(np.ascontiguousarray(scores, np.float32), gaps)
    return gaps


def typical_margin(scores: Array) -> float:
    """The median of `margins`, kept above 0."""
    return max(float(np.median(margins(scores))), 1e-6)


def typical_peak(scores: Array) -> float:
    """How far a typical row's best score lies above its mean score, kept above 0."""
    sample = scores[:: 1 + len(scores) // 2000]
    return max(float(np.median(sample.max(axis=1) - sample.mean(axis=1))), 1e-4)


def mean_of_rows(table: Array, chosen: Array) -> Array:
    """`table[chosen].mean(axis=1)` for (n, k) positions `chosen`, without the large array in between."""
    means = np.empty((len(chosen), table.shape[1]), table.dtype)
    _mean_of_rows(table, chosen, means)
    return means


@kernel
def _below_best(scores: Array) -> Array:
    below = np.empty_like(scores)
    for row in range(scores.shape[0]):
        best = scores[row, 0]
        for column in range(scores.shape[1]):
            best = max(best, scores[row, column])
        for column in range(scores.shape[1]):
            below[row, column] = max(scores[row, column] - best, np.float32(-30))  # clear of slow denormals
    return below


@kernel
def _best_classes(table: Array, classes: Array, probabilities: Array) -> None:
    for row in range(table.shape[0]):
        best = 0
        highest = table[row, 0]
        for column in range(1, table.shape[1]):
            best = column if table[row, column] > highest else best
            highest = max(highest, table[row, column])
        classes[row] = best
        probabilities[row] = highest


@kernel
def _margins(scores: Array, gaps: Array) -> None:
    for row in range(scores.shape[0]):
        best = second = np.float32(-np.inf)
        for column in range(scores.shape[1]):
            second = max(second, min(best, scores[row, column]))
            best = max(best, scores[row, column])
        gaps[row] = best - second


@kernel
def _mean_of_rows(table: Array, chosen: Array, means: Array) -> None:
    k = chosen.shape[1]
    for row in range(chosen.shape[0]):
        source = np.uint32(chosen[row, 0])
        for column in range(table.shape[1]):
            means[row, column] = table[source, column]
        if k == 1:
            continue
        for i in range(1, k):
            source = np.uint32(chosen[row, i])
            for column in range(table.shape[1]):
                means[row, column] += table[source, column]
        for column in range(table.shape[1]):
            means[row, column] /= np.float32(k)
