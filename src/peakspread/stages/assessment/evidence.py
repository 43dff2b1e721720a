"""All that the ensemble hands over to be judged by."""

from typing import NamedTuple

from peakspread.stages.arrays import Array
from peakspread.stages.examples import Examples, Seeds
from peakspread.stages.sampling import spread_rows
from peakspread.stages.structure import Structure

SAMPLE_SIZE = 2000


class Evidence(NamedTuple):
    """Probabilities here are uncalibrated, and have a column for each of the `known` classes."""

    structure: Structure
    examples: Examples
    taught: Array  # the positions among `examples` of the seeds
    known: Array  # the codes of the classes that can be given
    seeds: Seeds
    held_out: Array  # (n_seeds, n_known): the result for each seed's row, had its label not been given
    probabilities: Array  # (n_sample, n_known): the result for the pool rows that `sample_rows` names


def sample_rows(structure: Structure) -> Array:
    """The pool positions of the rows that stand for the table."""
    return spread_rows(len(structure.pool), SAMPLE_SIZE)
