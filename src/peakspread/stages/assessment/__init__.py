"""Say how good a fit is."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.assessment.calibration import estimate_accuracy
from peakspread.stages.assessment.evidence import Evidence


class Interval(NamedTuple):
    """An estimate and its 90% interval. All are NaN where the labels cannot support one."""

    estimate: float
    low: float
    high: float


class Suspects(NamedTuple):
    """Given labels that the rest of the data contradicts, worst first."""

    which: Array  # positions among the examples
    likely: Array  # class codes
    doubt: Array


@dataclass(frozen=True, eq=False)
class Assessment:
    """Each part is worked out when first asked for."""

    evidence: Evidence

    @cached_property
    def accuracy(self) -> Interval:
        expected, (low, high) = estimate_accuracy(self.evidence)
        return Interval(np.nan if np.isnan(low) else expected, low, high)

    @property
    def kind(self) -> str | None:
        return None if np.isnan(self.accuracy.estimate) else "held out"

    @cached_property
    def suspects(self) -> Suspects:
        seeds = self.evidence.seeds
        which = seeds.checkable()
        held_out = self.evidence.held_out[which]
        doubt = (held_out.max(axis=1) - held_out[seeds.one_hot(which)]).astype(np.float64)
        worst = np.argsort(-doubt, stable=True)[: np.count_nonzero(doubt > 0.01)]
        likely = self.evidence.known[held_out[worst].argmax(axis=1)]
        return Suspects(self.evidence.taught[which[worst]], likely, doubt[worst])
