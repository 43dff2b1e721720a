"""Say how good a fit is. docs/estimates.md has the reasoning, and how often each figure holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.assessment import classes
from peakspread.stages.assessment.accuracy import (
    Cutoff,
    find_cutoff,
    held_out_accuracy,
    with_audit,
    with_mean,
)
from peakspread.stages.assessment.advice import Advice, advise, last_labels
from peakspread.stages.assessment.calibration import Calibration, Checks, check_labels
from peakspread.stages.assessment.evidence import Evidence, sample_rows
from peakspread.stages.assessment.intervals import UNKNOWN, Interval
from peakspread.stages.assessment.novelty import NewGroup, new_groups
from peakspread.stages.assessment.suspects import Suspects, find_suspects
from peakspread.stages.assignment import Labeling
from peakspread.stages.classifier import Classifier
from peakspread.stages.examples import Examples

__all__ = ["Advice", "Assessment", "Cutoff", "Interval", "NewGroup", "Suspects"]


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each part is worked out when first asked for. Rates are those among the unlabeled rows."""

    evidence: Evidence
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
        examples, n_rows = self.evidence.examples, len(self.labeling.codes)
        labeled = np.bincount(examples.codes[examples.places >= 0], minlength=examples.n_classes)
        if self.kind is None:
            return [UNKNOWN] * examples.n_classes
        return classes.class_shares(self._confusion, labeled, n_rows - labeled.sum())

    @cached_property
    def precision(self) -> list[Interval]:
        return classes.hit_rates(self._confusion.shares, self._n_tested(self._tested.predicted))

    @cached_property
    def recall(self) -> list[Interval]:
        return classes.hit_rates(self._confusion.shares.T, self._n_tested(self._tested.given))

    @cached_property
    def confused(self) -> list[classes.Confused]:
        if self.kind is None:
            return []
        return classes.most_confused(self._confusion, self._tested, self.evidence.unlabeled().mean())

    @cached_property
    def beats_majority(self) -> bool | None:
        """Whether the result avoids at least a twentieth of the errors of always naming the largest class."""
        if self.kind is None:
            return None
        shares = self._confusion.shares
        return bool(1 - shares.trace() < 0.95 * (1 - shares.sum(axis=0).max()))

    @cached_property
    def suspects(self) -> Suspects:
        return find_suspects(self.evidence)

    @cached_property
    def new_groups(self) -> list[NewGroup]:
        structure = self.evidence.structure
        return new_groups(structure, self.calibration.support[structure.cells.centers])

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

    @cached_property
    def _checks(self) -> Checks:
        return check_labels(self.evidence)

    @cached_property
    def _estimate(self) -> tuple[Interval, str | None]:
        held_out = held_out_accuracy(self.evidence, self._checks, self.calibration)
        return with_audit(held_out, self._audit.predicted == self._audit.given, len(self.evidence.taught))

    @cached_property
    def _audit(self) -> classes.Tested:
        examples, audited = self.evidence.examples, np.flatnonzero(self.evidence.examples.audited)
        codes, confidence, _ = (part[examples.places[audited]] for part in self.labeling)
        if (examples.places[audited] < 0).any():
            codes, confidence, _ = self.classifier.label(
                examples.features[audited], self.evidence.structure.device
            )
        return classes.Tested(codes, examples.codes[audited], confidence, np.ones(len(audited)))

    @cached_property
    def _tested(self) -> classes.Tested:
        evidence, examples = self.evidence, self.evidence.examples
        if self.kind == "audit":
            confidence = with_mean(self._audit.confidence, self._audit.weights, self.accuracy.estimate)
            return self._audit._replace(confidence=confidence)
        seeds, _, weights, _ = self._checks
        table = self.calibration.apply(evidence.held_out[seeds], evidence.seeds.landmarks[seeds])
        given = examples.codes[evidence.taught[seeds]]
        return classes.Tested(evidence.known[table.argmax(axis=1)], given, table.max(axis=1), weights)

    def _n_tested(self, codes: Array) -> Array:
        counts = np.bincount(codes, self._tested.weights, self.evidence.examples.n_classes)
        return np.asarray(counts * (self.kind is not None))

    @cached_property
    def _confusion(self) -> classes.Confusion:
        evidence, unlabeled = self.evidence, self.evidence.unlabeled()
        table = np.zeros((len(evidence.probabilities), evidence.examples.n_classes), np.float32)
        table[:, evidence.known] = evidence.probabilities
        codes, confidence = self.labeling.codes[unlabeled], self.labeling.confidence[unlabeled]
        if self.kind is not None:
            confidence = with_mean(confidence, np.ones(len(codes)), self.accuracy.estimate)
        return classes.estimate_confusion(codes, confidence, classes.runners_up(table), self._tested)
