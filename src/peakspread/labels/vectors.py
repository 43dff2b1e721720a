"""Read the partial labels that Python callers pass as `y`."""

from collections import Counter
from collections.abc import Iterable
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np

from peakspread.errors import InputError
from peakspread.labels.labels import Labels, check_class_count
from peakspread.labels.markers import bare, find_markers
from peakspread.labels.runs import SEVERAL, Run, coded_rows, count_values, run_of_array
from peakspread.labels.spelling import refuse_several
from peakspread.numerics.arrays import Array
from peakspread.sources.source import is_dask


def read_labels(y: Any, n_rows: int, unlabeled: Any = None, classes: Iterable[Any] | None = None) -> Labels:
    """None, NaN and "" are no labels, nor is what `unlabeled` names: by default -1, unless in `classes`."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    runs = _read_partitions(y) if is_dask(y) else [_read_run(y)]
    if (length := sum(run.n_rows for run in runs)) != n_rows:
        raise InputError(
            f"X has {n_rows} rows but y has {length}. Pass one label a row, with None where unknown."
        )
    counts = {value: count for value, count in count_values(runs).items() if not _is_blank(value)}
    if any(isinstance(value, float) and not value.is_integer() for value in counts):
        raise InputError("Unknown label type: y is continuous or infinite. Labels must name classes.")
    check_class_count(len(counts) // 2)
    listed = set(marks_of(classes) or ())
    markers = _find_markers(counts, n_rows, unlabeled, listed)
    counts = {value: count for value, count in counts.items() if _text(value) not in markers}
    if not counts:
        return Labels()
    if not listed:
        refuse_several([name for name in counts if isinstance(name, str)])
    rows, codes = coded_rows(runs, {name: code for code, name in enumerate(counts)})
    return Labels.of(rows, codes, _of_one_kind(list(counts), {run.dtype for run in runs}))


def marks_of(values: Any) -> list[str] | None:
    """One value or several as texts, so that -1, -1.0 and "-1" are the same."""
    if values is None:
        return None
    is_one = isinstance(values, str | bytes) or not isinstance(values, Iterable)
    return [_text(value) for value in ([values] if is_one else values)]


def _find_markers(counts: dict[Any, int], n_rows: int, unlabeled: Any, listed: set[str]) -> set[str]:
    if (stated := marks_of(unlabeled)) is not None:
        return set(stated)
    by_text: Counter[str] = Counter()
    for value, count in counts.items():
        by_text[_text(value)] += count
    return find_markers(by_text, n_rows, listed, in_file=False)


def _text(value: Any) -> str:
    return bare(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def _read_partitions(y: Any) -> list[Run]:
    """Only the rows that differ from the usual marker are collected."""
    from dask.base import compute
    from dask.delayed import delayed

    if y.shape[1:] not in ((), (1,)):
        raise InputError(SEVERAL.format("y is not one column"))
    partitions = np.ravel(np.array(y.to_delayed(), object))
    return list(compute(*map(delayed(_read_run), partitions)))


def _read_run(y: Any) -> Run:
    if np.ma.is_masked(y):
        y = y.tolist()  # which gives None for a masked label
    series = nw.from_native(y, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        # Nulls go first: NumPy would turn nullable integers into floats.
        is_null = series.is_null().to_numpy()
        if not is_null.any():
            return _read_run(series.to_numpy())
        run = _read_run(series.drop_nulls().to_numpy())
        codes = np.full(run.n_rows, len(run.values), np.int32)
        codes[run.rows] = run.codes
        values = [*run.values, run.usual][: codes.max(initial=-1) + 1]
        return Run(len(series), None, np.flatnonzero(~is_null), codes, values, run.dtype)
    # In a list, NumPy would turn a NaN or -1 among strings into text.
    y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if y.ndim == 2 and y.shape[1] > 1:
        raise InputError(SEVERAL.format(f"y has the shape {y.shape}, where y should be a 1d array"))
    if y.ndim != 1:
        from sklearn.utils.validation import column_or_1d

        y = column_or_1d(y, warn=True)
    run = run_of_array(y.astype(object) if hasattr(y.dtype, "na_object") else y)
    if run.dtype.kind in "SUT":  # storing NaN in such an array has turned it into text
        usual, *values = (None if value in ("nan", b"nan") else value for value in [run.usual, *run.values])
        return run._replace(usual=usual, values=values)
    return run


def _is_blank(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return not value.strip()
    # NaN differs from itself, and pandas' NA answers with neither True nor False.
    same = value == value
    return value is None or not isinstance(same, bool | np.bool_) or not same


def _of_one_kind(names: list[Any], dtypes: set[Any]) -> Array:
    if len(dtypes) == 1 and np.dtype(object) not in dtypes:
        return np.array(names, dtypes.pop())
    if all(isinstance(name, str) for name in names):
        return np.array(names, object)
    if all(isinstance(name, Number | np.bool_) for name in names):
        return np.array(names)
    if any(isinstance(name, tuple | frozenset) for name in names):
        raise InputError(SEVERAL.format("y holds lists"))
    kinds = " and ".join(sorted({type(name).__name__ for name in names}))
    raise InputError(f"Unknown label type: y holds {kinds}. Use only strings or only numbers as labels.")
