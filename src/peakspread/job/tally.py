"""What the summary and the report need to know of all rows, in bounded memory."""

from typing import NamedTuple

import numpy as np

from peakspread.model.classifier import Labeling
from peakspread.numerics.arrays import Array

CONFIDENCE_BINS = 20
LISTED_ROWS = 20
NAMED_ROWS = 1_000  # that are left out


class Guess(NamedTuple):
    """One row's inferred class. Guesses sort by their confidence."""

    confidence: float
    row: int
    code: int


class Tally:
    """Counts of a table's results. Batches are added in order, and the tallies of parts add up with `+`."""

    def __init__(self, n_classes: int, min_confidence: float = 0) -> None:
        self.min_confidence = min_confidence
        self.n_rows = 0
        self.isolated = 0
        self.empty = 0
        self.given = np.zeros(n_classes, np.int64)
        self.inferred = np.zeros(n_classes, np.int64)
        self.left_blank = np.zeros(n_classes, np.int64)  # below `min_confidence`, and so not in `inferred`
        self.confidence_counts = np.zeros(CONFIDENCE_BINS, np.int64)  # of the rows that the model labeled
        self.least_certain: list[Guess] = []
        self.left_out: dict[int, str] = {}  # the first rows that hold cells but no data, and why

    def __add__(self, other: "Tally") -> "Tally":
        total = Tally(len(self.given), self.min_confidence)
        for part in (self, other):
            total.n_rows += part.n_rows
            total.isolated += part.isolated
            total.empty += part.empty
            total.given += part.given
            total.inferred += part.inferred
            total.left_blank += part.left_blank
            total.confidence_counts += part.confidence_counts
            total._keep_least_certain(part.least_certain)
            total.leave_out(part.left_out)
        return total

    def leave_out(self, reasons: dict[int, str]) -> None:
        self.left_out = dict(sorted((self.left_out | reasons).items())[:NAMED_ROWS])

    def add(self, start: int, labeling: Labeling, given: Array, empty: Array) -> None:
        """Count a batch from row `start` on. `given` lists its labeled rows, and `empty` is a mask."""
        is_inferred = ~empty
        is_inferred[given] = False
        rows = np.flatnonzero(is_inferred)
        codes = labeling.codes[rows]
        confidence = labeling.confidence[rows]

        n_classes = len(self.given)
        blank = np.bincount(codes[confidence < self.min_confidence], minlength=n_classes)
        self.given += np.bincount(labeling.codes[given], minlength=n_classes)
        self.inferred += np.bincount(codes, minlength=n_classes) - blank
        self.left_blank += blank
        self.n_rows += len(empty)
        self.empty += len(empty) - len(rows) - len(given)
        self.isolated += int(np.count_nonzero(labeling.isolated[rows]))
        bins = np.minimum((confidence * CONFIDENCE_BINS).astype(np.intp), CONFIDENCE_BINS - 1)
        self.confidence_counts += np.bincount(bins, minlength=CONFIDENCE_BINS)

        # Only rows that could enter the list are sorted, and after the first batch they are few.
        is_full = len(self.least_certain) == LISTED_ROWS
        limit = self.least_certain[-1].confidence if is_full else np.inf
        candidates = np.flatnonzero(confidence < limit)
        lowest = candidates[np.argsort(confidence[candidates], stable=True)[:LISTED_ROWS]]
        self._keep_least_certain(
            [Guess(float(confidence[at]), int(start + rows[at]), int(codes[at])) for at in lowest]
        )

    def _keep_least_certain(self, guesses: list[Guess]) -> None:
        self.least_certain = sorted(self.least_certain + guesses)[:LISTED_ROWS]
