"""Today's format. Each key is spelled out here, so renaming something in the code changes no file."""

from math import isnan, nan

import numpy as np

from peakspread.columns.encoder import Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.model.classifier import Classifier
from peakspread.model_file.checks import Arrays, Json
from peakspread.model_file.classifier import pack_classifier, unpack_classifier
from peakspread.model_file.encoder import pack_encoder, unpack_encoder
from peakspread.model_file.record import SavedModel
from peakspread.predictor import Predictor

VERSION = 3


def write(model: SavedModel) -> tuple[Json, Arrays]:
    """Return the file's header and its arrays."""
    predictor = model.predictor
    classifier, arrays = pack_classifier(predictor.classifier)
    dtype = predictor.classes.dtype
    classes = (
        [name.decode("latin-1") for name in predictor.classes] if dtype.kind == "S" else predictor.classes
    )
    header = {
        "version": VERSION,
        "estimator": model.estimator,
        "parameters": model.parameters,
        "input": pack_encoder(predictor.encoder),
        "frame_columns": model.inputs,
        "classes": classes,
        "class_dtype": "O" if dtype.kind == "T" else dtype.str,
        "classifier": classifier,
        "scaled": model.scaled,
        "accuracy": None if isnan(model.accuracy[0]) else model.accuracy,
        "importances": model.importances,
        "metadata": model.metadata,
    }
    return header, arrays


def read(header: Json, arrays: Arrays) -> SavedModel:
    return assemble(header, unpack_encoder(header["input"]), unpack_classifier(header["classifier"], arrays))


def assemble(header: Json, encoder: Encoder | MatrixEncoder, classifier: Classifier) -> SavedModel:
    """Join an encoder and a classifier with the facts that the header holds about them."""
    classes = np.array(header["classes"], header["class_dtype"])
    estimate, low, high = header["accuracy"] or (nan, nan, nan)
    return SavedModel(
        Predictor(encoder, classifier, classes),
        header["estimator"],
        header["parameters"],
        header["frame_columns"],
        header["scaled"],
        (estimate, low, high),
        header["importances"],
        header["metadata"],
    )
