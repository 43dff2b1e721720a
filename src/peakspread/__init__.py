"""Label a large table from a handful of labeled rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from peakspread.estimators.loading import load
    from peakspread.estimators.peak_spreading import PeakSpreading, suggest
    from peakspread.paper.density_peaks import DensityPeaks
    from peakspread.paper.idpc_lgc import IDPCLGC

__all__ = ["IDPCLGC", "DensityPeaks", "PeakSpreading", "load", "suggest"]

# Imported on first use, so that `peakspread --help` does not wait for scikit-learn and numba.
_HOMES = {
    "DensityPeaks": "paper.density_peaks",
    "IDPCLGC": "paper.idpc_lgc",
    "PeakSpreading": "estimators.peak_spreading",
    "load": "estimators.loading",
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
