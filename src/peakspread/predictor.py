"""What takes raw rows to classes: `predict` calls it, a model file stores it and workers get it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peakspread.columns.encoder import Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.features import Features
from peakspread.machine import Machine
from peakspread.model.classifier import Classifier, Labeling
from peakspread.numerics.arrays import Array
from peakspread.sources.source import Batch

EMBEDDED_ROWS = 2**14  # at a time, since a text's vector is far larger than its cell


class Prediction(NamedTuple):
    labels: Array
    confidence: Array  # the probability that the label is right
    isolated: Array  # no path leads from the row to a given label, so its label is a guess


@dataclass(frozen=True, eq=False)
class Predictor:
    encoder: Encoder | MatrixEncoder
    classifier: Classifier
    classes: Array  # the name of each of the classifier's codes

    def named(self, labeling: Labeling) -> Prediction:
        codes, confidence, isolated = labeling
        return Prediction(self.classes.take(codes), confidence, isolated)

    def label(self, batch: Batch, machine: Machine) -> Labeling:
        with machine.running():
            return joined(
                [
                    self.classifier.label(self.classifier.place(part, machine.device))
                    for part in self.encode(batch, machine)
                ]
            )

    def probabilities(self, batch: Batch, machine: Machine) -> Array:
        """Rows by `classes`."""
        return self.map_features(
            lambda part: self.classifier.probabilities(self.classifier.place(part, machine.device)),
            batch,
            machine,
        )

    def map_features(self, work: Callable[[Features], Array], batch: Batch, machine: Machine) -> Array:
        with machine.running():
            parts = [work(part) for part in self.encode(batch, machine)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def encode(self, batch: Batch, machine: Machine) -> Iterator[Features]:
        if isinstance(self.encoder, MatrixEncoder):
            yield self.encoder.encode(batch.cells, None, machine)
            return
        rows = batch.rows
        size = EMBEDDED_ROWS if any(column.model for column in self.encoder.columns) else len(rows)
        for at in range(0, len(rows), size):
            yield self.encoder.encode(batch.cells[at : at + size], rows[at : at + size], machine)


def joined(parts: list[Labeling]) -> Labeling:
    return parts[0] if len(parts) == 1 else Labeling(*map(np.concatenate, zip(*parts, strict=True)))
