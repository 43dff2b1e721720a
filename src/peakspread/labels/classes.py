"""Tell the classes in a label column from the cells that mean "unlabeled"."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from peakspread.columns.values import MISSING, word_keys
from peakspread.errors import InputError
from peakspread.labels.labels import check_class_count
from peakspread.sources.names import counting_order, find_column, listed, matching
from peakspread.sources.table import as_text
from peakspread.stages.arrays import Array

LABEL_NAMES = ("label", "class", "target")


def find_label_column(columns: Sequence[str], stated: str | None) -> str | None:
    if stated is not None:
        return find_column(stated, columns, "--label-column")
    found = matching(LABEL_NAMES, columns)
    if len(found) > 1:
        raise InputError(f"Each of the columns {listed(found)} may hold the labels. Pass --label-column.")
    return found[0] if found else None


class Spellings:
    """The distinct cells of one label column, counted and sorted into labels and blanks."""

    def __init__(self, batches: Iterable[pl.Series], unlabeled: Sequence[str] | None, sparse: bool) -> None:
        """`sparse` says that the column may mark unlabeled rows with -1."""
        self.counts: Counter[str] = Counter()
        self.dtype: pl.DataType = pl.String()
        for cells in batches:
            self.dtype = cells.dtype
            distinct = cells.drop_nulls().alias("cell").value_counts()
            self.counts[""] += cells.null_count()
            for text, count in zip(as_text(distinct["cell"]), distinct["count"], strict=True):
                self.counts[text] += count
            check_class_count(len(self.counts) // 10)  # a class may be spelled in several ways
        self.counts = +self.counts
        blank = _keys(["", *unlabeled]) if unlabeled is not None else []
        self.keys = {
            text: key
            for text, key in zip(self.counts, _keys(list(self.counts)), strict=True)
            if not (text.strip() in MISSING if unlabeled is None else key in blank)
        }
        if sparse and unlabeled is None and len(self.keys) == len(self.counts):
            self._settle_minus_one()

    def _settle_minus_one(self) -> None:
        if set(self.keys.values()) == {"-1", "1"}:
            raise InputError(
                "The labels are just -1 and 1, so -1 may be a class or may mean unlabeled. "
                'Pass --unlabeled -1, or --unlabeled "" if it is a class.'
            )
        if 2 * sum(self.counts[text] for text, key in self.keys.items() if key == "-1") > self.counts.total():
            self.keys = {text: key for text, key in self.keys.items() if key != "-1"}

    def blanks(self) -> Counter[str]:
        blanks: Counter[str] = Counter()
        for text in sorted(self.counts.keys() - self.keys.keys()):
            blanks[text.strip()] += self.counts[text]
        return blanks


class Classes:
    """The classes of one or more label columns, in counting order."""

    def __init__(self, columns: Sequence[Spellings]) -> None:
        uses: dict[str, Counter[str]] = {}
        for column in columns:
            for text, key in column.keys.items():
                uses.setdefault(key, Counter())[text.strip()] += column.counts[text]
        check_class_count(len(uses))
        keys = sorted(uses, key=lambda key: (counting_order(key), key))
        self._codes = {key: code for code, key in enumerate(keys)}
        self.counts = np.array([uses[key].total() for key in keys], np.int64)
        # Each goes by its most common spelling, and keeps the type of its column if all can.
        names = pl.Series(
            [min(uses[key], key=lambda text: (-uses[key][text], text)) for key in keys], dtype=pl.String
        )
        self.names: list[Any] = _typed(names, [column.dtype for column in columns if column.keys]).to_list()

    def codes(self, cells: pl.Series, column: Spellings) -> Array:
        """Each cell's class, or -1."""
        codes = np.full(len(cells), -1, np.int32)
        code_of = {text: self._codes[key] for text, key in column.keys.items()}
        if code_of and cells.count():
            known = as_text(cells.drop_nulls()).replace_strict(code_of, default=-1, return_dtype=pl.Int32)
            codes[cells.is_not_null().to_numpy()] = known.to_numpy()
        return codes


def _keys(texts: Sequence[str]) -> list[str]:
    return word_keys(pl.Series(texts, dtype=pl.String)).to_list()


def _typed(names: pl.Series, dtypes: list[pl.DataType]) -> pl.Series:
    if all(dtype == pl.Boolean for dtype in dtypes):
        return names == "true"
    if all(dtype.is_numeric() for dtype in dtypes):
        return names.cast(pl.Int64 if all(dtype.is_integer() for dtype in dtypes) else pl.Float64)
    return names
