"""A classifier as JSON values and named arrays. The keys here are the format; the code's names are not."""

from typing import Any

import numpy as np

from peakspread.model.classifier import Classifier
from peakspread.model.ensemble import Ensemble
from peakspread.model.members import MODEL_TYPES
from peakspread.model.saving import are_positions, floats, require
from peakspread.model_file.checks import Arrays, Json
from peakspread.model_file.ensemble import ModelTypes, pack_ensemble, unpack_ensemble
from peakspread.numerics.arrays import Array
from peakspread.structure.landmark_index import LandmarkIndex
from peakspread.structure.neighbors.inverted_file import MIN_LIST
from peakspread.structure.neighbors.pairwise import Pairwise
from peakspread.structure.space import PlainSpace, Space
from peakspread.structure.space.blocks import Block
from peakspread.structure.space.scaling import Scaling


def pack_classifier(classifier: Classifier) -> tuple[Json, Arrays]:
    index = classifier.index
    arrays = {
        "landmarks/points": index.points,
        "landmarks/reach": index.reach,
        "landmarks/probabilities": classifier.ensemble.of_landmarks,
        "landmarks/isolated": classifier.isolated,
        "landmarks/classes": classifier.known,
        "space/filled_shares": index.filled_shares,
    }
    space = _pack_space(index.space, arrays)
    described = {"class_count": classifier.n_classes, "neighbors": index.n_anchors, "space": space}
    if classifier.design is not None:
        described["direct"], more = pack_ensemble(classifier)
        arrays |= more
    return described, {name: array for name, array in arrays.items() if array is not None}


def _pack_space(space: Space | PlainSpace | Pairwise, arrays: dict[str, Any]) -> Json:
    if isinstance(space, Pairwise):
        arrays["space/columns"] = space.columns
        return {"kind": "affinities" if space.affinities else "distances", "unit": space.unit}
    if isinstance(space, PlainSpace):
        arrays["space/scaling"] = np.stack([space.fill, space.spread])
        return {"kind": "exact", "cosine": space.unit_length}
    blocks = []
    for number, (columns, scaling, cosine, weight) in enumerate((space.numbers, *space.embeddings)):
        arrays[f"space/{number}/columns"] = columns
        arrays[f"space/{number}/scaling"] = np.stack([scaling.fill, scaling.origin, scaling.spread])
        arrays[f"space/{number}/missing_beyond"] = scaling.limits
        blocks.append({"asinh": scaling.compress, "cosine": cosine, "weight": weight})
    arrays["space/projection"] = space.basis
    arrays["space/shift"] = space.offset
    arrays["space/categories"] = space.categories
    return {"kind": "projected", "blocks": blocks, "indicator": space.level_weight, "radius": space.sphere}


def unpack_classifier(described: Json, arrays: Arrays, model_types: ModelTypes = MODEL_TYPES) -> Classifier:
    """Undo `pack_classifier`. Parts that do not fit together raise InputError, and missing ones KeyError."""
    points, reach, probabilities, isolated, known = (
        arrays[f"landmarks/{name}"] for name in ("points", "reach", "probabilities", "isolated", "classes")
    )
    n_classes = int(described["class_count"])
    n_anchors = int(described["neighbors"])
    require(points.ndim == 2 and reach.shape == isolated.shape == (len(points),))
    require(are_positions(known, n_classes) and probabilities.shape == (len(points), len(known)))
    require(len(known) > 0 and 1 <= n_anchors <= min(len(points), MIN_LIST) and isolated.dtype == bool)
    require(all(part.dtype in (np.float32, np.float64) for part in (points, reach, probabilities)))
    require(np.isfinite(points).all() and np.isfinite(probabilities).all())
    space = _unpack_space(described["space"], arrays, points)
    filled_shares = arrays.get("space/filled_shares")
    filled_shares = None if filled_shares is None else floats(filled_shares, filled_shares.size)
    index = LandmarkIndex(space, points, reach, n_anchors, filled_shares)
    classifier = Classifier(index, Ensemble(probabilities), isolated, known, n_classes)
    if "direct" not in described:
        return classifier
    return unpack_ensemble(classifier, described["direct"], arrays, model_types)


def _unpack_space(described: Json, arrays: Arrays, points: Array) -> Space | PlainSpace | Pairwise:
    kind = described["kind"]
    if kind in ("affinities", "distances"):
        columns = arrays.get("space/columns")
        require(columns is None or (are_positions(columns) and len(columns) == len(points)))
        return Pairwise(kind == "affinities", float(described["unit"]), columns)
    if kind == "exact":
        fill, spread = scaling = arrays["space/scaling"]
        require(scaling.shape == (2, points.shape[1]) and points.dtype == np.float64)
        return PlainSpace(fill, spread, bool(described["cosine"]))
    require(kind == "projected" and points.dtype == np.float32 and described["blocks"])
    numbers, *embeddings = (_unpack_block(block, arrays, at) for at, block in enumerate(described["blocks"]))
    basis = arrays.get("space/projection")
    offset = None
    if basis is not None:
        offset = arrays["space/shift"]
        require(basis.shape[1:] == offset.shape == points.shape[1:])
        require(basis.dtype == offset.dtype == np.float32)
    level_weight = float(described["indicator"])
    sphere = float(described["radius"])
    categories = arrays.get("space/categories")
    require(categories is None or are_positions(categories))
    return Space(numbers, level_weight, tuple(embeddings), basis, offset, sphere, categories)


def _unpack_block(described: Json, arrays: Arrays, number: int) -> Block:
    columns = arrays.get(f"space/{number}/columns")
    statistics = arrays[f"space/{number}/scaling"]
    require(statistics.ndim == 2 and len(statistics) == 3)
    require(columns is None or (are_positions(columns) and len(columns) == statistics.shape[1]))
    fill, origin, spread = np.ascontiguousarray(statistics, np.float64)
    limits = arrays.get(f"space/{number}/missing_beyond")
    require(limits is None or limits.shape == (2, len(fill)))
    scaling = Scaling(fill, origin, spread, bool(described["asinh"]), limits)
    return Block(columns, scaling, bool(described["cosine"]), float(described["weight"]))
