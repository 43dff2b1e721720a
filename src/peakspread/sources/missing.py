"""The one vocabulary of missing values: what programs and people write where a cell has no value.

Saved models read cells by it. Before a change, `model_file/released/` must keep today's words for them.
"""

import re

import polars as pl

# What programs write for an empty cell. These are pandas' own, so a file and its frame are read alike.
MARKS = frozenset(
    [
        *("", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "<NA>", "None", "null", "NULL"),
        *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
    ]
)
# These may be meant as words, but never as a number or a date: ?, dashes, NA in any case, #DIV/0!.
_PLACEHOLDER = r"^(?i:|\?|-+|–|—|\.|n/?a|nan|nat|null|none|\\n|#[a-z/0]+[!?]?)$"
_MARK_LIST = pl.Series(sorted(MARKS)).implode()


def is_placeholder(text: str) -> bool:
    """Whether a text is one of the `MARKS`, or another stand-in for no value, such as `?` or `-`."""
    return text in MARKS or bool(re.match(_PLACEHOLDER, text.strip()))


def has_value(cells: pl.Series) -> pl.Series:
    """For each text cell, whether it is neither null nor a placeholder."""
    is_missing = without_marks(cells).str.strip_chars().str.contains(_PLACEHOLDER)
    return ~is_missing.fill_null(True)


def without_marks(cells: pl.Series) -> pl.Series:
    """Text cells, with null in place of the `MARKS`."""
    marked = cells.is_in(_MARK_LIST).arg_true()
    return cells.clone().scatter(marked, None)
