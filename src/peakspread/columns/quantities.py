"""Read what a measurement says beside its number: a unit, a percent sign, a bound."""

import polars as pl

from peakspread.columns.numbers import plain_numbers, to_numbers
from peakspread.columns.spellings import completed
from peakspread.sources.missing import has_value

_UNIT = r"\d\s*([\p{L}°‰][\p{L}/²³]{0,9})\s*$"
_CURRENCY = r"^\s*(\p{L}{1,3}\.?)\s-?[\d ']+[.,]\d"  # EUR 8.38, but not Lot 8
_BOUND = r"^\s*([<>＜＞]=?|=[<>]|[≤≥≦≧⩽⩾~≈])|\+\s*$"
_PERCENT = "[%％﹪٪]"
_SIGN = rf"{_PERCENT}|\b[A-Z]{{1,3}}\$"  # as in R$ and US$


def common_unit(cells: pl.Series) -> str:
    units = cells.str.extract(_UNIT).fill_null(cells.str.extract(_CURRENCY)).drop_nulls()
    return str(units.mode().sort()[0]) if len(units) else ""


def are_bounds(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_BOUND)


def to_quantities(cells: pl.Series, unit: str, decimal: str | None, percent: float = 100) -> pl.Series:
    """Null where a cell is no number. "12%" is 0.12, as a spreadsheet stores it, and "<5" is its bound."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64)

    def read(text: pl.Series) -> pl.Series:
        if not has_value(text).any():
            return text.cast(pl.Float64, strict=False)
        bare = text.str.replace(_BOUND, "").str.replace(_SIGN, "").str.strip_chars()
        numbers = to_numbers(bare.str.strip_suffix(unit).str.strip_prefix(unit), decimal)
        return (numbers / percent).zip_with(text.str.contains(_PERCENT).fill_null(False), numbers)

    return completed(plain_numbers(cells, decimal), cells, read)


def lack_percent_sign(cells: pl.Series, values: pl.Series) -> pl.Series:
    """The bare numbers among percentages, where 0.5 or 13 may be meant either way."""
    marked = cells.str.contains(_PERCENT).fill_null(False)
    # A sheet's own percentages are bare fractions, with at most a few typed cells among them.
    largest = 0 if 2 * marked.sum() > values.count() else 1
    return (~marked & (values.fill_nan(0).abs() > largest)).fill_null(False) if marked.any() else marked
