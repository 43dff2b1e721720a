"""The classifier of a format 2 file.

It has today's parts, but release 0.2 combined them a little differently.
"""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np

from peakspread.assessment.reliability import chances_of, with_confidence
from peakspread.features import Embedding, Features
from peakspread.model.classifier import Classifier
from peakspread.model.members import MODEL_TYPES
from peakspread.model.members.linear import LinearModel
from peakspread.model.saving import are_positions, require
from peakspread.model_file.checks import Arrays, Json
from peakspread.model_file.classifier import unpack_classifier
from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.probabilities import fade, margins, mean_of_rows, normalized, softmax
from peakspread.structure.landmark_index import Anchors, LandmarkIndex
from peakspread.structure.placed_rows import PlacedRows
from peakspread.structure.views import openings_of, unit_length

_EARLY_EXIT_MARGIN = 0.5  # times the weight of the models that are left


def read_classifier(described: Json, arrays: Arrays) -> Classifier:
    parts = _parts(unpack_classifier(described, arrays, MODEL_TYPES | {_Discriminant.KIND: _Discriminant}))
    if "space/flat_columns" in arrays:
        require(are_positions(arrays["space/flat_columns"]))
        parts["index"] = _FlatIndex(**_parts(parts["index"]), flat_columns=arrays["space/flat_columns"])
    return Classifier(**parts) if parts["design"] is None else _DirectClassifier(**parts)


def _parts(record: Any) -> dict[str, Any]:
    return {part.name: getattr(record, part.name) for part in fields(record)}


@dataclass(frozen=True, eq=False)
class _FlatIndex(LandmarkIndex):
    """Release 0.1 fitted its space on one matrix, which has these columns of `Features.dense`."""

    flat_columns: Array = field(kw_only=True)

    def embed(self, features: Features) -> Matrix:
        return super().embed(Features.of(features.dense()[:, self.flat_columns]))


class _Discriminant(LinearModel):
    """Reads all embeddings side by side, each of unit length, and the openings of the first."""

    KIND: ClassVar[str] = "linear in embeddings"

    def probabilities(self, rows: PlacedRows) -> Array:
        blocks = rows.features.blocks_of(Embedding)
        vectors = np.hstack([*(unit_length(block.vectors) for block in blocks), openings_of(blocks[0])])
        return softmax(self.logits(vectors) * vectors.any(axis=1, keepdims=True))


class _DirectClassifier(Classifier):
    def score(self, rows: PlacedRows) -> tuple[Array, Array]:
        if self.student is None:
            return self._by_ensemble(rows, rows.anchors)
        assert self.calibration is not None
        table, is_sure, is_usual = self.student.guess(rows)
        isolated = np.zeros(len(rows), bool)
        reads_landmarks = self.ensemble.of_landmarks.any()
        for chosen, is_searched in ((is_usual & ~is_sure, reads_landmarks), (~is_usual, True)):
            some = rows[np.flatnonzero(chosen)]
            if not len(some):
                continue
            # Rows that were not searched for counted as lying on the landmark with the most support.
            best_supported = np.full((len(some), 1), self.calibration.support.argmax(), np.int32)
            anchors = some.anchors if is_searched else Anchors(best_supported, np.ones(len(some), np.float32))
            table[chosen], isolated[chosen] = self._by_ensemble(some, anchors)
        return table, isolated

    def _by_ensemble(self, rows: PlacedRows, anchors: Anchors) -> tuple[Array, Array]:
        assert self.calibration is not None
        table = self._with_early_exit(rows, anchors)
        support = self.calibration.support[anchors.nearest]
        confidence = support * chances_of(table, self.calibration.curve) + (1 - support) / table.shape[1]
        isolated = self.isolated[anchors.nearest] | (anchors.trust == 0)
        return fade(with_confidence(table, confidence), anchors.trust), isolated

    def _with_early_exit(self, rows: PlacedRows, anchors: Anchors) -> Array:
        """Behind a student, a row met the models, heaviest first, only while they could change its class."""
        ensemble = self.ensemble
        factors = ensemble.class_factors
        assert factors is not None
        may_exit = self.student is not None and ensemble.of_landmarks.min() >= 0
        table = mean_of_rows(ensemble.of_landmarks, anchors.landmarks)
        weight_left = sum(weight for weight, _ in ensemble.models)
        undecided = np.arange(len(table))
        for weight, model in sorted(ensemble.models, key=lambda weighted: -weighted[0]):
            if may_exit and weight_left < 1 - weight_left:
                is_close = (
                    margins(table[undecided] * factors) < _EARLY_EXIT_MARGIN * weight_left * factors.max()
                )
                undecided = undecided[is_close]
                rows = rows[np.flatnonzero(is_close)]
            if len(undecided):
                table[undecided] += np.float32(weight) * model.probabilities(rows)
            weight_left -= weight
        return normalized(np.maximum(table, 0) * factors)
