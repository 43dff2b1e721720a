"""The `row_check` of the forms that version 0.1 wrote. They must load for ever, so this is frozen."""

import hashlib
import re
import unicodedata

import numpy as np
import polars as pl

from peakspread.labels.keys import KeyedTable
from peakspread.numerics.arrays import Array
from peakspread.sources.table import Table, as_text, is_empty

_GROUPED = r"^[-+]?[1-9]\d{0,2}(X\d{3})+(Y\d*)?$"


def locate(keyed: KeyedTable, numbers: Array, checks: pl.Series) -> Array | None:
    """The rows that a form's `numbers` name, or None if its `checks` do not fit them."""

    def fit(rows: Array) -> bool:
        if not ((rows >= 0) & (rows < keyed.n_rows)).all():
            return False
        cells = keyed.table.pick(rows).drop(keyed.label_column or [])
        # A line that was added by hand has no check.
        return bool(((checks == "") | (checks == _row_checks(numbers, cells))).all())

    if fit(numbers):
        return numbers
    rows = _counting_empty_rows(keyed.table, numbers)
    return rows if fit(rows) else None


def _counting_empty_rows(table: Table, numbers: Array) -> Array:
    """The rows with these numbers among the rows that are not empty."""
    empty = np.concatenate([start + np.flatnonzero(is_empty(cells)) for start, cells in table.batches()])
    return np.asarray(numbers + np.searchsorted(empty - np.arange(len(empty)), numbers, side="right"))


def _row_checks(numbers: Array, cells: pl.DataFrame) -> pl.Series:
    """A digest of each row's number and cells."""
    columns = [_comparable(cells[name]) for name in sorted(cells.columns, key=_plain)]
    rows = zip(numbers.tolist(), *columns, strict=True)
    texts = (repr([cell for cell in row if cell != ""]) for row in rows)
    return pl.Series(
        [f"r{hashlib.sha256(text.encode()).hexdigest()[:10]}" for text in texts], dtype=pl.String
    )


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _comparable(cells: pl.Series) -> list[str]:
    words = as_text(cells).str.normalize("NFKC").str.strip_chars().str.replace_all(r"\s+", " ")
    words = words.str.to_lowercase().fill_null("").str.replace(r"[ t]00:00:00(\.0+)?$", "")
    numbers = _numbers(words.str.replace(",", ".", literal=True))
    return [word if number is None else f"{number:.10g}" for word, number in zip(words, numbers, strict=True)]


def _numbers(words: pl.Series) -> pl.Series:
    text = words.str.replace("−", "-").str.replace_all(r"[\p{Sc}%]", "").str.strip_chars()
    text = text.str.replace_all(r"[ '’](\d{3})\b", "${1}")
    text = text.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", "-${1}${2}")
    numbers = words.cast(pl.Float64, strict=False)
    for mark, other in (".,", ",."):
        grouped = _GROUPED.replace("X", re.escape(other)).replace("Y", re.escape(mark))
        valid = ~text.str.contains(other, literal=True) | text.str.contains(grouped)
        plain = text.str.replace_all(other, "", literal=True).str.replace(mark, ".", literal=True)
        numbers = numbers.fill_null(plain.cast(pl.Float64, strict=False).set(~valid, None))
    return numbers
