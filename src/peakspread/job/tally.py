"""What the summary and the report need to know of all rows, in bounded memory."""

from copy import copy

import numpy as np

from peakspread.model.assignment import Labeling
from peakspread.numerics.arrays import Array

CONFIDENCE_BINS = 20
LISTED_ROWS = 20
NAMED_ROWS = 1_000  # that are left out


class Tally:
    def __init__(self, n_classes: int, min_confidence: float = 0) -> None:
        self.min_confidence = min_confidence
        self.n_rows = self.isolated = self.empty = 0
        self.given, self.inferred, self.left_blank = np.zeros((3, n_classes), np.int64)
        self.confidence_counts = np.zeros(CONFIDENCE_BINS, np.int64)  # of the rows that the model labeled
        self.least_certain: list[tuple[float, int, int]] = []  # confidence, row, class
        self.left_out: dict[int, str] = {}  # the first rows that hold cells but no data, and why

    def __add__(self, other: "Tally") -> "Tally":
        total = copy(self)
        for name in ("n_rows", "isolated", "empty", "given", "inferred", "left_blank", "confidence_counts"):
            setattr(total, name, getattr(self, name) + getattr(other, name))
        total.least_certain = sorted(self.least_certain + other.least_certain)[:LISTED_ROWS]
        total.leave_out(other.left_out)
        return total

    def leave_out(self, reasons: dict[int, str]) -> None:
        self.left_out = dict(sorted((self.left_out | reasons).items())[:NAMED_ROWS])

    def add(self, start: int, labeling: Labeling, given: Array, empty: Array) -> None:
        """Count a batch. `given` lists its labeled rows, and `empty` marks those with no cell."""
        is_open = ~empty
        is_open[given] = False
        rows = np.flatnonzero(is_open)
        codes, confidence, isolated = (values[rows] for values in labeling)
        n_classes = len(self.given)
        blank = np.bincount(codes[confidence < self.min_confidence], minlength=n_classes)
        self.given += np.bincount(labeling.codes[given], minlength=n_classes)
        self.inferred += np.bincount(codes, minlength=n_classes) - blank
        self.left_blank += blank
        self.n_rows += len(empty)
        self.empty += len(empty) - len(rows) - len(given)
        self.isolated += int(np.count_nonzero(isolated))
        steps = np.minimum((confidence * CONFIDENCE_BINS).astype(np.intp), CONFIDENCE_BINS - 1)
        self.confidence_counts += np.bincount(steps, minlength=CONFIDENCE_BINS)

        bar = self.least_certain[-1][0] if len(self.least_certain) == LISTED_ROWS else np.inf
        below = np.flatnonzero(confidence < bar)
        lowest = below[np.argsort(confidence[below], stable=True)[:LISTED_ROWS]]
        new = zip(
            confidence[lowest].tolist(), (start + rows[lowest]).tolist(), codes[lowest].tolist(), strict=True
        )
        self.least_certain = sorted([*self.least_certain, *new])[:LISTED_ROWS]
