"""Help a model to turn itself into named arrays and back. The names are part of the model file's format.

The kernels check no bounds, so whatever comes from a file must be checked before it reaches them.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.errors import InputError
from peakspread.features.text import N_BUCKETS
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.trees import Trees
from peakspread.structure.vocabulary import Vocabulary

Arrays = dict[str, Array]

_TREE_KEYS = ("roots", "columns", "thresholds", "children", "leaf_starts", "leaf_classes", "leaf_values")


class Dimensions(NamedTuple):
    """The sizes that a saved model must fit."""

    n_design: int  # columns of the design matrix
    n_components: int  # of a point
    n_classes: int
    n_landmarks: int


def require(holds: object) -> None:
    if not holds:
        raise InputError("The model's parts do not fit together.")


def are_positions(values: Array, limit: float = np.inf) -> bool:
    """Whether `values` is a list of whole numbers from 0 to below `limit`."""
    return values.ndim == 1 and values.dtype.kind in "iu" and bool(((values >= 0) & (values < limit)).all())


def floats(values: Array, *shape: int) -> Array:
    """Return `values`, which must be finite float32 of this shape."""
    require(values.dtype == np.float32 and values.shape == shape and np.isfinite(values).all())
    return np.ascontiguousarray(values)


def pack_vocabulary(vocabulary: Vocabulary) -> Arrays:
    return {
        "buckets": vocabulary.buckets,
        "idf": vocabulary.idf,
        "usual_known_share": np.array([vocabulary.usual_known_share], np.float32),
    }


def unpack_vocabulary(arrays: Arrays) -> Vocabulary:
    buckets = arrays["buckets"]
    usual_known_share = float(floats(arrays["usual_known_share"], 1)[0])
    require(are_positions(buckets, N_BUCKETS) and usual_known_share > 0)
    return Vocabulary(buckets, floats(arrays["idf"], len(buckets)), usual_known_share)


def pack_sparse(matrix: Sparse) -> Arrays:
    return {"row_starts": matrix.indptr, "entry_columns": matrix.indices, "entry_values": matrix.data}


def unpack_sparse(arrays: Arrays, n_rows: int, n_columns: int) -> Sparse:
    """Undo `pack_sparse`, for a CSR matrix of this shape."""
    starts = arrays["row_starts"]
    columns = arrays["entry_columns"]
    require(are_positions(columns, n_columns) and are_positions(starts, len(columns) + 1))
    require(len(starts) == n_rows + 1 and (starts[:-1] <= starts[1:]).all())
    return sparse.csr_array(
        (floats(arrays["entry_values"], len(columns)), columns, starts), (n_rows, n_columns)
    )


def pack_trees(trees: Trees) -> Arrays:
    return dict(zip(_TREE_KEYS, trees, strict=True))


def unpack_trees(arrays: Arrays, n_columns: int, n_outputs: int) -> Trees:
    """Undo `pack_trees`, for trees that read `n_columns` and vote for `n_outputs`."""
    trees = Trees(*(arrays[key] for key in _TREE_KEYS))
    roots, column, threshold, child, starts, classes, values = trees
    require(all(part.dtype == np.int32 for part in (roots, column, child, starts, classes)))
    require(threshold.dtype == np.float32 and threshold.shape == column.shape == child.shape)
    require(len(roots) and are_positions(roots, len(child)) and are_positions(column, n_columns))
    # Every step leads to a later node, so every row ends in a leaf.
    nodes = np.arange(len(child))
    is_leaf = child == nodes
    require(np.where(is_leaf, threshold == np.inf, (nodes < child) & (child < nodes[-1])).all())
    require(len(starts) == len(child) + 1 and are_positions(starts, len(classes) + 1))
    require(are_positions(classes, n_outputs) and len(floats(values, len(classes))))
    return trees
