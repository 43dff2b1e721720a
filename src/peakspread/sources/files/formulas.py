"""Keep a spreadsheet that opens a CSV file from running its text as formulas.

The remedy is the usual one for "CSV injection": an apostrophe before the cell.
"""

import polars as pl

from peakspread.sources.table import flat

_FORMULA = r"^'*\s*[-+=@＝＋－＠]"  # with apostrophes too, so that removing one is always right
_HARMLESS = r"^\s*(?:[-+=@]+|[-+][\d.,]+(?:[eE][-+]?\d+)?\s*%?)\s*$"  # a number, or signs alone


def guarded(cells: pl.Series) -> pl.Series:
    if not isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum):
        return cells
    text = cells.cast(pl.String)
    if not (risky := text.str.contains(_FORMULA)).any():
        return cells
    return ("'" + text).zip_with((risky & ~text.str.contains(_HARMLESS)).fill_null(False), text)


def unguarded(cells: pl.Series) -> pl.Series:
    """Take off the apostrophes that `guarded` put on."""
    if cells.dtype != pl.String:
        return cells
    return cells.str.strip_prefix("'").zip_with(cells.str.contains(_FORMULA).fill_null(False), cells)


def guarded_table(cells: pl.DataFrame) -> pl.DataFrame:
    names = guarded(pl.Series(cells.columns, dtype=pl.String))
    return pl.DataFrame(
        [guarded(column).alias(name) for name, column in zip(names, flat(cells), strict=True)]
    )
