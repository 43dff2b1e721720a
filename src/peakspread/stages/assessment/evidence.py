"""All that the ensemble hands over to be judged by."""

from typing import NamedTuple

from peakspread.stages.arrays import Array
from peakspread.stages.assignment import Posterior
from peakspread.stages.examples import Examples, Seeds
from peakspread.stages.structure import Structure


class Evidence(NamedTuple):
    """Probabilities here are uncalibrated, and have a column for each of the `known` classes."""

    structure: Structure
    examples: Examples
    taught: Array  # the positions among `examples` of the seeds
    known: Array  # the codes of the classes that can be given
    seeds: Seeds
    held_out: Array  # (n_seeds, n_known): the result for each seed's row, had its label not been given
    posterior: Posterior  # of the landmarks
