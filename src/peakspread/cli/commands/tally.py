"""What the summary and the report need to know of all rows, in bounded memory."""

import numpy as np
import polars as pl

from peakspread.report.record import CONFIDENCE_BINS, LISTED_ROWS, count_confidence
from peakspread.sources.files import Batch
from peakspread.sources.table import as_text
from peakspread.stages.arrays import Array
from peakspread.stages.assignment import Labeling


class Tally:
    def __init__(self, n_classes: int, min_confidence: float) -> None:
        self._min_confidence = min_confidence
        self.n_rows = self.isolated = 0
        self.given, self.inferred, self.left_blank = np.zeros((3, n_classes), np.int64)
        self.confidence_counts = np.zeros(CONFIDENCE_BINS, np.int64)
        self.least_certain: list[
            tuple[float, int, int, tuple[str | None, ...]]
        ] = []  # confidence, row, class, cells

    def add(self, batch: Batch, labeling: Labeling, is_given: Array) -> None:
        codes, confidence, isolated = labeling
        blank = confidence < self._min_confidence
        for counts, chosen in (
            (self.given, is_given),
            (self.inferred, ~is_given & ~blank),
            (self.left_blank, blank),
        ):
            counts += np.bincount(codes[chosen], minlength=len(counts))
        self.n_rows += len(codes)
        self.isolated += int(isolated.sum())
        self.confidence_counts += count_confidence(confidence[~is_given])

        bar = self.least_certain[-1][0] if len(self.least_certain) == LISTED_ROWS else np.inf
        below = np.flatnonzero(~is_given & (confidence < bar))
        lowest = below[np.argsort(confidence[below], kind="stable")[:LISTED_ROWS]]
        new = zip(
            confidence[lowest],
            batch.start + lowest,
            codes[lowest],
            text_rows(batch.cells[lowest]),
            strict=True,
        )
        self.least_certain = sorted([*self.least_certain, *new])[:LISTED_ROWS]


def text_rows(cells: pl.DataFrame) -> list[tuple[str | None, ...]]:
    return pl.DataFrame([as_text(column) for column in cells]).rows() if cells.height else []
