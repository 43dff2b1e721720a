"""Say whether more labels are worth giving."""

from typing import NamedTuple

import numpy as np

from peakspread.model.examples import Examples
from peakspread.numerics.arrays import Array

NEXT_LABELS = 50
MOST_LABELS = 2500  # past this the next ones remove under 2% of the errors, which is not worth a second fit
# Errors fall about as a power of the number of labels. The more the last labels changed, the steeper.
SLOPE_A_CHANGE = 0.45  # fitted on 20 sets at 50 to 400 labels, random and suggested
STEEPEST = 1.0


class Advice(NamedTuple):
    """NaN stands for what the labels are too few to tell, or too many to need."""

    changed: float  # the share of the predictions that the last `n_last` labels changed
    n_last: int
    gain: float  # the likely rise in accuracy from the next `NEXT_LABELS`


def last_labels(examples: Examples) -> Array:
    """Mark the examples of the last round. If that is unknown, or is all of them, take a random fifth."""
    taught = ~examples.audited
    last = np.zeros(len(taught), bool)
    if taught.sum() > MOST_LABELS:
        return last
    if examples.recent is not None and 0 < (examples.recent & taught).sum() < taught.sum():
        return np.asarray(examples.recent & taught)
    last[np.random.default_rng(0).permutation(np.flatnonzero(taught))[: taught.sum() // 5]] = True
    return last


def advise(changed: float, n_last: int, n_labels: int, accuracy: float) -> Advice:
    """Extend the learning curve, with the slope that the last labels showed."""
    error = np.maximum(1 - accuracy, 1e-9)
    # Like steps of a random walk, changes add up as the square root of the labels' growth.
    slope = min(SLOPE_A_CHANGE * changed / np.sqrt(np.log(n_labels / (n_labels - n_last))) / error, STEEPEST)
    return Advice(changed, n_last, float(error * (1 - (1 + NEXT_LABELS / n_labels) ** -slope)))
