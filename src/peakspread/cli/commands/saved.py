"""A model file that also says how to read a table's columns, and what the classes are called."""

from pathlib import Path
from typing import Any

import peakspread
from peakspread.cli.commands.labeling import BatchLabeler
from peakspread.columns.features import Encoder, Feature
from peakspread.columns.values import Notation

_KINDS = ("number", "date", "category", "embedding", "text")


def save_labeler(labeler: BatchLabeler, path: Path) -> None:
    features = [feature._asdict() for feature in labeler.encoder.features]
    notation = labeler.encoder.notation._asdict()
    labeler.model.save(
        path, metadata={"classes": labeler.classes, "features": features, "notation": notation}
    )


def load_labeler(path: str) -> BatchLabeler:
    model = peakspread.load(path)
    metadata = model.metadata_ or {}
    if "features" not in metadata:
        return _saved_from_python(model)
    try:
        features = [Feature(**feature) for feature in metadata["features"]]
        if any(feature.kind not in _KINDS for feature in features):
            raise TypeError("unknown kind of column")
        return BatchLabeler(model, Encoder(features, Notation(**metadata["notation"])), metadata["classes"])
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged or comes from a newer peakspread: {error}") from None


def _saved_from_python(model: Any) -> BatchLabeler:
    """Its columns are numbers, under their names if it knows any and else as a .npy file has them."""
    names = getattr(model, "feature_names_in_", [f"column_{at + 1}" for at in range(model.n_features_in_)])
    vars(model).pop("feature_names_in_", None)  # from here on it gets arrays
    encoder = Encoder([Feature(str(name), "number") for name in names], Notation())
    return BatchLabeler(model, encoder, model.classes_.tolist())
