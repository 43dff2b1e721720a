"""The interface that the ensemble's members share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.examples import Seeds
from peakspread.stages.structure import Structure


class Prediction(NamedTuple):
    """One member's class probabilities."""

    of_cells: Array  # (n_cells, n_classes)
    held_out: Callable[[Array], Array]  # for the chosen labels, each as if it had not been given


# Fits one member, or several that share their work, and returns them by name. It may read earlier ones.
Fitter = Callable[[Structure, Seeds, dict[str, Prediction]], dict[str, Prediction]]


def typical_lead(scores: Array) -> float:
    """The median gap between a line's best two scores, which puts different members on one scale."""
    best = np.partition(scores, -2, axis=1)[:, -2:]
    return max(float(np.median(best[:, 1] - best[:, 0])), 1e-6)
