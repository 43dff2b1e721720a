"""The ensemble's members. A new one is a module here, with an entry in `FITTERS` and in `PRIORS`."""

from typing import NamedTuple

from peakspread.model.members.boosting import fit_boosting
from peakspread.model.members.forest import fit_forest
from peakspread.model.members.kernel_ridge import fit_kernel_ridge
from peakspread.model.members.logistic import fit_logistic
from peakspread.model.members.member import Fitter
from peakspread.model.members.self_training import fit_self_training

# The members that read the columns. The graph's come before them, and the mixture after.
FITTERS: tuple[Fitter, ...] = (
    fit_forest,
    fit_boosting,
    fit_kernel_ridge,
    fit_logistic,
    fit_self_training,
)


class Prior(NamedTuple):
    """A member's log weight before any evidence. It also offsets how well its kind scores by construction."""

    base: float  # with `stacking.USUAL_LABELS`
    growth: float = 0.0  # with the logarithm of the number of labels
    lone: float = 0.0  # with the share of the labels that are their class's only one


PRIORS = {
    "density diffusion": Prior(-0.35, -0.55, 0.2),
    "density kernel ridge": Prior(-1.3, 0.3, -0.3),
    "mutual diffusion": Prior(-0.6, 0.45, 0.3),
    "mutual kernel ridge": Prior(-0.7, 0.3, -1.6),
    "forest": Prior(1.95, -0.3, -0.75),
    "boosting": Prior(0.55, 0.2),
    "kernel ridge": Prior(1.2, -0.55, 0.55),
    "logistic": Prior(0.2, 0.25),
    "mixture": Prior(0.0, 0.0, 1.5),
    "self-training": Prior(3.5, -0.5, 1.0),
}
