"""Read lengths of time from text, in days: 32:06, 1:02:10, 2 days 03:00:00, 1h 5m and PT5M."""

import polars as pl

_SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_AMOUNT = r"\d+(?:[.,]\d+)?"
_SIXTIETHS = r"[0-5]\d(?:[.,]\d+)?"
_CLOCK = (
    r"^(?:(?<days>-?\d+) days?,? \+?)?(?<minus>-)?"
    rf"(?<hours>\d+):(?<minutes>{_SIXTIETHS})(?::(?<seconds>{_SIXTIETHS}))?$"
)
_UNITS = (
    rf"(?i)^(?<minus>-)?P?(?:(?<days>{_AMOUNT}) ?d(?:ays?)?)?[T, ]*"
    rf"(?:(?<hours>{_AMOUNT}) ?h(?:rs?|ours?)?)?[, ]*"
    rf"(?:(?<minutes>{_AMOUNT}) ?m(?:ins?|inutes?)?)?[, ]*"
    rf"(?:(?<seconds>{_AMOUNT}) ?s(?:ecs?|econds?)?)?$"
)
_TWO_PARTS = rf"^\s*(-?)(\d+):({_SIXTIETHS})\s*$"
_TIME_OF_DAY = r"^\s*([01]?\d|2[0-3]):\d\d\s*$|^\s*24:00\s*$"


def to_durations(texts: pl.Series) -> pl.Series:
    """Each text's length in days, or null. Two parts, as in 1:30, are hours and minutes."""
    texts = texts.str.strip_chars()
    return _days(texts, _CLOCK).fill_null(_days(texts, _UNITS))


def counts_minutes(texts: pl.Series) -> bool:
    """Whether some text has two parts that are no time of day, such as 32:06 or 1:23.4."""
    return bool((texts.str.contains(_TWO_PARTS) & ~texts.str.contains(_TIME_OF_DAY)).any())


def with_minutes_named(texts: pl.Series) -> pl.Series:
    """Rewrite 32:06 as 32m 06s, and leave other texts as they are."""
    return texts.str.replace(_TWO_PARTS, "${1}${2}m ${3}s")


def _days(texts: pl.Series, pattern: str) -> pl.Series:
    """Add up the pattern's groups, which are named for their units."""
    groups = texts.str.extract_groups(pattern).struct.unnest()
    parts = [
        pl.col(unit).str.replace(",", ".").cast(pl.Float64, strict=False) * seconds
        for unit, seconds in _SECONDS.items()
    ]
    has_part = pl.any_horizontal(part.is_not_null() for part in parts)
    sign = pl.when(pl.col("minus").is_null()).then(1).otherwise(-1)
    days = pl.when(has_part).then(sign * pl.sum_horizontal(parts) / _SECONDS["days"])
    return groups.select(days.alias(texts.name)).to_series()
