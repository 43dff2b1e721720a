"""Arithmetic on tables with a line of class probabilities for each row."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel


def softmax(scores: Array) -> Array:
    """Normalize exp(scores) along each line, as float32."""
    table = _below_best(np.ascontiguousarray(scores, np.float32))
    return normalized(np.exp(table, out=table))


@kernel
def _below_best(scores: Array) -> Array:
    below = np.empty_like(scores)
    for row in range(scores.shape[0]):
        best = scores[row, 0]
        for code in range(scores.shape[1]):
            best = max(best, scores[row, code])
        for code in range(scores.shape[1]):
            below[row, code] = max(scores[row, code] - best, np.float32(-30))  # clear of slow denormals
    return below


def normalized(table: Array) -> Array:
    """Scale each line in place to sum to 1."""
    table /= np.einsum("ij->i", table)[:, None]
    return table


def leads(scores: Array) -> Array:
    """The gap between each line's best two scores, as float32."""
    gaps = np.empty(len(scores), np.float32)
    _leads(np.ascontiguousarray(scores, np.float32), gaps)
    return gaps


@kernel
def _leads(scores: Array, gaps: Array) -> None:
    for row in range(scores.shape[0]):
        best = second = np.float32(-np.inf)
        for code in range(scores.shape[1]):
            best, second = max(best, scores[row, code]), max(second, min(best, scores[row, code]))
        gaps[row] = best - second


def typical_lead(scores: Array) -> float:
    return max(float(np.median(leads(scores))), 1e-6)


def proportion_factors(table: Array, proportions: Array) -> Array:
    """Find factors for the classes of `table` with which they win about these `proportions` of its rows."""
    logs, shifts = np.log(table + 1e-20), np.zeros(len(proportions))
    for sharpness in np.geomspace(0.3, 30, 150):  # a soft count first, which has no plateaus
        won = softmax(sharpness * (logs + shifts)).mean(axis=0)
        shifts += np.clip(np.log((proportions + 1e-9) / (won + 1e-9)), -1, 1) / sharpness
    return np.asarray(softmax(shifts[None])[0])
