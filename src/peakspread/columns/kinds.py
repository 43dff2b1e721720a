"""Judge one column by its cells: what kind of feature it is, or why it is none."""

from math import isinf

import numpy as np
import polars as pl

from peakspread.columns.categories import MAX_LEVELS, are_shared, count_levels, kept_levels
from peakspread.columns.encoder import Column
from peakspread.columns.identifiers import are_codes, counts_rows
from peakspread.columns.quantities import are_bounds, common_unit, to_quantities
from peakspread.columns.spellings import spread
from peakspread.columns.values import any_days, filled
from peakspread.columns.vectors import as_lists, holds_vectors, usual_length, written_length
from peakspread.numerics.arrays import Array

TYPE_ROWS = 1_000  # enough to tell numbers and dates from words
GRADES = 20  # so few distinct values are a scale or a choice, and no measurement
_VECTOR_ROWS = 30
# A quick sieve: a digit before any letter, R$ 12, EUR 8.38, a day or year after a month, or array(...).
_NUMERIC = r"^[^A-Za-z]*[0-9０-９]|[$(]|[0-9,] [0-9]{2}| -?[0-9]+[.,][0-9]|[ -](19|20)[0-9]{2}$"


def judge(column: pl.Series, n_rows: int, insist: bool) -> Column | str:
    """A feature, or the reason for none. With `insist`, only what cannot be encoded is left out."""
    known = column.drop_nulls()
    if known.is_empty():
        return "empty"
    if holds_vectors(known):
        return _embedding(known, insist)
    if known.dtype.is_nested() or known.dtype in (pl.Binary, pl.Object):
        return "neither numbers nor words"
    some = spread(known, TYPE_ROWS)
    if known.dtype in (pl.Categorical, pl.Enum):
        some, known = some.cast(pl.String), known.cast(pl.String)
        if _are_plain(some):  # the type says that these numbers are no quantities
            return category(column, insist)
    if some.dtype == pl.String and not _are_plain(some):
        # Marks such as NA may fill most of a column, and leave a sample too few values to go by.
        some = some.filter(filled(some))
        some = spread(known := known.filter(filled(known)), TYPE_ROWS) if len(some) < TYPE_ROWS // 2 else some
    feature = _typed(some) if some.dtype != pl.String else _written(some)
    if feature is None:
        return category(column, insist)
    if insist or feature.kind == "embedding":
        return feature
    # A few rows are enough to accept most columns, but it takes all to reject one.
    counts = len(known), n_rows * len(known) // len(column)
    reason = _flaw(feature, some, *counts)
    if reason == "constant" and known.dtype.is_numeric():  # as many columns of a wide table nearly are
        return reason if known.min() == known.max() else feature
    reason = reason and _flaw(feature, known, *counts)
    return category(column, insist) if reason == "code" else reason or feature


def category(column: pl.Series, insist: bool) -> Column | str:
    counts = count_levels(column)
    if not insist:
        if counts.is_empty() or counts["count"][0] == len(column):
            return "constant" if len(counts) else "empty"
        if not are_shared(counts):
            return (
                "identifier" if 2 * len(counts) > counts["count"].sum() else f"over {MAX_LEVELS:,} categories"
            )
    return Column(column.name, "category", kept_levels(counts))


def _embedding(cells: pl.Series, insist: bool) -> Column | str:
    some = as_lists(spread(cells, TYPE_ROWS))
    if not (length := usual_length(some) or usual_length(as_lists(cells))):
        return "empty"
    lengths = some.list.len()
    if not insist and 2 * (lengths == length).sum() <= (lengths > 0).sum() > 0:
        return "lists of many lengths"
    return Column(cells.name, "embedding", length=length)


def _are_plain(cells: pl.Series) -> bool:
    return not cells.cast(pl.Float64, strict=False).null_count()


def _typed(cells: pl.Series) -> Column | None:
    if cells.dtype.is_temporal():
        return Column(cells.name, "date")
    return Column(cells.name, "number") if cells.dtype.is_numeric() else None


def _written(cells: pl.Series) -> Column | None:
    """The filled text cells as numbers, dates or vectors, if that is what they spell."""
    if len(cells) and _are_plain(cells):
        return Column(cells.name, "number")
    distinct = cells.unique(maintain_order=True)
    if 2 * distinct.str.contains(_NUMERIC).sum() <= len(distinct):
        return None
    if len(distinct) <= GRADES and 2 * are_bounds(distinct).sum() >= len(distinct):
        return None  # classes such as <30 and >30, which one bound would merge

    def mostly(values: pl.Series) -> bool:
        """A few stray words, or a few that recur, are to be pointed out: no reason to drop the column."""
        unread = cells.filter(values.is_null())
        few_cells = len(unread) <= max(2, len(cells) // 10) and 2 * len(unread) < len(cells)
        return few_cells or (len(distinct) > 5 * GRADES and GRADES * unread.n_unique() <= len(distinct))

    if mostly(any_days(cells)):
        return Column(cells.name, "date")
    for unit in dict.fromkeys(["", common_unit(distinct)]):
        values = to_quantities(cells, unit, ".")
        if mostly(values) or _are_flagged(cells, values):
            return Column(cells.name, "number", unit=unit)
    length = written_length(spread(cells, _VECTOR_ROWS))
    # A few pairs that recur are ranges, such as (0, 5].
    is_vector = length > 2 or (length and len(distinct) > min(GRADES, len(cells) // 2))
    return Column(cells.name, "embedding", length=length) if is_vector else None


def _are_flagged(cells: pl.Series, values: pl.Series) -> bool:
    """Distinct fractions are measurements, also beside cells like 1.5*, but not beside codes like V45.8."""
    fractions = values.filter(values % 1 > 0)
    return 2 * fractions.n_unique() > len(cells) and not cells.str.contains(r"^\s*\p{L}\d").any()


def known_values(feature: Column, cells: pl.Series) -> Array:
    values = any_days(cells) if feature.kind == "date" else to_quantities(cells, feature.unit, ".")
    numbers = values.to_numpy()
    return np.asarray(numbers[~np.isnan(numbers)])


def _flaw(feature: Column, cells: pl.Series, n_seen: int, n_values: int) -> str | None:
    """Why these numbers or dates measure nothing, if so."""
    values = known_values(feature, cells)
    if not len(values):
        return "empty"
    low, high = float(values.min()), float(values.max())
    if isinf(low) or isinf(high):
        return None  # encoding names the cell
    if low == high:
        return "constant"
    if feature.kind == "date" or not (values == np.floor(values)).all():
        return None
    values = np.sort(values)
    if counts_rows(feature.name, values, n_seen, n_values):
        return "row number"
    leading_zeros = cells.dtype == pl.String and cells.str.contains(r"^\s*0\d+\s*$").any()
    return "code" if leading_zeros or are_codes(feature.name, values) else None
