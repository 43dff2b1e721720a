"""The interface that the ensemble's members share."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from peakspread.features import Features
from peakspread.model.examples import Examples, Seeds
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.design import Rows
from peakspread.structure.structure import Structure

MAX_HELD_OUT = 2**22  # labels times classes


class Lesson(NamedTuple):
    """All that a member may learn from."""

    structure: Structure
    examples: Examples
    seeds: Seeds
    rows: Rows  # of the seeds
    centers: Rows  # of the cells
    checked: Array  # the seeds to hold out, ascending
    class_vectors: Array | None  # the embedded names of the seeds' classes

    def given(self) -> Seeds:
        """The seeds that are labels. After them come the stand-ins of classes that have only a name."""
        landmarks, cells, codes = (
            part[: np.count_nonzero(~self.examples.audited)] for part in self.seeds[:3]
        )
        return Seeds(landmarks, cells, codes, np.bincount(codes, minlength=len(self.seeds.class_counts)))


def make_lesson(
    structure: Structure, examples: Examples, seeds: Seeds, features: Features, known: Array
) -> Lesson:
    """`features` are those of the seeds, and `known` the examples' codes for their classes."""
    pairwise, possible = structure.design is None, seeds.checkable()
    points = structure.landmarks.points[seeds.landmarks] if pairwise else structure.index.embed(features)
    centers = structure.rows(structure.centers)[0]
    checked = possible[spread_rows(len(possible), MAX_HELD_OUT // len(seeds.class_counts))]
    names = None if examples.class_vectors is None else examples.class_vectors[known]
    return Lesson(
        structure, examples, seeds, Rows(features, points, structure.design), centers, checked, names
    )


class Model(Protocol):
    def probabilities(self, rows: Rows) -> Array:
        """Return a float32 line for each row, which sums to 1 and depends on that row alone."""


class Member(NamedTuple):
    """One way to extend the labels. Each array has a column for each class.

    Rows get their result from `model`, or else from `of_landmarks`, or else from their cells.
    A member with both gets their sum: `of_landmarks` then holds what the model misses there.
    """

    of_cells: Array
    held_out: Array  # for each checked seed, as if its label had not been given
    model: Model | None = None
    of_landmarks: Array | None = None
    refit: Callable[[], Array] | None = None  # a stricter and costlier `held_out`, to judge the result by

    @property
    def on_cells(self) -> bool:
        return self.model is None and self.of_landmarks is None


# Fits one member, or several that share their work, and returns them by name; none if it does not apply.
Fitter = Callable[[Lesson], dict[str, Member]]


def modeled(model: Model, held_out: Array, lesson: Lesson) -> Member:
    return Member(model.probabilities(lesson.centers), held_out, model)


def turns(codes: Array) -> Array:
    """Number the labels of each class from 0, in a random order."""
    order = np.lexsort((np.random.default_rng(0).random(len(codes)), codes))
    turn = np.empty(len(codes), np.int64)
    turn[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return turn


def folds(seeds: Seeds, n_folds: int) -> Array:
    """Deal each class's labels out to the folds. A class's only label is in none, which is −1."""
    earlier = np.cumsum(seeds.class_counts) - seeds.class_counts
    dealt = (turns(seeds.codes) + earlier[seeds.codes]) % n_folds
    return np.where(seeds.class_counts[seeds.codes] > 1, dealt, -1)


def at_most(size: int, seeds: Seeds) -> Array:
    """Choose `size` of the seeds, in the classes' proportions. Any first few are such a choice too."""
    return np.argsort(turns(seeds.codes) / seeds.class_counts[seeds.codes], stable=True)[:size]
