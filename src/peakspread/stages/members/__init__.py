"""The ensemble's members. A new one is a module here, with an entry in `FITTERS` and in `stacking.PRIORS`."""

from peakspread.stages.members.boosting import fit_boosting
from peakspread.stages.members.forest import fit_forest
from peakspread.stages.members.kernel_ridge import fit_kernel_ridge
from peakspread.stages.members.logistic import fit_logistic
from peakspread.stages.members.member import Fitter
from peakspread.stages.members.self_training import fit_self_training

# The members that read the columns. The graph's come before them, and the mixture after.
FITTERS: tuple[Fitter, ...] = (
    fit_forest,
    fit_boosting,
    fit_kernel_ridge,
    fit_logistic,
    fit_self_training,
)
