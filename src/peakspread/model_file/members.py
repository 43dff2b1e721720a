"""The members' models as named arrays. The keys here are the format; the code's names are not."""

import numpy as np

from peakspread.model.members.boosting import Boosted
from peakspread.model.members.forest import Forest
from peakspread.model.members.kernel_ridge import KernelRidge
from peakspread.model.members.logistic import Linear
from peakspread.model.members.member import Model
from peakspread.model.members.self_training import Discriminant
from peakspread.model_file.checks import Arrays, are_positions, floats, require
from peakspread.numerics.trees import Trees

TREE_KEYS = ("roots", "columns", "thresholds", "children", "leaf_starts", "leaf_classes", "leaf_values")


def pack_model(model: Model) -> tuple[str, Arrays]:
    """Return its kind and its arrays."""
    if isinstance(model, Forest):
        return "forest", pack_trees(model.trees)
    if isinstance(model, Boosted):
        return "boosted trees", pack_trees(model.trees) | {"intercepts": model.offsets}
    if isinstance(model, Linear):
        kind = "linear in points" if model.on_points else "linear"
        return kind, {"weights": model.slopes, "intercepts": model.offsets}
    if isinstance(model, Discriminant):
        return "linear in embeddings", {"weights": model.slopes, "intercepts": model.offsets}
    assert isinstance(model, KernelRidge)
    return "laplace kernel", {
        "scaling": np.stack([model.origin, model.scales]),
        "centers": model.centers,
        "weights": model.coefficients,
        "intercepts": model.offsets,
    }


def unpack_model(kind: str, arrays: Arrays, n_design: int, n_components: int, n_classes: int) -> Model:
    if kind == "forest":
        return Forest(unpack_trees(arrays, n_design, n_classes), n_classes)
    offsets = floats(arrays["intercepts"], n_classes)
    if kind == "boosted trees":
        return Boosted(unpack_trees(arrays, n_design, n_classes), offsets)
    if kind in ("linear", "linear in points"):
        width = n_design if kind == "linear" else n_components
        return Linear(floats(arrays["weights"], width, n_classes), offsets, on_points=kind != "linear")
    if kind == "linear in embeddings":
        return Discriminant(floats(arrays["weights"], len(arrays["weights"]), n_classes), offsets)
    require(kind == "laplace kernel" and (n_centers := len(arrays["centers"])))
    origin, scales = floats(arrays["scaling"], 2, n_design)
    centers = floats(arrays["centers"], n_centers, n_design)
    return KernelRidge(origin, scales, centers, floats(arrays["weights"], n_centers, n_classes), offsets)


def pack_trees(trees: Trees) -> Arrays:
    return dict(zip(TREE_KEYS, trees, strict=True))


def unpack_trees(arrays: Arrays, n_columns: int, n_outputs: int) -> Trees:
    trees = roots, column, threshold, child, starts, classes, values = Trees(
        *(arrays[key] for key in TREE_KEYS)
    )
    require(all(part.dtype == np.int32 for part in (roots, column, child, starts, classes)))
    require(threshold.dtype == np.float32 and threshold.shape == column.shape == child.shape)
    require(len(roots) and are_positions(roots, len(child)) and are_positions(column, n_columns))
    # Every step leads to a later node, so every row ends in a leaf.
    nodes = np.arange(len(child))
    require(np.where(child == nodes, threshold == np.inf, (nodes < child) & (child < nodes[-1])).all())
    require(len(starts) == len(child) + 1 and are_positions(starts, len(classes) + 1))
    require(are_positions(classes, n_outputs) and len(floats(values, len(classes))))
    return trees
