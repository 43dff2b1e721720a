"""Say how good a result is, from predictions of labeled rows and of a sample of the others.

Nothing here knows how the model works. docs/estimates.md has the reasoning, and how often each figure holds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakspread.assessment import classes
from peakspread.assessment.accuracy import Basis, Cutoff, find_cutoff, held_out_accuracy, with_audit
from peakspread.assessment.confusion import Confusion, Predictions, estimate_confusion, expect
from peakspread.assessment.evidence import Evidence
from peakspread.assessment.intervals import UNKNOWN, Interval
from peakspread.assessment.reliability import Reliability
from peakspread.assessment.selection import drawn_by_class
from peakspread.numerics.arrays import Array

__all__ = ["Assessment", "Cutoff", "Interval"]

MIN_GAIN_OVER_MAJORITY = 0.05  # of the errors that always naming the largest class would make


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each figure is worked out when first asked for. Rates are those among the unlabeled rows."""

    evidence: Evidence
    # One for each way in which the labels may have been drawn, the likelier first.
    reliabilities: list[Reliability]
    held_out: Predictions  # calibrated, of the rows in `evidence`
    audit: Predictions  # of random rows that the model did not learn from
    predicted: Array  # (n_unlabeled,) each unlabeled row's class
    confidence: Array  # (n_unlabeled,)
    labeled_counts: Array  # (n_classes,) of the other rows
    n_rows: int
    unsupported_share: float  # of the rows lie where no label vouches for them

    @property
    def kind(self) -> Basis | None:
        """What the estimates rest on, or None if the labels support none."""
        return self._estimate[1]

    @property
    def accuracy(self) -> Interval:
        return self._estimate[0]

    def cutoff(self, target: float) -> Cutoff:
        """Say whether the accuracy reaches `target`, and above which confidence it does."""
        return find_cutoff(self.confidence, self.accuracy, target)

    @cached_property
    def shares(self) -> list[Interval]:
        """Each class's share of the table, corrected for the model's errors."""
        if self.kind is None:
            return self._unknown
        by_class = self.kind != "audit" and drawn_by_class(self.evidence.label_counts)
        n_unlabeled = self.n_rows - self.labeled_counts.sum()
        return classes.class_shares(self._confusions, self.labeled_counts, n_unlabeled, by_class)

    @cached_property
    def precision(self) -> list[Interval]:
        return classes.hit_rates(self._confusions, of_predicted=True) if self.kind else self._unknown

    @cached_property
    def recall(self) -> list[Interval]:
        return classes.hit_rates(self._confusions, of_predicted=False) if self.kind else self._unknown

    @cached_property
    def confused(self) -> list[classes.Confused]:
        if self.kind is None:
            return []
        return classes.most_confused(self._confusions[0], len(self.predicted) / self.n_rows)

    @cached_property
    def beats_majority(self) -> bool | None:
        """Whether the result is clearly better than always naming the largest class."""
        if self.kind is None:
            return None
        shares = self._confusions[0].shares
        errors_of_majority = 1 - shares.sum(axis=0).max()
        return bool(1 - shares.trace() < (1 - MIN_GAIN_OVER_MAJORITY) * errors_of_majority)

    @property
    def _unknown(self) -> list[Interval]:
        return [UNKNOWN] * len(self.labeled_counts)

    @cached_property
    def _estimate(self) -> tuple[Interval, Basis | None]:
        held_out = held_out_accuracy(
            self.evidence, self.reliabilities[0], len(self.predicted), self.unsupported_share
        )
        return with_audit(
            held_out, self.audit.predicted == self.audit.given, self.evidence.label_counts.sum()
        )

    @cached_property
    def _confusions(self) -> list[Confusion]:
        """The confusion matrix, under each way in which the tested rows may have been drawn."""
        sample = np.zeros((len(self.evidence.sample), len(self.labeled_counts)), np.float32)
        sample[:, self.evidence.known] = self.evidence.sample
        expected = expect(self.predicted, self.confidence, sample)
        if self.kind == "audit":
            return [estimate_confusion(expected, self.audit, np.ones(len(self.audit.given)))]
        return [estimate_confusion(expected, self.held_out, one.weights) for one in self.reliabilities]
