"""The ensemble's members. A new one is a module here, with an entry in `MEMBERS`."""

from peakspread.model.members.boosting import Boosting
from peakspread.model.members.diffusion import Diffusion
from peakspread.model.members.forest import ExtraTrees
from peakspread.model.members.kernel_ridge import LearnedKernelRidge
from peakspread.model.members.logistic import LogisticRegression
from peakspread.model.members.member import Member
from peakspread.model.members.mixture import GaussianMixture
from peakspread.model.members.only_class import OnlyClass
from peakspread.model.members.self_training import SelfTraining

MEMBERS: tuple[Member, ...] = (
    OnlyClass(),
    Diffusion(),
    ExtraTrees(),
    Boosting(),
    LearnedKernelRidge(),
    LogisticRegression(),
    SelfTraining(),
    GaussianMixture(),
)

# The class that reads each kind of model from a model file.
MODEL_TYPES = {member.model_type.KIND: member.model_type for member in MEMBERS if member.model_type}
