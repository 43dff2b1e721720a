"""Say how good a fit is. docs/estimates.md has the reasoning, and how often each figure holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakspread.assessment import classes
from peakspread.assessment.accuracy import Cutoff, find_cutoff, held_out_accuracy, with_audit
from peakspread.assessment.advice import Advice, advise, last_labels
from peakspread.assessment.calibration import Calibration, Checks
from peakspread.assessment.confusion import Confusion, Tested, estimate_confusion, expect
from peakspread.assessment.evidence import Evidence, sample_rows
from peakspread.assessment.intervals import UNKNOWN, Interval
from peakspread.assessment.novelty import SIGNIFICANT, NewGroup, cell_support, new_groups
from peakspread.assessment.selection import drawn_by_class
from peakspread.assessment.suspects import Suspects, find_suspects
from peakspread.model.assignment import Labeling
from peakspread.model.classifier import Classifier
from peakspread.model.examples import Examples
from peakspread.numerics.arrays import Array

__all__ = ["Advice", "Assessment", "Cutoff", "Interval", "NewGroup", "Suspects"]


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each part is worked out when first asked for. Rates are those among the unlabeled rows."""

    evidence: Evidence
    checks: list[Checks]  # the likelier first
    calibration: Calibration
    classifier: Classifier
    labeling: Labeling  # of the pool
    relearn: Callable[[Examples], Classifier]

    @property
    def kind(self) -> str | None:
        """What the estimates rest on: "audit", "held out", or None if the labels support none."""
        return self._estimate[1]

    @property
    def accuracy(self) -> Interval:
        return self._estimate[0]

    def cutoff(self, target: float) -> Cutoff:
        """Say whether the accuracy reaches `target`, and above which confidence it does."""
        return find_cutoff(self.labeling.confidence[self.evidence.unlabeled()], self.accuracy, target)

    @cached_property
    def shares(self) -> list[Interval]:
        """Each class's share of the table, corrected for the model's errors."""
        if self.kind is None:
            return self._unknown
        examples = self.evidence.examples
        labeled = np.bincount(examples.codes[examples.places >= 0], minlength=examples.n_classes)
        by_class = self.kind != "audit" and drawn_by_class(self.evidence.seeds.class_counts)
        return classes.class_shares(
            self._confusions, labeled, len(self.labeling.codes) - labeled.sum(), by_class
        )

    @cached_property
    def precision(self) -> list[Interval]:
        return classes.hit_rates(self._confusions, of_predicted=True) if self.kind else self._unknown

    @cached_property
    def recall(self) -> list[Interval]:
        return classes.hit_rates(self._confusions, of_predicted=False) if self.kind else self._unknown

    @cached_property
    def confused(self) -> list[classes.Confused]:
        return (
            classes.most_confused(self._confusions[0], self.evidence.unlabeled().mean()) if self.kind else []
        )

    @cached_property
    def beats_majority(self) -> bool | None:
        """Whether the result avoids at least a twentieth of the errors of always naming the largest class."""
        if self.kind is None:
            return None
        shares = self._confusions[0].shares
        return bool(1 - shares.trace() < 0.95 * (1 - shares.sum(axis=0).max()))

    @cached_property
    def suspects(self) -> Suspects:
        return find_suspects(self.evidence, 1 - float(self.labeling.confidence.mean()))

    @cached_property
    def new_groups(self) -> list[NewGroup]:
        return new_groups(self.evidence.structure, self._support)

    @cached_property
    def advice(self) -> Advice:
        """This takes a second fit, without the last labels."""
        structure, examples = self.evidence.structure, self.evidence.examples
        last, rows = last_labels(examples), sample_rows(structure)
        if not last.any():
            return Advice(np.nan, 0, np.nan)
        # An audited example is one that is not learned from.
        earlier = self.relearn(examples._replace(audited=examples.audited | last))
        changed = earlier.label(structure.pool[rows], structure.device).codes != self.labeling.codes[rows]
        return advise(
            float(changed.mean()), int(last.sum()), len(self.evidence.taught), self.accuracy.estimate
        )

    @property
    def _unknown(self) -> list[Interval]:
        return [UNKNOWN] * self.evidence.examples.n_classes

    @cached_property
    def _support(self) -> Array:
        return cell_support(self.evidence.structure, self.evidence.seeds, SIGNIFICANT)

    @cached_property
    def _estimate(self) -> tuple[Interval, str | None]:
        held_out = held_out_accuracy(self.evidence, self.checks[0], self._support)
        return with_audit(held_out, self._audit.predicted == self._audit.given, len(self.evidence.taught))

    @cached_property
    def _audit(self) -> Tested:
        examples, device = self.evidence.examples, self.evidence.structure.device
        audited = np.flatnonzero(examples.audited)
        codes, confidence, _ = (part[examples.places[audited]] for part in self.labeling)
        if (examples.places[audited] < 0).any():
            codes, confidence, _ = self.classifier.label(examples.features[audited], device)
        return Tested(codes, examples.codes[audited], confidence, np.ones(len(audited)))

    @cached_property
    def _confusions(self) -> list[Confusion]:
        """The confusion matrix, under each way in which the tested rows may have been chosen."""
        evidence, unlabeled = self.evidence, self.evidence.unlabeled()
        sample = np.zeros((len(evidence.probabilities), evidence.examples.n_classes), np.float32)
        sample[:, evidence.known] = evidence.probabilities
        expected = expect(self.labeling.codes[unlabeled], self.labeling.confidence[unlabeled], sample)
        tests = [self._audit] if self.kind == "audit" else self._held_out()
        return [estimate_confusion(expected, tested) for tested in tests]

    def _held_out(self) -> list[Tested]:
        seeds, known, checked = self.evidence.seeds, self.evidence.known, self.evidence.checked()
        table = self.calibration.apply(self.evidence.held_out[checked], seeds.landmarks[checked])
        results = known[table.argmax(axis=1)], known[seeds.codes[checked]], table.max(axis=1)
        return [Tested(*results, checks.weights) for checks in self.checks]
