"""Open a saved model."""

import os
from typing import Any

import numpy as np

from peakspread.columns.matrix import MatrixEncoder
from peakspread.estimators.peak_spreading import PeakSpreading
from peakspread.model_file import read_model
from peakspread.paper.idpc_lgc import IDPCLGC

_ESTIMATORS = {"PeakSpreading": PeakSpreading, "IDPCLGC": IDPCLGC}


def load(path: str | os.PathLike[str]) -> Any:
    """Return a saved model, ready to predict on raw rows. A damaged or newer file raises `InputError`."""
    saved = read_model(path)
    model = _ESTIMATORS[saved.estimator](**saved.parameters)
    model._loaded = saved
    model._predictor = saved.predictor
    model._inputs = saved.inputs
    model.classes_ = np.sort(saved.predictor.classes)
    model.metadata_ = saved.metadata
    model.scaled_ = saved.scaled
    model.estimated_accuracy_ = saved.accuracy[0]
    model.accuracy_interval_ = saved.accuracy[1:]

    encoder = saved.predictor.encoder
    names = encoder.header if isinstance(encoder, MatrixEncoder) else saved.inputs
    if isinstance(encoder, MatrixEncoder):
        model.n_features_in_ = encoder.width
    else:
        model.n_features_in_ = len(names or encoder.names)
    if names and None not in names:  # otherwise the columns are found by name
        model.feature_names_in_ = np.array(names, object)
    return model
