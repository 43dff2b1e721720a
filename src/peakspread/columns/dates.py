"""Read dates and times from cells, as days since 1970."""

import re

import polars as pl

from peakspread.columns.spellings import completed
from peakspread.sources.table import as_text

DAY_AND_MONTH = r"^\s*(\d\d?)[-/](\d\d?)[-/](\d\d)"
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


def _in_fewer_forms(cells: pl.Series) -> pl.Series:
    """Rewrite each date so that few patterns are needed to parse them all."""
    text = cells.str.strip_chars()
    text = text.str.replace(r"(\d)T(\d)", "${1} ${2}")
    text = text.str.replace(r" ?(Z|UTC|GMT)$", "")
    text = text.str.replace(_WEEKDAY, "")
    text = text.str.replace(_YEAR_FIRST, "${1}-${2}-${3}")
    text = text.str.replace(DAY_AND_MONTH, "${1}/${2}/${3}")
    text = text.str.replace(r"^\d\d?:\d\d", "1970-01-01 ${0}")
    for period, first_day in _PERIODS.items():
        text = text.str.replace(period, first_day)
    return text


def _written_days(cells: pl.Series, order: str | None) -> pl.Series:
    """Try each pattern on the cells that have its shape and are still unread."""
    text = _in_fewer_forms(cells)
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
            days = days.scatter(rest, found)
            rest = rest.filter(found.is_null())
    return days


def any_days(cells: pl.Series) -> pl.Series:
    """Days for the cells that are dates in either order of day and month."""
    return completed(to_days(cells, "dmy"), cells, lambda text: to_days(text, "mdy"))
