"""Find how a table writes the numbers and dates that can be read in two ways."""

import polars as pl

from peakspread.columns.dates import DAY_AND_MONTH, to_days
from peakspread.columns.numbers import GROUPED, both_readings
from peakspread.columns.spellings import is_text, spread
from peakspread.columns.values import Notation
from peakspread.errors import InputError


def find_notation(columns: list[pl.Series], stated: Notation, separator: str | None) -> Notation:
    """Fill in what is not `stated` from the cells that can be read in only one way."""
    samples = [spread(column.drop_nulls(), 5_000).cast(pl.String) for column in columns if is_text(column)]
    text = pl.concat([pl.Series(dtype=pl.String), *samples])
    return Notation(stated.decimal or _find_decimal(text, separator), stated.date_order or _find_order(text))


def _find_decimal(text: pl.Series, separator: str | None) -> str | None:
    if not text.str.contains(",", literal=True).any():
        return _decimal_without_commas(text, separator)
    marked = text.filter(text.str.contains_any([",", "."]))
    without_units = spread(marked, 10_000).str.replace_all(r"^[\s<>=≤≥]*(\p{L}+\.?\s)?|[^\d)-]+$", "")
    point, comma = both_readings(without_units)
    if comma.count() != point.count():
        return "," if comma.count() > point.count() else "."
    if marked.str.contains(r"^[$£]\d+,\d{3}$").any():
        return "."  # $1,234 is no price to the tenth of a cent
    # Spreadsheets turn to semicolons where the comma is the decimal mark.
    return "," if separator == ";" and (point != comma).any() else None


def _decimal_without_commas(text: pl.Series, separator: str | None) -> str | None:
    """Points are decimal marks, unless all of them may mark thousands, as in 1.250."""
    dotted = text.filter(text.str.contains(".", literal=True)).head(10_000)
    numbers = dotted.str.extract(r"^\D*(\d+(?:\.\d{3})*\.\d+)\D*$").drop_nulls()
    if len(numbers) and numbers.str.contains(GROUPED.format(".", ",")).all():
        if numbers.str.contains(r"\..*\.").any():
            return ","
        if separator == ";":
            raise InputError(
                f"{numbers[0]!r} may have a decimal point or a thousands point. "
                "Write the numbers without thousands marks, or say which.",
                *("decimal point", "decimal comma"),
            )
    return "." if len(dotted) else None


def _find_order(text: pl.Series) -> str | None:
    dates = text.filter(text.str.contains(DAY_AND_MONTH)).unique()
    n_day_first = to_days(dates, "dmy").count()
    n_month_first = to_days(dates, "mdy").count()
    if n_day_first == n_month_first:
        return None
    return "dmy" if n_day_first > n_month_first else "mdy"
