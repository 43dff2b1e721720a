"""Read each class's share, precision and recall off the confusion matrix.

Each function takes the matrix under one or two assumptions on how the labels were drawn. The first gives the
estimate, and its interval is stretched to hold the other's.
"""

from typing import NamedTuple

import numpy as np

from peakspread.assessment.confusion import Confusion
from peakspread.assessment.intervals import Interval, angle, around, reuse
from peakspread.numerics.arrays import Array

UNFORESEEN = 0.1  # of a plain count's variance stays, for confusions that neither model nor labels show
DRIFT = 0.3  # the final model's errors may differ from the held-out ones by this share, at any count
DRIFT_BY_CLASS = 0.9  # likewise for labels drawn by class, which leave the sizes of the classes to the model
N_CONFUSED = 5


class Confused(NamedTuple):
    true: int
    predicted: int
    share: float  # of the table


def class_shares(
    confusions: list[Confusion], labeled_counts: Array, n_unlabeled: int, by_class: bool
) -> list[Interval]:
    """Each class's share of all rows: those that `labeled_counts` counts, and `n_unlabeled` others."""
    likelier = confusions[0]
    n_tested = likelier.weights.sum()
    by_assumption = np.array([confusion.shares.sum(axis=0) for confusion in confusions])
    shares = by_assumption[0]

    # A class's share is wrong by the errors into it and by those out of it. Variances are those of its angle.
    of_errors = (likelier.variances.sum(axis=0) + likelier.variances.sum(axis=1)) / (
        4 * shares * (1 - shares) + 1e-9
    )
    if n_unlabeled:
        of_errors *= reuse(n_tested) + n_tested / n_unlabeled
    correction = angle(shares) - angle(likelier.shares.sum(axis=1))
    of_drift = ((DRIFT_BY_CLASS if by_class else DRIFT) * correction) ** 2
    low, high = around(shares, of_errors + of_drift + UNFORESEEN / (4 * n_tested))

    def of_all_rows(of_unlabeled: Array) -> Array:
        return np.asarray(
            (labeled_counts + n_unlabeled * of_unlabeled) / (labeled_counts.sum() + n_unlabeled)
        )

    return _intervals(of_all_rows(by_assumption), of_all_rows(low), of_all_rows(high))


def hit_rates(confusions: list[Confusion], of_predicted: bool) -> list[Interval]:
    """Precision, among the rows predicted as each class, or else recall.

    It is NaN for a class never tested.
    """
    likelier = confusions[0]
    n_classes = len(likelier.shares)
    classes = likelier.tested.predicted if of_predicted else likelier.tested.given
    with np.errstate(invalid="ignore"):
        by_assumption = np.array(
            [one.shares.diagonal() / one.shares.sum(axis=int(of_predicted)) for one in confusions]
        )
        sums = np.bincount(classes, likelier.weights, n_classes)
        n_effective = sums**2 / np.bincount(classes, likelier.weights**2, n_classes)
    rates = by_assumption[0]
    low, high = around(rates, 1 / (4 * (n_effective + 1)) + DRIFT**2 * rates * (1 - rates) / 4)
    high = np.minimum(high + 0.5 / (n_effective + 1), 1)  # a continuity correction
    return _intervals(np.where(np.isnan(n_effective), np.nan, by_assumption), low, high)


def most_confused(confusion: Confusion, unlabeled_share: float) -> list[Confused]:
    """The commonest errors, among those that a label has shown."""
    pairs = np.stack([confusion.tested.predicted, confusion.tested.given])
    predicted, true = np.unique(pairs[:, pairs[0] != pairs[1]], axis=1)
    shares = unlabeled_share * confusion.shares[predicted, true]
    commonest = np.argsort(-shares, stable=True)[: min(N_CONFUSED, np.count_nonzero(shares))]
    return [Confused(int(true[pair]), int(predicted[pair]), float(shares[pair])) for pair in commonest]


def _intervals(by_assumption: Array, low: Array, high: Array) -> list[Interval]:
    """`by_assumption` has a row of estimates for each assumption. The intervals hold them all."""
    low = np.minimum(low, by_assumption.min(axis=0))
    high = np.maximum(high, by_assumption.max(axis=0))
    return [Interval(*row) for row in np.column_stack([by_assumption[0], low, high]).clip(0, 1).tolist()]
