"""Say whether more labels would raise the accuracy, from how much the last ones changed."""

import numpy as np

from peakspread.goals.goal import Advice
from peakspread.model.examples import Examples
from peakspread.model.learner import Fit, learn, sample_rows
from peakspread.numerics.arrays import Array

NEXT_LABELS = 50
MAX_LABELS = 2500  # past this the next ones remove under 2% of the errors, which is not worth a second fit
# Errors fall about as a power of the number of labels. The more the last labels changed, the steeper.
SLOPE_A_CHANGE = 0.45  # set by hand; `benchmarks.estimates` compares the gains predicted with those found
STEEPEST = 1.0
SMALL_GAIN = 0.01
WIDE_INTERVAL = 0.15  # too little is known of such a result to advise stopping


def advise(fit: Fit) -> Advice | None:
    """Fit once more without the last labels, and extend the learning curve with the slope that shows."""
    n_labels = fit.training.n_labeled
    accuracy = fit.assessment.accuracy
    is_last, were_last = _last_labels(fit.examples)
    n_last = int(is_last.sum())
    if not n_last or n_labels > MAX_LABELS or np.isnan(accuracy.estimate):
        return None
    earlier = learn(fit.structure, fit.examples.take(np.flatnonzero(~is_last)))
    sampled = sample_rows(fit.structure)
    earlier_classes = earlier.classifier.label(fit.structure.pool_rows(sampled)).codes
    changed = float(np.mean(earlier_classes != fit.labeling.codes[sampled]))

    error = max(1 - accuracy.estimate, 1e-9)
    # Like the steps of a random walk, changes add up as the square root of the labels' growth.
    growth = np.log(n_labels / (n_labels - n_last))
    slope = min(SLOPE_A_CHANGE * changed / np.sqrt(growth) / error, STEEPEST)
    gain = float(error * (1 - (1 + NEXT_LABELS / n_labels) ** -slope))
    is_small_gain = gain < SMALL_GAIN
    should_stop = is_small_gain and accuracy.high - accuracy.low <= WIDE_INTERVAL
    return Advice(n_last, were_last, changed, NEXT_LABELS, gain, is_small_gain, should_stop)


def _last_labels(examples: Examples) -> tuple[Array, bool]:
    """Mark the training examples of the last round, and say True.

    If that is unknown, or all, mark a random fifth.
    """
    is_training = ~examples.audited
    if examples.recent is not None and 0 < (examples.recent & is_training).sum() < is_training.sum():
        return examples.recent & is_training, True
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(is_training))
    is_drawn = np.zeros(len(is_training), bool)
    is_drawn[shuffled[: len(shuffled) // 5]] = True
    return is_drawn, False
