"""Check the arrays of a model file. The kernels check no bounds, so all that reaches them must fit."""

from typing import Any

import numpy as np

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array

Json = dict[str, Any]
Arrays = dict[str, Array]


def require(holds: object) -> None:
    if not holds:
        raise InputError("The model's parts do not fit together.")


def are_positions(values: Array, limit: float = np.inf) -> bool:
    return values.ndim == 1 and values.dtype.kind in "iu" and bool(((values >= 0) & (values < limit)).all())


def floats(values: Array, *shape: int) -> Array:
    """Return `values`, which must be finite float32 of this shape."""
    require(values.dtype == np.float32 and values.shape == shape and np.isfinite(values).all())
    return np.ascontiguousarray(values)
