"""Read numbers, dates and words from cells as people write them."""

import re
from typing import NamedTuple

import polars as pl

from peakspread.columns.spellings import completed, is_text, spread
from peakspread.errors import InputError
from peakspread.sources.table import as_text

_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(,\d\d)*(\{0}\d{{3}})+(\{1}\d*)?$"  # India groups in twos
_DAY_AND_MONTH = r"^\s*(\d\d?)[-/](\d\d?)[-/](\d\d)"
_YEAR_FIRST = r"^([0-9]{4}) ?[./年년] ?([0-9]{1,2}) ?[./月월] ?([0-9]{1,2})[日일]?"
# A month, quarter or week counts as its first day.
_PERIODS = {
    r"^((?:19|20)\d\d)[-/](\d\d)$": "${1}-${2}-01",
    r"^(\d\d?)/((?:19|20)\d\d)$": "${2}-${1}-01",
    r"^([A-Za-z]{3,9})[ -]((?:19|20)\d\d)$": "1 ${1} ${2}",
    r"^(\d{4}-\d\d-\d\d)/.*": "${1}",
    **{rf"^(\d{{4}})[ -]?Q{n}$|^Q{n}[ -](\d{{4}})$": f"${{1}}${{2}}-{3 * n - 2}-01" for n in (1, 2, 3, 4)},
}
_WEEKDAY = r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? "
_TIMES = ("", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p")
_ISO = {
    "0000-00-00": "%Y-%m-%d",
    "0000-00-00 00:00:00": "%Y-%m-%d %H:%M:%S",
    "0000-00-00T00:00:00": "%Y-%m-%dT%H:%M:%S",
}
_YEAR_1000 = -354_285  # in days


class Notation(NamedTuple):
    """How a table writes what can be read in two ways. None where it does not show."""

    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"


def plain_words(cells: pl.Series) -> pl.Series:
    """Text without the spacing and letter case that a person would overlook."""
    return (
        as_text(cells).str.normalize("NFKC").str.strip_chars().str.replace_all(r"\s+", " ").str.to_lowercase()
    )


def word_keys(cells: pl.Series) -> pl.Series:
    """What the spellings of one class or category share: "Cat." is "cat", and "1.0" is "1"."""
    return plain_words(cells).str.replace(r"^(-?\d+)[.,](0|00)$|(\w)\.$", "${1}${3}")


def _number_text(cells: pl.Series) -> pl.Series:
    text = (
        cells.str.normalize("NFKC").str.replace("−", "-").str.replace_all(r"[\p{Sc}%]", "").str.strip_chars()
    )
    text = text.str.replace_all(r"[ '’](\d{3})\b", "${1}")
    return text.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", "-${1}${2}")  # as accountants write losses


def _readings(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's value if the decimal mark is a point, and if it is a comma."""
    text = _number_text(cells)

    def reading(mark: str, other: str) -> pl.Series:
        valid = ~text.str.contains(other, literal=True) | text.str.contains(_GROUPED.format(other, mark))
        bare = text.str.replace_all(other, "", literal=True).str.replace(mark, ".", literal=True)
        return bare.cast(pl.Float64, strict=False).set(~valid.fill_null(False), None)

    return reading(".", ","), reading(",", ".")


def plain_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """The quick reading of text cells: null unless a program would write the number so."""
    if decimal == ",":
        cells = cells.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def to_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """Null where a cell is no number, or where it is one like 1,234 and `decimal` is None."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64)

    def read(text: pl.Series) -> pl.Series:
        point, comma = _readings(text)
        best = comma.fill_null(point) if decimal == "," else point.fill_null(comma)
        return best if decimal else best.set((point != comma).fill_null(False), None)

    return completed(plain_numbers(cells, decimal), cells, read)


def to_days(cells: pl.Series, order: str | None) -> pl.Series:
    """Days since 1970. Null where a cell is no date, or is one like 01/02/2024 and `order` is None."""
    if cells.dtype != pl.String:
        if cells.dtype in (pl.Date, pl.Datetime):
            return cells.dt.epoch("ms") / 86_400_000
        if cells.dtype in (pl.Duration, pl.Time):
            return cells.cast(pl.Duration("ms")).to_physical() / 86_400_000
        return to_days(as_text(cells), order)
    # Most dates are ISO 8601, all of one form. Its year has four digits, which Polars does not insist on.
    pattern = _ISO.get(re.sub(r"\d", "0", str(cells.first(ignore_nulls=True))))
    days = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    if pattern:
        days = to_days(cells.str.to_datetime(pattern, time_unit="ms", strict=False), order)
        days = days.scatter((days < _YEAR_1000).arg_true(), None)
    return completed(days, cells, lambda text: _written_days(text, order))


def _written_days(cells: pl.Series, order: str | None) -> pl.Series:
    text = cells.str.strip_chars().str.replace(r"(\d)T(\d)", "${1} ${2}").str.replace(r" ?(Z|UTC|GMT)$", "")
    text = text.str.replace(_WEEKDAY, "").str.replace(_YEAR_FIRST, "${1}-${2}-${3}")
    text = text.str.replace(_DAY_AND_MONTH, "${1}/${2}/${3}").str.replace(r"^\d\d?:\d\d", "1970-01-01 ${0}")
    for period, first_day in _PERIODS.items():
        text = text.str.replace(period, first_day)
    slashes = {"dmy": ["%d/%m/%y", "%d/%m/%Y"], "mdy": ["%m/%d/%y", "%m/%d/%Y"], None: []}[order]
    dates = ["%d.%m.%y", "%d.%m.%Y", *slashes, "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%b-%y", "%d-%b-%Y"]
    shapes = {
        r"^\d{4}-\d": ["%Y-%m-%d" + time for time in _TIMES],
        r"^(\d\d?[-./ ]\w+[-./ ]|[A-Za-z]+ \d\d?,? )\d\d": [date + time for time in _TIMES for date in dates],
    }
    days = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    for shape, patterns in shapes.items():
        rest = text.str.contains(shape).arg_true()
        for pattern in patterns:
            if rest.is_empty():
                break
            found = to_days(text.gather(rest).str.to_datetime(pattern, time_unit="ms", strict=False), order)
            days, rest = days.scatter(rest, found), rest.filter(found.is_null())
    return days


def any_days(cells: pl.Series) -> pl.Series:
    """Days for the cells that are dates in either order of day and month."""
    return completed(to_days(cells, "dmy"), cells, lambda text: to_days(text, "mdy"))


def find_notation(columns: list[pl.Series], stated: Notation, separator: str | None) -> Notation:
    """Fill in what is not `stated` from the cells that can be read in only one way."""
    texts = [c.drop_nulls().cast(pl.String) for c in columns if is_text(c)]
    text = pl.concat([pl.Series(dtype=pl.String), *(spread(t, 5_000) for t in texts)])
    return Notation(stated.decimal or _find_decimal(text, separator), stated.date_order or _find_order(text))


def _find_decimal(text: pl.Series, separator: str | None) -> str | None:
    if not text.str.contains(",", literal=True).any():
        return _decimal_without_commas(text, separator)
    marked = text.filter(text.str.contains_any([",", "."]))
    point, comma = _readings(
        spread(marked, 10_000).str.replace_all(r"^[\s<>=≤≥]*(\p{L}+\.?\s)?|[^\d)-]+$", "")
    )
    lead = comma.count() - point.count()
    if lead == 0 and marked.str.contains(r"^[$£]\d+,\d{3}$").any():
        return "."  # $1,234 is no price to the tenth of a cent
    if lead == 0:
        # Spreadsheets turn to semicolons where the comma is the decimal mark.
        return "," if separator == ";" and (point != comma).any() else None
    return "," if lead > 0 else "."


def _decimal_without_commas(text: pl.Series, separator: str | None) -> str | None:
    """Points are decimal marks, unless all of them may mark thousands, as in 1.250."""
    dotted = text.filter(text.str.contains(".", literal=True)).head(10_000)
    numbers = dotted.str.extract(r"^\D*(\d+(?:\.\d{3})*\.\d+)\D*$").drop_nulls()
    if len(numbers) and numbers.str.contains(_GROUPED.format(".", ",")).all():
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
    dates = text.filter(text.str.contains(_DAY_AND_MONTH)).unique()
    lead = to_days(dates, "dmy").count() - to_days(dates, "mdy").count()
    return None if lead == 0 else "dmy" if lead > 0 else "mdy"
