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
from peakspread.model.student import Guess
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import best_classes
from peakspread.numerics.threads import map_blocks
from peakspread.sources.source import Batch, Cells
from peakspread.structure.placed_rows import PlacedRows

EMBEDDED_ROWS = 2**14  # at a time, since a text's vector is far larger than its cell
GUESSED_ROWS = 2048  # by one thread at a time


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
            return joined([self._label(*part, machine) for part in self._parts(batch)])

    def probabilities(self, batch: Batch, machine: Machine) -> Array:
        """Rows by `classes`."""
        with machine.running():
            parts = [self._probabilities(*part, machine) for part in self._parts(batch)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def map_features(self, work: Callable[[Features], Array], batch: Batch, machine: Machine) -> Array:
        with machine.running():
            parts = [work(part) for part in self.encode(batch, machine)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def encode(self, batch: Batch, machine: Machine) -> Iterator[Features]:
        for cells, rows in self._parts(batch):
            yield self.encoder.encode(cells, rows, machine)

    def _parts(self, batch: Batch) -> Iterator[tuple[Cells, Array]]:
        """Yield as many cells as can be encoded at a time, and their row numbers."""
        rows = batch.rows
        if not any(column.kind in ("text", "image") for column in self.encoder.columns):
            yield batch.cells, rows
            return
        for start in range(0, len(rows), EMBEDDED_ROWS):
            part = slice(start, start + EMBEDDED_ROWS)
            yield batch.cells[part], rows[part]

    def _label(self, cells: Cells, rows: Array, machine: Machine) -> Labeling:
        guess = self._guess_from_ngrams(cells, rows, machine)
        if guess is None:
            return self.classifier.label(self._place(cells, rows, machine))
        best, confidence = best_classes(guess.probabilities)
        labeling = Labeling(self.classifier.known[best], confidence, np.zeros(len(rows), bool))
        left = np.flatnonzero(~guess.is_answered)
        if len(left):
            of_left = self.classifier.label(self._place(cells[left], rows[left], machine))
            for values, values_of_left in zip(labeling, of_left, strict=True):
                values[left] = values_of_left
        return labeling

    def _probabilities(self, cells: Cells, rows: Array, machine: Machine) -> Array:
        guess = self._guess_from_ngrams(cells, rows, machine)
        if guess is None:
            return self.classifier.probabilities(self._place(cells, rows, machine))
        table = self.classifier.of_all_classes(guess.probabilities)
        left = np.flatnonzero(~guess.is_answered)
        if len(left):
            table[left] = self.classifier.probabilities(self._place(cells[left], rows[left], machine))
        return table

    def _guess_from_ngrams(self, cells: Cells, rows: Array, machine: Machine) -> Guess | None:
        """What the student says, if it can tell before the texts are embedded."""
        student = self.classifier.student
        if student is None or not student.reads_only_ngrams:
            return None
        encoder = self.encoder
        assert isinstance(encoder, Encoder)
        encoder.check_scalars(cells, rows, machine)  # the student would not notice a bad one

        def guess(block: slice) -> Guess:
            return student.guess_from(encoder.count_ngrams(cells[block], rows[block]))

        guesses = map_blocks(guess, len(rows), GUESSED_ROWS)
        return Guess(*map(np.concatenate, zip(*guesses, strict=True)))

    def _place(self, cells: Cells, rows: Array, machine: Machine) -> PlacedRows:
        return self.classifier.place(self.encoder.encode(cells, rows, machine), machine.device)


def joined(parts: list[Labeling]) -> Labeling:
    return parts[0] if len(parts) == 1 else Labeling(*map(np.concatenate, zip(*parts, strict=True)))
