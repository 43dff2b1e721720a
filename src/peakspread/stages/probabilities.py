"""Arithmetic on tables with a line of class probabilities for each row."""

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.compiled import kernel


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
    table /= (table @ np.ones(table.shape[1], table.dtype))[:, None]
    return table


def match_proportions(table: Array, sample: Array, weights: Array, proportions: Array) -> None:
    """Reweight the classes of `table` in place until they win about these `proportions` of the rows."""
    logs, shifts = np.log(table[sample] + 1e-20), np.zeros(len(proportions))
    for sharpness in np.geomspace(0.3, 30, 150):  # a soft count first, which has no plateaus
        won = weights @ softmax(sharpness * (logs + shifts)) / weights.sum()
        shifts += np.clip(np.log((proportions + 1e-9) / (won + 1e-9)), -1, 1) / sharpness
    table[:] = softmax(np.log(table + 1e-20) + shifts)
