"""Move the boundaries between classes, so that each gets its proper share of the table."""

from collections.abc import Callable

import numpy as np

from peakspread.assessment.selection import drawn_by_class
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.placed_rows import PlacedRows

PRIOR_SAMPLE = 5000  # rows on which known shares are matched
CROWDING_SAMPLE = 2000  # rows, and labels, on which crowding is tested
MIN_LABELS = 3  # of a class; fewer show nothing
MIN_CLAIM = 0.1  # of the table; a smaller claim does little harm
SURE = 0.85  # a class that is mostly surer of its rows than this has a cluster of its own
STRAY_SHARE = 0.2  # of a class's labels may lie anywhere
MIN_EVIDENCE = 5.0  # as a log likelihood ratio. It is high because a wrong cut loses most of a class
SLACK = 2.0  # a class keeps this many times the rows that seem real
REAL_SHARES = np.geomspace(0.02, 0.5, 10)  # the candidates, of the rows that a class claims


def class_factors(
    predict: Callable[[PlacedRows], Array],
    held_out: Array,
    training: TrainingSet,
    class_prior: Array | None,
    is_balanced: bool,
) -> Array | None:
    """Return a factor on each class's probabilities, or None where they can stay as they are.

    `predict` gives the probabilities of rows, and `held_out` holds those of the held-out labels. A
    `class_prior` states the shares. Without one, a rare class tends to claim too much if every class was
    given about as many labels, unless a member has already balanced the classes.
    """

    def predict_sample(size: int) -> Array:
        return predict(training.structure.pool_rows(spread_rows(len(training.structure.pool), size)))

    if class_prior is not None:
        return matching_factors(predict_sample(PRIOR_SAMPLE), class_prior)
    if is_balanced or training.n_classes == 1 or not drawn_by_class(training.targets.class_counts):
        return None
    sampled = spread_rows(len(held_out), CROWDING_SAMPLE)
    classes = training.targets.classes[training.held_out[sampled]]
    factors = crowding_factors(predict_sample(CROWDING_SAMPLE), held_out[sampled], classes)
    return factors if (factors < 1).any() else None


def matching_factors(table: Array, shares: Array) -> Array:
    """Find factors on the columns of `table` with which the classes win about these `shares` of its rows."""
    logs = np.log(table + 1e-20)
    log_factors = np.zeros(len(shares))
    for sharpness in np.geomspace(0.3, 30, 150):  # a soft count first, which has no plateaus
        won = softmax(sharpness * (logs + log_factors)).mean(axis=0)
        log_factors += np.clip(np.log((shares + 1e-9) / (won + 1e-9)), -1, 1) / sharpness
    return np.asarray(softmax(log_factors[None])[0])


def crowding_factors(table: Array, held_out: Array, classes: Array) -> Array:
    """Return a factor for each class, which is below 1 if the class claims far more rows than it can have.

    `table` holds the probabilities of a sample of rows, and `held_out` those of labels of these `classes`. A
    class's labels should lie evenly among its rows. If they crowd into its surest tenth, only about that
    tenth is real.
    """
    factors = np.ones(table.shape[1], np.float32)
    winners = table.argmax(axis=1)
    claims = np.bincount(winners) / len(table)
    for tested in np.flatnonzero((claims >= MIN_CLAIM) & (claims < claims.max())):
        of_claimed_rows = table[winners == tested, tested]
        of_labels = held_out[classes == tested, tested]
        if len(of_labels) < MIN_LABELS or np.median(of_claimed_rows) > SURE:
            continue
        # A label's depth is the share of the claimed rows that are at least as sure as it is.
        depths = np.count_nonzero(table[:, tested] >= of_labels[:, None] - 0.01, axis=1) / len(
            of_claimed_rows
        )
        densities = (1 - STRAY_SHARE) * (depths[:, None] < REAL_SHARES) / REAL_SHARES + STRAY_SHARE
        evidence = np.log(densities).sum(axis=0)
        real_share = REAL_SHARES[evidence.argmax()]
        if evidence.max() < MIN_EVIDENCE or SLACK * real_share >= 1:
            continue
        # A row stays in the class while the factor exceeds its best rival's probability over its own.
        needed = np.sort(np.delete(table, tested, axis=1).max(axis=1) / (table[:, tested] + 1e-20))
        factors[tested] = max(real_share, needed[int(SLACK * real_share * len(of_claimed_rows))])
    return factors
