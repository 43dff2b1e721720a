"""The paper's comparison methods. The sixth, 1-NN, is scikit-learn's `KNeighborsClassifier(1)`."""

from peakspread.paper.baselines.eeknn import EEKNN
from peakspread.paper.baselines.lgc import LGC, BarebonesLGC, ImprovedLGC, SparseLGC

__all__ = ["EEKNN", "LGC", "BarebonesLGC", "ImprovedLGC", "SparseLGC"]
