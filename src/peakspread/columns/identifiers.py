"""Tell whole numbers that name things from those that measure them."""

import re

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.sources.names import plain_name

_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uuid|guid))\s*$|[a-z]I[dD]\s*$|^(?i:id)[_ ]")
_ROW_NUMBER = re.compile(
    r"(.* |row)?(number|num|no\.?)|.*(#|nr\.?|nummer|编号|序号)|row|idx|index( level \d+)?|unnamed: 0"
)
# Times are long and evenly spread too: seconds or finer since 1970, or 202401311200.
_TIME = re.compile(r"1\d{9}(\d{3})*|(19|20)\d\d[01]\d[0-3]\d(\d\d)*")
_LONG_DIGITS = 10  # few things are measured so finely, and those vary in length
_DRAWN_DIGITS = 7  # shorter numbers are random only if they fill their digits, as 1000 to 9999
_EVEN_VALUES = 80  # with fewer, a bell passes for flat
_KUIPER_LIMIT = 2.3  # one uniform sample in a thousand exceeds it


def counts_rows(name: str, numbers: Array, n_seen: int, n_values: int) -> bool:
    """Whether these sorted numbers, out of `n_seen` of a column's `n_values`, number the rows."""
    gaps = np.diff(numbers)
    if not gaps.all():
        return False
    # They nearly fill their range, or chance would have repeated ten of them.
    span = max(1.1 * n_values, n_seen**2 / 20)
    # Numbering often jumps between sites or classes, as in 1001, 1002, 2001, which would leak the class.
    crowded = len(numbers) >= 10 and np.sort(gaps)[: len(gaps) - len(gaps) // 10].sum() < span
    return bool(crowded or _ROW_NUMBER.fullmatch(plain_name(name)))


def are_codes(name: str, numbers: Array) -> bool:
    """Whether the name says so, or the sorted numbers are drawn at random or as long as phone numbers."""
    if _IDENTIFIER.search(name):
        return True
    if numbers[-1] < 1_000:
        return False
    distinct = np.unique(numbers)
    first, last = (f"{number:.0f}" for number in distinct[[0, -1]])
    is_sparse = distinct[-1] - distinct[0] > 10 * len(distinct)
    if len(distinct) < 10 or not is_sparse or (_TIME.fullmatch(first) and _TIME.fullmatch(last)):
        return False
    if len(last) < 16 and np.mean(distinct % 10 == 0) > 0.5:  # rounded, as amounts are
        return False
    if distinct[0] > 0 and len(first) >= max(_LONG_DIGITS, len(last) - 1) and _one_length(distinct):
        return True
    if len(last) >= _DRAWN_DIGITS:
        return _are_even(distinct, distinct[0], distinct[-1])
    top = 10.0 ** len(last)
    return len(distinct) > 0.98 * len(numbers) and _are_even(
        distinct, top / 10 * (len(first) == len(last)), top
    )


def _one_length(numbers: Array) -> bool:
    return bool(np.bincount(np.log10(numbers).astype(int)).max() > 0.9 * len(numbers))


def _are_even(numbers: Array, low: float, high: float) -> bool:
    """Kuiper's test of a uniform draw, which must also reach both ends."""
    n = len(numbers)
    shares = (numbers - low) / (high - low)
    reaches_ends = 0 <= shares[0] < 7 / n and shares[-1] > 1 - 7 / n
    return bool(
        n >= _EVEN_VALUES and reaches_ends and np.ptp(shares - np.arange(n) / n) < _KUIPER_LIMIT / n**0.5
    )
