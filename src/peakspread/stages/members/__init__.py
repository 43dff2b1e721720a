"""The ensemble's members. A new one is a module here, with an entry in `FITTERS` and one in `PRIORS`."""

from peakspread.stages.examples import Seeds
from peakspread.stages.members.diffusion import fit_diffusions
from peakspread.stages.members.linear import fit_gaussian_mixture, fit_ridge
from peakspread.stages.members.member import Fitter, Prediction
from peakspread.stages.structure import Structure

FITTERS: tuple[Fitter, ...] = (fit_diffusions, fit_gaussian_mixture, fit_ridge)
# Each member's log weight before any evidence. They offset how well each kind scores by construction.
PRIORS = {
    "density diffusion": 0.8,
    "density kernel ridge": -1.3,
    "mutual diffusion": 0.0,
    "mutual kernel ridge": -2.0,
    "gaussian mixture": 1.0,
    "ridge": 1.5,
}


def fit_members(structure: Structure, seeds: Seeds) -> dict[str, Prediction]:
    """Fit every member that the structure allows."""
    members: dict[str, Prediction] = {}
    for fit in FITTERS:
        members |= fit(structure, seeds, members)
    return members
