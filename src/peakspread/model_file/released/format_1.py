"""Migrate a file of format 1. Its model was fitted on one matrix, which the command made from a table."""

from math import nan
from typing import Any

import numpy as np

from peakspread.columns.encoder import KINDS, Column, Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.values import Notation
from peakspread.labels.labels import class_array
from peakspread.model_file.record import SavedModel
from peakspread.model_file.released.format_1_numbers import OldColumn, migrate_classifier
from peakspread.numerics.arrays import Array
from peakspread.predictor import Predictor

_OLD_KINDS = {
    "number": "number",
    "date": "number",
    "category": "category",
    "embedding": "embedding",
    "text": "embedding",
}


def read(header: dict[str, Any], arrays: dict[str, Array]) -> SavedModel:
    facts, metadata = header["attributes"], header["metadata"]
    classes = np.array(header["classes"], header["class_dtype"])
    if isinstance(metadata, dict) and metadata.keys() == {"classes", "features", "notation"}:
        # The command saved it, and kept the columns and the class names beside the model.
        columns = [_column(feature) for feature in metadata["features"]]
        layout = _layout(columns, metadata["features"], facts["n_features_in_"])
        predictor = Predictor(
            Encoder(sorted(columns, key=_place), Notation(**metadata["notation"])),
            migrate_classifier(header, arrays, layout),
            class_array(metadata["classes"])[classes],
        )
    else:
        encoder = MatrixEncoder(facts["n_features_in_"], header=tuple(header["feature_names"] or ()))
        predictor = Predictor(encoder, migrate_classifier(header, arrays), classes)
    low, high = facts.get("accuracy_interval_", (nan, nan))
    return SavedModel(
        predictor,
        header["estimator"],
        header["parameters"],
        scaled=facts.get("scaled_", False),
        accuracy=(facts.get("estimated_accuracy_", nan), low, high),
        metadata=header.get("saved_again_with", metadata),
    )


def _column(old: dict[str, Any]) -> Column:
    levels = ["", *(level for level in old["levels"] if level)] if old["kind"] == "category" else []
    return Column(old["name"], old["kind"], levels, old["unit"], old["length"], old["model"], format_1=True)


def _place(column: Column) -> int:
    return KINDS.index(_OLD_KINDS[column.kind])


def _layout(columns: list[Column], features: list[dict[str, Any]], width: int) -> list[OldColumn]:
    """The file does not say how long a text's vector is, but all texts share what is left of the width."""
    widths = [len(old["levels"]) or old["length"] for old in features if old["kind"] != "text"]
    text_width = (width - sum(widths)) // max(len(features) - len(widths), 1)
    return [
        OldColumn(
            _OLD_KINDS[column.kind],
            text_width if column.kind == "text" else len(column.levels) or column.length,
            [column.levels.index(level) for level in old["levels"]],
        )
        for column, old in zip(columns, features, strict=True)
    ]
