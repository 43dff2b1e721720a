"""What a cell of a sheet can hold. Any other value is written as text, so that none of it is lost."""

from datetime import date, datetime
from decimal import Decimal
from math import isfinite
from typing import Any

from peakspread.errors import InputError

_DIGITS = 15
_TOO_LARGE = 10**15
_LONGEST_TEXT = 32_767
_FIRST_DAY = date(1900, 3, 1)  # Excel has no days before 1900, and gives that year a 29th of February


def storable(value: Any, row_number: int) -> Any:
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        raise InputError(
            f"Row {row_number:,} has a text that Excel cannot hold, of over {_LONGEST_TEXT:,} characters. "
            "Write a .csv or .parquet file."
        )
    return value if _fits(value) else str(value)


def _fits(value: object) -> bool:
    if isinstance(value, float):
        return isfinite(value)
    if isinstance(value, int):
        return abs(value) < _TOO_LARGE
    if isinstance(value, Decimal):
        return Decimal(f"{value:.{_DIGITS}g}") == value
    if isinstance(value, datetime):
        return value.tzinfo is None and value.date() >= _FIRST_DAY
    return not isinstance(value, date) or value >= _FIRST_DAY
