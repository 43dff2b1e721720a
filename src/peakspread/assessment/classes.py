"""Read each class's share, precision and recall off the confusion matrix.

Each function takes the matrix under one or two assumptions on how the labels were chosen. The first gives
the estimate, and its interval is stretched to hold the other's.
"""

from typing import NamedTuple

import numpy as np

from peakspread.assessment.confusion import Confusion
from peakspread.assessment.intervals import Interval, angle, around, reuse
from peakspread.numerics.arrays import Array

UNFORESEEN = 0.1  # of a plain count's variance stays, for confusions that neither model nor labels show
DRIFT = 0.3  # the final model's errors may differ from the held-out ones by this share, at any count
UNDERSHOOT = 0.9  # likewise for labels drawn by class, which leave the sizes of the classes to the model
N_CONFUSED = 5


class Confused(NamedTuple):
    true: int
    predicted: int
    share: float  # of the table


def class_shares(
    confusions: list[Confusion], labeled: Array, n_unlabeled: int, by_class: bool
) -> list[Interval]:
    """Each class's share of all rows, of which `labeled` counts those whose class is given."""
    _, variances, tested = confusions[0]
    shares, n_tested = np.array([one.shares.sum(axis=0) for one in confusions]), tested.weights.sum()
    of_errors = (variances.sum(axis=0) + variances.sum(axis=1)) / (4 * shares[0] * (1 - shares[0]) + 1e-9)
    variance = of_errors * (reuse(n_tested) + n_tested / n_unlabeled) if n_unlabeled else of_errors
    moved = (angle(shares[0]) - angle(confusions[0].shares.sum(axis=1))) ** 2
    ends = around(
        shares[0], variance + UNFORESEEN / (4 * n_tested) + (UNDERSHOOT if by_class else DRIFT) ** 2 * moved
    )
    shares, ends = ((labeled + n_unlabeled * part) / (labeled.sum() + n_unlabeled) for part in (shares, ends))
    return _intervals(shares, *ends)


def hit_rates(confusions: list[Confusion], of_predicted: bool) -> list[Interval]:
    """Precision, among the rows predicted as each class, or else recall. NaN for a class never tested."""
    tested, n_classes = confusions[0].tested, len(confusions[0].shares)
    codes = tested.predicted if of_predicted else tested.given
    with np.errstate(invalid="ignore"):
        rates = np.array(
            [shares.diagonal() / shares.sum(axis=int(of_predicted)) for shares, *_ in confusions]
        )
        n_tested = np.bincount(codes, tested.weights, n_classes) ** 2 / np.bincount(
            codes, tested.weights**2, n_classes
        )
    low, high = around(rates[0], 1 / (4 * (n_tested + 1)) + DRIFT**2 * rates[0] * (1 - rates[0]) / 4)
    return _intervals(
        np.where(np.isnan(n_tested), np.nan, rates), low, np.minimum(high + 0.5 / (n_tested + 1), 1)
    )


def _intervals(estimates: Array, low: Array, high: Array) -> list[Interval]:
    lines = [estimates[0], np.minimum(low, estimates.min(axis=0)), np.maximum(high, estimates.max(axis=0))]
    return [Interval(*line) for line in np.column_stack(lines).clip(0, 1).tolist()]


def most_confused(confusion: Confusion, unlabeled_share: float) -> list[Confused]:
    """The commonest errors, among those that a label has shown."""
    pairs = np.stack([confusion.tested.predicted, confusion.tested.given])
    predicted, true = np.unique(pairs[:, pairs[0] != pairs[1]], axis=1)
    shares = unlabeled_share * confusion.shares[predicted, true]
    commonest = np.argsort(-shares, stable=True)[: min(N_CONFUSED, np.count_nonzero(shares))]
    return [Confused(int(true[pair]), int(predicted[pair]), float(shares[pair])) for pair in commonest]
