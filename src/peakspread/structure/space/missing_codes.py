"""Find numbers such as −9999 that stand for "missing"."""

import re

import numpy as np

from peakspread.numerics.arrays import Array

# A run of nines, eights or sevens as surveys and instruments write them, or the end of an integer type.
CODE = re.compile(r"99(\.9+)?|([789])\2\2+\d?(\.\d+)?|3276[78]|65535|214748364[78]|4294967295")
GAP = 2  # between a code and the real values, in their range
MAX_CODES = 3  # at either end of a column


def code_limits(sample: Array) -> Array | None:
    """Return (2, p) bounds that each column's real values lie strictly between, or None without codes."""
    limits = np.array([[-np.inf], [np.inf]]).repeat(sample.shape[1], axis=1)
    columns = sample.T if sample.shape[1] > 16 else np.ascontiguousarray(sample.T)  # for speed
    ends = np.abs(np.array([np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)], np.float64))
    codes = [end for end in np.unique(ends[ends >= 99]) if _is_code(end)]
    for column in np.flatnonzero(np.isin(ends, codes).any(axis=0)):
        values = np.unique(columns[column].astype(np.float64))
        values = values[~np.isnan(values)]
        low, high = _leading_codes(values), _leading_codes(values[::-1])
        real = values[low : len(values) - high]
        if len(real) < 2:
            continue
        gap = GAP * (real[-1] - real[0])
        if low and (real[0] - values[low - 1] > gap or values[low - 1] < 0 <= real[0]):
            limits[0, column] = values[low - 1]
        if high and values[-high] - real[-1] > gap:
            limits[1, column] = values[-high]
    return limits if np.isfinite(limits).any() else None


def _leading_codes(values: Array) -> int:
    return int(np.argmin([*map(_is_code, values[:MAX_CODES]), False]))


def _is_code(value: float) -> bool:
    digits = 7 if abs(value) < 1e6 else 12  # a float32 has lost the others
    return bool(CODE.fullmatch(f"{abs(value):.{digits}g}"))
