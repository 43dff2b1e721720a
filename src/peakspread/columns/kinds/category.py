"""A column of values that rows share. Each cell becomes the code of its level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from peakspread.columns.kinds.column import Column
from peakspread.columns.spellings import factorized
from peakspread.columns.values import word_keys
from peakspread.features import UNSEEN
from peakspread.numerics.arrays import Array
from peakspread.sources.missing import without_marks

MAX_LEVELS = 1_000
FEW_LEVELS = 100  # past these, a level must be shared by rows to be kept
MAX_SPELLINGS = 4 * MAX_LEVELS  # whose codes a column remembers


@dataclass(frozen=True)
class CategoryColumn(Column):
    kind = "category"
    levels: Sequence[str]  # the first is "", for an empty cell

    @classmethod
    def of(cls, name: str, counts: pl.DataFrame) -> "CategoryColumn":
        """The column with the most common of the levels that `count_levels` found."""
        n_shared = int((counts["count"] > 1).sum())
        n_kept = min(max(n_shared, FEW_LEVELS), MAX_LEVELS)
        return cls(name, ["", *counts["level"].head(n_kept).sort()])

    def encode(self, cells: pl.Series) -> Array:
        """Each cell's position in `levels`, or `UNSEEN`, as int32."""
        spellings, positions = factorized(cells)
        return self._codes(spellings).take(positions)

    def keys(self, spellings: pl.Series) -> pl.Series:
        """The level that each text spells, or null for none."""
        return word_keys(without_marks(spellings))

    def _codes(self, spellings: pl.Series) -> Array:
        """Batch after batch has the same few spellings, so their codes are worked out only once."""
        remembered = self._remembered_codes
        if len(spellings) <= MAX_SPELLINGS:
            codes = [remembered.get(spelling) for spelling in spellings.to_list()]
            if None not in codes:
                return np.array(codes, np.int32)
        code_of_level = {level: code for code, level in enumerate(self.levels)}
        new_codes = [code_of_level.get(key, UNSEEN) for key in self.keys(spellings).fill_null("").to_list()]
        if len(remembered) + len(spellings) <= MAX_SPELLINGS:
            # Threads need no lock: an entry is never removed, and all would write the same code.
            remembered.update(dict(zip(spellings.to_list(), new_codes, strict=True)))
        return np.array(new_codes, np.int32)

    @cached_property
    def _remembered_codes(self) -> dict[str | None, int]:
        return {}


def count_levels(cells: pl.Series) -> pl.DataFrame:
    """Each `level` but the empty one, with its `count`, the most common first."""
    spellings, positions = factorized(cells)
    keys = word_keys(without_marks(spellings))
    counts = pl.DataFrame({"level": keys, "count": np.bincount(positions, minlength=len(spellings))})
    totals = counts.lazy().filter(pl.col("level") != "", pl.col("count") > 0).group_by("level").sum()
    return totals.sort(["count", "level"], descending=[True, False]).collect()
