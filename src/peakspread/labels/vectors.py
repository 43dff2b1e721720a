"""Read the partial labels that Python callers pass as `y`."""

from collections.abc import Sequence
from numbers import Number
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from peakspread.errors import InputError
from peakspread.labels.labels import Labels, make_labels
from peakspread.sources.source import is_dask
from peakspread.stages.arrays import Array


class _Part(NamedTuple):
    """The labels in a run of rows."""

    n_rows: int
    rows: Array
    codes: Array
    classes: Array


def read_labels(y: Any, n_rows: int) -> Labels:
    """Find the labeled rows: all but -1 and NaN among numbers, and None, NaN and "" among strings."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    parts = _read_partitions(y) if is_dask(y) else [_read_part(y)]
    starts = np.cumsum([0, *(part.n_rows for part in parts)])
    if starts[-1] != n_rows:
        raise InputError(
            f"X has {n_rows} rows but y has {starts[-1]}. Pass one label a row, with None where unknown."
        )
    found = [(start, part) for start, part in zip(starts, parts, strict=False) if len(part.rows)]
    if not found:
        return Labels()
    classes = np.unique(np.concatenate([part.classes for _, part in found]))
    return make_labels(
        np.concatenate([start + part.rows for start, part in found]),
        np.concatenate([np.searchsorted(classes, part.classes)[part.codes] for _, part in found]),
        classes,
    )


def _read_partitions(y: Any) -> Sequence[_Part]:
    """Only the labeled rows of a Dask `y` are collected."""
    from dask.base import compute
    from dask.delayed import delayed

    if y.shape[1:] not in ((), (1,)):
        raise InputError("y must be one column of labels.")
    partitions = np.ravel(np.array(y.to_delayed(), object))
    return list(compute(*map(delayed(_read_part), partitions)))


def _read_part(y: Any) -> _Part:
    n_rows, rows, values = labeled_values(y)
    if values.dtype.kind == "f" and (np.isinf(values).any() or (values % 1).any()):
        raise InputError("Unknown label type: y is continuous or infinite. Labels must name classes.")
    classes, codes = np.unique(values, return_inverse=True)
    return _Part(n_rows, rows, codes.astype(np.int32), classes)


def labeled_values(y: Any) -> tuple[int, Array, Array]:
    """Return the length of `y`, its labeled rows and their values."""
    if np.ma.is_masked(y):
        y = y.tolist()  # which gives None for a masked label
    series = nw.from_native(y, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        # Nulls go first: NumPy would turn nullable integers into floats.
        present = np.flatnonzero(~series.is_null().to_numpy())
        _, rows, values = labeled_values(series.drop_nulls().to_numpy())
        return len(series), present[rows], values
    # In a list, NumPy would turn a NaN or -1 among strings into text.
    y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if y.ndim != 1:
        from sklearn.utils.validation import column_or_1d

        y = column_or_1d(y, warn=True)
    y = y.astype(object) if hasattr(y.dtype, "na_object") else y
    if y.dtype.kind == "O":
        rows = np.flatnonzero([not _is_blank(value) for value in y])
        return len(y), rows, _of_one_kind(y[rows])
    if y.dtype.kind in "SUT":  # storing -1 or NaN in such an array has turned it into text
        rows = np.flatnonzero(~np.isin(y, np.array(["", "-1", "nan"], y.dtype.kind)))
    else:
        rows = np.flatnonzero((y == y) & (y != -1))
    return len(y), rows, y[rows]


def _is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value
    # NaN differs from itself, and pandas' NA answers with neither True nor False.
    same = value == value
    return value is None or not isinstance(same, bool | np.bool_) or not same or value == -1


def _of_one_kind(values: Array) -> Array:
    if all(isinstance(value, str) for value in values):
        return values
    if all(isinstance(value, Number | np.bool_) for value in values):
        return np.array(values.tolist())
    kinds = " and ".join(sorted({type(value).__name__ for value in values}))
    raise InputError(f"Unknown label type: y holds {kinds}. Use only strings or only numbers as labels.")
