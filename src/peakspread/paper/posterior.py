"""What an exact method concludes about each of its points."""

from typing import NamedTuple

import numpy as np

from peakspread.model.novelty import GUESS
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import fade


class Posterior(NamedTuple):
    probabilities: Array  # (n_points, n_classes); each row sums to 1
    isolated: Array  # (n_points,) no path leads from the point to a label


def with_doubt(posterior: Posterior) -> Posterior:
    """Fade, in place, the probabilities of the isolated points: their class is only a guess."""
    fade(posterior.probabilities, np.where(posterior.isolated, GUESS, 1))
    return posterior
