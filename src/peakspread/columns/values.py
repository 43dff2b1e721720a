"""The ways in which one value may be written: a table's notation, and the spellings of a word."""

from typing import NamedTuple

import polars as pl

from peakspread.sources.table import as_text


class Notation(NamedTuple):
    """How a table writes what can be read in two ways. None where it does not show."""

    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"


def plain_words(cells: pl.Series) -> pl.Series:
    """Text without the spacing and letter case that a person would overlook."""
    texts = as_text(cells).str.normalize("NFKC").str.strip_chars()
    return texts.str.replace_all(r"\s+", " ").str.to_lowercase()


def word_keys(cells: pl.Series) -> pl.Series:
    """What the spellings of one class or category share: "Cat." is "cat", and "1.0" is "1"."""
    return plain_words(cells).str.replace(r"^(-?\d+)[.,](0|00)$|(\w)\.$", "${1}${3}")
