"""Migrate the numerical part of a format 1 file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from peakspread.model.classifier import Classifier
from peakspread.model_file.checks import Arrays, Json
from peakspread.model_file.released.format_2_classifier import read_classifier
from peakspread.numerics.arrays import Array


class OldColumn(NamedTuple):
    """A table column's part of the one matrix that the command fitted a format 1 model on."""

    kind: str  # "number" (dates too), "category" or "embedding" (texts too)
    width: int = 1  # in `Features.dense`: an embedding's length, or a category's entry in `n_levels`
    levels: Sequence[int] = ()  # of a category, the level code of each of its indicators


def migrate_classifier(header: Json, arrays: Arrays, layout: Sequence[OldColumn] | None = None) -> Classifier:
    """Return a classifier that predicts as the file did. Its codes are positions in `header["classes"]`.

    Without `layout` it takes the old matrix as numbers. With the old columns in table order, it takes
    `Features` that have those columns, each kind in that order.
    """
    migrated = {
        "landmarks/points": arrays["points"],
        "landmarks/reach": arrays["reach"],
        "landmarks/probabilities": arrays["distributions"],
        "landmarks/isolated": arrays["isolated"],
        "landmarks/classes": np.arange(len(header["classes"])),
    }
    if layout is not None:
        migrated["space/flat_columns"] = _flat_columns(layout)
    space, parts = _migrate_space(header["space"]["record"], _fields(header["space"], arrays))
    described = {"class_count": len(header["classes"]), "neighbors": header["n_anchors"], "space": space}
    return read_classifier(described, migrated | {f"space/{name}": part for name, part in parts.items()})


def _fields(value: Any, arrays: Arrays) -> Any:
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    return {name: _fields(part, arrays) for name, part in value["fields"].items()}


def _migrate_space(record: str, old: Json) -> tuple[Json, Json]:
    if record == "Pairwise":
        kind = "affinities" if old["affinities"] else "distances"
        return {"kind": kind, "unit": old["unit"]}, {"columns": old.get("columns")}
    if record == "PlainSpace":
        lines = np.stack([old["fill"], old["spread"]])
        return {"kind": "exact", "cosine": old["unit_length"]}, {"scaling": lines}
    scaling = old["scaling"]
    block = {"asinh": scaling["compress"], "cosine": old["unit_length"], "weight": 1}
    parts = {
        "0/columns": old["columns"],
        "0/scaling": np.stack([scaling["fill"], scaling["origin"], scaling["spread"]]),
        "projection": old["basis"],
        "shift": old["offset"],
    }
    return {"kind": "projected", "blocks": [block], "indicator": 1, "radius": old["sphere"]}, parts


def _flat_columns(layout: Sequence[OldColumn]) -> Array:
    """Find each column of the old matrix in `Features.dense`, which goes by kind."""
    kinds, found, start = ["number", "category", "embedding"], {}, 0
    for place, (kind, width, levels) in sorted(enumerate(layout), key=lambda pair: kinds.index(pair[1].kind)):
        found[place] = start + (np.array(levels, np.int64) if kind == "category" else np.arange(width))
        start += width
    return np.concatenate([found[place] for place in range(len(layout))])
