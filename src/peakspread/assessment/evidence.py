"""All that the ensemble hands over to be judged by."""

from typing import NamedTuple

import numpy as np

from peakspread.model.examples import Examples, Seeds
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.structure import Structure

SAMPLE_SIZE = 2000


class Evidence(NamedTuple):
    """Probabilities here are uncalibrated, and have a column for each of the `known` classes."""

    structure: Structure
    examples: Examples
    taught: Array  # the positions among `examples` of the seeds
    known: Array  # the codes of the classes that can be given
    seeds: Seeds
    held_out: Array  # (n_seeds, n_known): each seed's result had its label not been given; NaN if not tried
    probabilities: Array  # (n_sample, n_known): the result for the pool rows that `sample_rows` names

    def checked(self) -> Array:
        """The seeds that test the result. A class's only label cannot: held out, it is bound to fail."""
        return np.flatnonzero(
            (self.seeds.class_counts[self.seeds.codes] > 1) & ~np.isnan(self.held_out[:, 0])
        )

    def unlabeled(self) -> Array:
        """Mark the pool rows that have no label; all of them, if every one has."""
        unlabeled, places = np.ones(len(self.structure.pool), bool), self.examples.places
        unlabeled[places[places >= 0]] = False
        return unlabeled if unlabeled.any() else ~unlabeled

    def unlabeled_sample(self) -> tuple[Array, Array]:
        """The probabilities and the nearest landmarks of the sampled rows that have no label."""
        rows = sample_rows(self.structure)
        kept = ~np.isin(rows, self.examples.places)
        if not kept.any() and len(checked := self.checked()):
            return self.held_out[checked], self.seeds.landmarks[checked]  # they stand for new rows
        kept = kept if kept.any() else ~kept
        return self.probabilities[kept], self.structure.anchors.landmarks[rows[kept], 0]


def sample_rows(structure: Structure) -> Array:
    """The pool positions of the rows that stand for the table."""
    return spread_rows(len(structure.pool), SAMPLE_SIZE)
