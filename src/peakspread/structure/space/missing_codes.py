"""Find numbers such as −9999 and 1e20, which stand for "missing", and such as 999, which may."""

import re
from collections.abc import Callable

import numpy as np

from peakspread.numerics.arrays import Array

GAP = 2  # between a code and the column's other values, in their range
MAX_CODES = 3  # at either end of a column
HUGE = 1e15
# A run of nines, eights or sevens, as surveys and instruments write them: 99, 999.9, 998, 8888.
_RUN = re.compile(r"99(\.9+)?|([789])\2\2+\d?(\.\d+)?")
_TYPE_LIMIT = re.compile(r"3276[78]|65535|214748364[78]|4294967295")
_LARGE_ROUND = re.compile(r"10{9,}|1e\+\d+")


def code_limits(sample: Array) -> Array | None:
    """Return (2, n_columns) bounds: a value at or past one is a code for "missing". None without codes."""
    return _limits(sample, _is_code)


def doubtful_limits(sample: Array) -> Array | None:
    """Return such bounds for 999 and the like, which may be a code as well as a price."""
    return _limits(sample, _is_run)


def _is_code(value: float) -> bool:
    if abs(value) >= HUGE or (value < 0 and _is_run(value)):
        return True
    digits = _digits(value)
    return bool(_TYPE_LIMIT.fullmatch(digits) or _LARGE_ROUND.fullmatch(digits))


def _is_run(value: float) -> bool:
    return bool(_RUN.fullmatch(_digits(value)))


def _digits(value: float) -> str:
    precision = 7 if abs(value) < 1e6 else 12  # a float32 has lost the others
    return f"{abs(value):.{precision}g}"


def _limits(sample: Array, looks_like_code: Callable[[float], bool]) -> Array | None:
    columns = sample.T if sample.shape[1] > 16 else np.ascontiguousarray(sample.T)  # for speed
    ends = np.array([np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)], np.float64)
    suspects = [end for end in np.unique(ends[np.abs(ends) >= 99]) if looks_like_code(end)]
    limits = np.array([[-np.inf], [np.inf]]).repeat(sample.shape[1], axis=1)
    for column in np.flatnonzero(np.isin(ends, suspects).any(axis=0)):
        values = np.unique(columns[column].astype(np.float64))
        limits[:, column] = _column_limits(values[~np.isnan(values)], looks_like_code)
    return limits if np.isfinite(limits).any() else None


def _column_limits(values: Array, looks_like_code: Callable[[float], bool]) -> tuple[float, float]:
    """The innermost code at each end of these ascending, distinct values, if it stands apart."""
    n_low = _count_leading(values, looks_like_code)
    n_high = _count_leading(values[::-1], looks_like_code)
    others = values[n_low : len(values) - n_high]
    low = -np.inf
    high = np.inf
    if len(others) < 2:
        return low, high
    gap = GAP * (float(others[-1]) - float(others[0]))
    if n_low:
        code = float(values[n_low - 1])
        if float(others[0]) - code > gap or code < 0 <= others[0]:
            low = code
    if n_high:
        code = float(values[-n_high])
        if code - float(others[-1]) > gap:
            high = code
    return low, high


def _count_leading(values: Array, looks_like_code: Callable[[float], bool]) -> int:
    """How many of the first values look like codes, or 0 if more than `MAX_CODES` do."""
    looks = [looks_like_code(value) for value in values[: MAX_CODES + 1]]
    return 0 if all(looks) else looks.index(False)
