"""Open a saved model."""

import os
from typing import Any

from peakspread.estimators.model_file import read_model
from peakspread.estimators.peak_spreading import PeakSpreading
from peakspread.paper.idpc_lgc import IDPCLGC


def load(path: str | os.PathLike[str]) -> Any:
    """Return the model that `save` wrote, ready to predict. A damaged or newer file raises ValueError."""
    return read_model(path, {"PeakSpreading": PeakSpreading, "IDPCLGC": IDPCLGC})
