"""Migrate a file of format 1. Its model was fitted on one matrix, which the command made from a table."""

from math import nan
from typing import Any

import numpy as np

from peakspread.columns.encoder import Encoder
from peakspread.columns.kinds import KINDS, CategoryColumn, Column
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.values import Notation
from peakspread.labels.annotations import class_array
from peakspread.model_file.record import SavedModel
from peakspread.model_file.released.format_1_columns import read_column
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
    facts = header["attributes"]
    metadata = header["metadata"]
    classes = np.array(header["classes"], header["class_dtype"])
    if isinstance(metadata, dict) and metadata.keys() == {"classes", "features", "notation"}:
        # The command saved it, and kept the columns and the class names beside the model.
        columns = [read_column(feature) for feature in metadata["features"]]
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


def _place(column: Column) -> int:
    return list(KINDS).index(_OLD_KINDS[column.kind])


def _layout(columns: list[Column], features: list[dict[str, Any]], width: int) -> list[OldColumn]:
    """The file does not say how long a text's vector is, but all texts share what is left of the width."""
    widths = [len(old["levels"]) or old["length"] for old in features if old["kind"] != "text"]
    text_width = (width - sum(widths)) // max(len(features) - len(widths), 1)
    layout = []
    for column, old in zip(columns, features, strict=True):
        if isinstance(column, CategoryColumn):
            codes = [column.levels.index(level) for level in old["levels"]]
            layout.append(OldColumn("category", len(column.levels), codes))
        else:
            column_width = text_width if column.kind == "text" else column.length
            layout.append(OldColumn(_OLD_KINDS[column.kind], column_width))
    return layout
