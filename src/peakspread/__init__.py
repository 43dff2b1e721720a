"""Label a large table from a handful of labeled rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from peakspread.errors import InputError

if TYPE_CHECKING:
    from peakspread.estimators.folds import LabeledFolds
    from peakspread.estimators.loading import load
    from peakspread.estimators.peak_spreading import PeakSpreading, suggest
    from peakspread.paper.density_peaks import DensityPeaks
    from peakspread.paper.idpc_lgc import IDPCLGC
    from peakspread.sources.memory import read_table

__version__ = "0.2.0"
__all__ = [
    "IDPCLGC",
    "DensityPeaks",
    "InputError",
    "LabeledFolds",
    "PeakSpreading",
    "load",
    "read_table",
    "suggest",
]

# Imported on first use, so that the command does not wait for scikit-learn.
_HOMES = {
    "DensityPeaks": "paper.density_peaks",
    "IDPCLGC": "paper.idpc_lgc",
    "LabeledFolds": "estimators.folds",
    "PeakSpreading": "estimators.peak_spreading",
    "load": "estimators.loading",
    "read_table": "sources.memory",
    "suggest": "estimators.peak_spreading",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"peakspread.{_HOMES[name]}"), name)
    if name in ("baselines", "plot"):
        return import_module(f"peakspread.{name}")
    raise AttributeError(f"module 'peakspread' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "baselines", "plot"]
