"""Carry results from the landmarks to any other row."""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.numerics.threads import map_blocks

GUESS = 0.1  # the share of an isolated row's distribution that goes to its best guess


class Posterior(NamedTuple):
    """What a fitted labeler holds about each of its landmarks."""

    probabilities: Array  # (n_landmarks, n_classes), rows sum to 1
    isolated: Array  # no path leads from the row to a label


class Anchors(NamedTuple):
    """Each row's nearest landmarks, and how much they say about it."""

    landmarks: Array  # (n_rows, k) int32, nearest first; one may be repeated
    trust: Array  # float32: 1 within the nearest one's reach, falling to 0 far outside it


class Labeling(NamedTuple):
    codes: Array  # each row's class
    confidence: Array  # the probability that the label is right
    isolated: Array  # no path leads from the row to a given label, so its label is a guess


def with_doubt(posterior: Posterior) -> Posterior:
    """Flatten, in place, the probabilities of isolated rows: their class is only a guess."""
    probabilities, isolated = posterior
    probabilities[isolated] = GUESS * probabilities[isolated] + (1 - GUESS) / probabilities.shape[1]
    return posterior


def label_rows(posterior: Posterior, anchors: Anchors, classes: Array) -> Labeling:
    """Give each row the likeliest of `row_probabilities`, without that table. `classes` names its columns."""
    n_rows = len(anchors.trust)
    labeling = Labeling(np.empty(n_rows, classes.dtype), np.empty(n_rows, np.float32), np.empty(n_rows, bool))
    favorites = posterior.probabilities.argmax(axis=1)

    def label(block: slice) -> None:
        landmarks, trust = anchors.landmarks[block], anchors.trust[block]
        codes = _decide(
            *posterior, favorites, landmarks, trust, labeling.confidence[block], labeling.isolated[block]
        )
        classes.take(codes, out=labeling.codes[block], mode="clip")

    map_blocks(label, n_rows, 2**16)
    return labeling


@kernel
def _decide(
    probabilities: Array,
    cut_off: Array,
    favorites: Array,
    landmarks: Array,
    trust: Array,
    confidence: Array,
    isolated: Array,
) -> Array:
    n_rows, k = landmarks.shape
    n_classes = probabilities.shape[1]
    codes, sums = np.empty(n_rows, np.int64), np.empty(n_classes, np.float64)
    for row in range(n_rows):
        code, total, unanimous = favorites[landmarks[row, 0]], 0.0, True
        for i in range(k):
            total += probabilities[landmarks[row, i], code]
            unanimous &= favorites[landmarks[row, i]] == code
        if not unanimous:
            sums[:] = 0
            for i in range(k):
                for other in range(n_classes):
                    sums[other] += probabilities[landmarks[row, i], other]
            for other in range(n_classes):
                code = other if sums[other] > sums[code] else code
            total = sums[code]
        codes[row] = code
        confidence[row] = trust[row] * total / k + (1 - trust[row]) / n_classes
        isolated[row] = cut_off[landmarks[row, 0]] or trust[row] == 0
    return codes


def row_probabilities(posterior: Posterior, anchors: Anchors) -> Array:
    """Average each row's anchors, fading to even odds as trust falls."""
    probabilities = posterior.probabilities
    table = np.empty((len(anchors.trust), probabilities.shape[1]))

    def fill(block: slice) -> None:
        sums = probabilities[anchors.landmarks[block]].sum(axis=1, dtype=np.float64)
        trust = anchors.trust[block, None].astype(np.float64)
        table[block] = sums * (trust / sums.sum(axis=1, keepdims=True)) + (1 - trust) / probabilities.shape[1]

    map_blocks(fill, len(table), 1 + 2**17 // probabilities.shape[1])
    return table
