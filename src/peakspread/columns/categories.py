"""A category's levels, and the code of each cell."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from peakspread.columns.spellings import factorized
from peakspread.columns.values import without_marks, word_keys
from peakspread.features import UNSEEN
from peakspread.numerics.arrays import Array

MAX_LEVELS = 1_000
FEW_LEVELS = 100  # past these, a level must be shared by rows to be kept


def count_levels(cells: pl.Series) -> pl.DataFrame:
    """Each `level` but the empty one, with its `count`, the most common first."""
    spellings, positions = factorized(cells)
    counts = np.bincount(positions, minlength=len(spellings))
    levels = pl.DataFrame({"level": word_keys(without_marks(spellings)), "count": counts})
    named = levels.lazy().filter(pl.col("level") != "").group_by("level").sum()
    return named.sort(["count", "level"], descending=[True, False]).collect()


def are_shared(counts: pl.DataFrame) -> bool:
    """A level tells something only where rows share it: half of them must repeat one that is kept."""
    rows = counts["count"].to_numpy()
    return bool(2 * (rows[:MAX_LEVELS] - 1).sum() >= rows.sum())


def kept_levels(counts: pl.DataFrame) -> list[str]:
    n_shared = int((counts["count"] > 1).sum())
    return ["", *counts["level"].head(min(max(n_shared, FEW_LEVELS), MAX_LEVELS)).sort()]


def level_codes(cells: pl.Series, levels: Sequence[str], marks_are_levels: bool = False) -> Array:
    spellings, positions = factorized(cells)
    keys = word_keys(spellings if marks_are_levels else without_marks(spellings)).fill_null("")
    code_of = {level: code for code, level in enumerate(levels)}
    return np.array([code_of.get(key, UNSEEN) for key in keys.to_list()], np.int32).take(positions)
