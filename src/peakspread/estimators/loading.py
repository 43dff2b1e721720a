"""Open a saved model."""

import os
from typing import Any

import numpy as np

import peakspread
from peakspread.columns.matrix import MatrixEncoder
from peakspread.model_file import read_model


def load(path: str | os.PathLike[str]) -> Any:
    """Return a saved model, ready to predict on raw rows. A damaged or newer file raises `InputError`."""
    saved = read_model(path)
    model, encoder = getattr(peakspread, saved.estimator)(**saved.parameters), saved.predictor.encoder
    model._loaded, model._predictor, model._inputs = saved, saved.predictor, saved.inputs
    model.classes_, model.metadata_ = np.sort(saved.predictor.classes), saved.metadata
    model.scaled_, model.estimated_accuracy_ = saved.scaled, saved.accuracy[0]
    model.accuracy_interval_ = saved.accuracy[1:]
    names = encoder.header if isinstance(encoder, MatrixEncoder) else saved.inputs
    model.n_features_in_ = (
        encoder.width if isinstance(encoder, MatrixEncoder) else len(names or encoder.names)
    )
    if names and None not in names:  # otherwise the columns are found by name
        model.feature_names_in_ = np.array(names, object)
    return model
