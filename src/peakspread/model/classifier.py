"""What a fit leaves for labeling any row: the ensemble, and on a large table a student in front of it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peakspread.features import Features
from peakspread.model.calibration import Calibration
from peakspread.model.ensemble import Ensemble
from peakspread.model.student import Student
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import best_classes, fade
from peakspread.numerics.threads import map_blocks
from peakspread.structure.design import Design
from peakspread.structure.landmark_index import LandmarkIndex
from peakspread.structure.neighbors import exact_index, find_neighbors
from peakspread.structure.placed_rows import PlacedRows


class Labeling(NamedTuple):
    """Each array has a value for each row."""

    codes: Array  # its class
    confidence: Array  # the probability that the class is right
    isolated: Array  # no path leads from the row to a given label, so its class is a guess


@dataclass(frozen=True, eq=False)
class Classifier:
    """It never changes, and a row's result depends on that row alone."""

    index: LandmarkIndex
    ensemble: Ensemble  # its columns are the `known` classes
    isolated: Array  # (n_landmarks,) no path leads from the landmark to a label
    known: Array  # the ascending numbers of the classes that can be given; the others have probability 0
    n_classes: int
    # These are None where the ensemble is only a table of the landmarks' calibrated results.
    design: Design | None = None
    calibration: Calibration | None = None
    relevance: Array | None = None  # (n_design,) each design column's scale in the learned metric
    student: Student | None = None

    def place(self, features: Features, device: str = "cpu") -> PlacedRows:
        return PlacedRows(features, self.index, self.design, device)

    def label(self, rows: PlacedRows) -> Labeling:
        labeling = Labeling(
            np.empty(len(rows), np.int64), np.empty(len(rows), np.float32), np.empty(len(rows), bool)
        )

        def fill(block: slice) -> None:
            table, labeling.isolated[block] = self.score(rows[block])
            best, labeling.confidence[block] = best_classes(table)
            self.known.take(best, out=labeling.codes[block], mode="clip")

        map_blocks(fill, len(rows), self._block_size(), "Labeling rows")
        return labeling

    def probabilities(self, rows: PlacedRows) -> Array:
        """Return float64 of shape (n_rows, n_classes), in which each row sums to 1."""
        table = np.empty((len(rows), self.n_classes))

        def fill(block: slice) -> None:
            table[block] = self.of_all_classes(self.score(rows[block])[0])

        map_blocks(fill, len(rows), self._block_size(), "Labeling rows")
        return table

    def of_all_classes(self, of_known: Array) -> Array:
        """Widen the probabilities of the known classes to float64 of shape (n_rows, n_classes)."""
        of_known = of_known.astype(np.float64)
        table = np.zeros((len(of_known), self.n_classes))
        table[:, self.known] = of_known / of_known.sum(axis=1, keepdims=True)
        return table

    def score(self, rows: PlacedRows) -> tuple[Array, Array]:
        """Return the rows' probabilities of the known classes, and which rows are isolated.

        The student answers where it is sure, and the ensemble elsewhere. Only the rows that the student finds
        unusual can be far from the labels, so only they are checked against the landmarks, which is costly.
        """
        if self.student is None:
            return self._score_with_checks(rows)
        assert self.calibration is not None
        table, is_sure, is_usual = self.student.guess(rows)
        isolated = np.zeros(len(rows), bool)
        doubtful = np.flatnonzero(is_usual & ~is_sure)
        if len(doubtful):
            table[doubtful] = self.calibration.by_curve(self.ensemble.probabilities(rows[doubtful]))
        unusual = np.flatnonzero(~is_usual)
        if len(unusual):
            table[unusual], isolated[unusual] = self._score_with_checks(rows[unusual])
        return table, isolated

    def nearest(self, features: Features, among: Features, k: int) -> Array:
        """Each row's nearest rows of `among` in the model's own metric, as (n_rows, at most k) positions."""
        k = min(k, len(among))
        if self.design is None or not k or (features.embeddings and not self.design.point_weight):
            return self.index.nearest(features, among, k)
        scales = 1 if self.relevance is None else self.relevance
        index = exact_index(self.place(among).design_matrix * scales)
        return find_neighbors(index, self.place(features).design_matrix * scales, k).rows

    def _score_with_checks(self, rows: PlacedRows) -> tuple[Array, Array]:
        """The ensemble's result, faded for a row that is far from the labels or all rows, or mostly empty."""
        anchors = rows.anchors
        table = self.ensemble.probabilities(rows)
        if self.calibration is not None:
            table = self.calibration.at_landmarks(table, anchors.nearest)
        isolated = self.isolated.take(anchors.nearest) | (anchors.trust == 0)
        return fade(table, self.ensemble.trust(rows)), isolated

    def _block_size(self) -> int:
        """As many rows as fit the processor's cache, in a multiple of the eight that trees take at once."""
        n_components = int(self.index.points.shape[1])
        if self.design is None:
            return 256 + 2**20 // (16 + 4 * n_components + 2 * len(self.known))
        values_a_row = 64 + self.design.width(n_components) + 4 * len(self.known)
        n_values = 2**18 if self.student is None else 2**21  # a student passes only a part of its rows on
        return 256 + 8 * (n_values // values_a_row // 8)
