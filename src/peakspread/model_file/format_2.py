"""Format 2. Each key is spelled out here, so renaming something in the code changes no file."""

from math import isnan, nan
from typing import Any

import numpy as np

from peakspread.columns.encoder import Column, Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.values import Notation
from peakspread.model_file.classifier import pack_classifier, unpack_classifier
from peakspread.model_file.record import SavedModel
from peakspread.numerics.arrays import Array
from peakspread.predictor import Predictor

Header = dict[str, Any]


def write(model: SavedModel) -> tuple[Header, dict[str, Array]]:
    predictor = model.predictor
    classifier, arrays = pack_classifier(predictor.classifier)
    dtype = predictor.classes.dtype
    header = {
        "estimator": model.estimator,
        "parameters": model.parameters,
        "input": _write_encoder(predictor.encoder),
        "frame_columns": model.inputs,
        "classes": [name.decode("latin-1") for name in predictor.classes]
        if dtype.kind == "S"
        else predictor.classes,
        "class_dtype": "O" if dtype.kind == "T" else dtype.str,
        "classifier": classifier,
        "scaled": model.scaled,
        "accuracy": None if isnan(model.accuracy[0]) else model.accuracy,
        "importances": model.importances,
        "metadata": model.metadata,
    }
    return header, arrays


def read(header: Header, arrays: dict[str, Array]) -> SavedModel:
    classes = np.array(header["classes"], header["class_dtype"])
    estimate, low, high = header["accuracy"] or (nan, nan, nan)
    return SavedModel(
        Predictor(_read_encoder(header["input"]), unpack_classifier(header["classifier"], arrays), classes),
        header["estimator"],
        header["parameters"],
        header["frame_columns"],
        header["scaled"],
        (estimate, low, high),
        header["importances"],
        header["metadata"],
    )


def _write_encoder(encoder: Encoder | MatrixEncoder) -> Header:
    if isinstance(encoder, MatrixEncoder):
        kind = "vectors" if encoder.is_embedding else "matrix"
        return {"kind": kind, "width": encoder.width, "names": encoder.header}
    columns = [
        {
            "name": c.name,
            "kind": c.kind,
            "levels": c.levels,
            "unit": c.unit,
            "length": c.length,
            "model": c.model,
            "read_as_format_1": c.format_1,
        }
        for c in encoder.columns
    ]
    decimal, date_order = encoder.notation
    return {"kind": "table", "columns": columns, "decimal_mark": decimal, "date_order": date_order}


def _read_encoder(saved: Header) -> Encoder | MatrixEncoder:
    if saved["kind"] != "table":
        return MatrixEncoder(saved["width"], saved["kind"] == "vectors", tuple(saved["names"]))
    columns = [
        Column(c["name"], c["kind"], c["levels"], c["unit"], c["length"], c["model"], c["read_as_format_1"])
        for c in saved["columns"]
    ]
    return Encoder(columns, Notation(saved["decimal_mark"], saved["date_order"]))
