"""Judge one column by its cells: what kind of feature it is, or why it is none."""

import numpy as np
import polars as pl

from peakspread.columns.identifiers import are_codes, are_row_numbers, are_whole
from peakspread.columns.kinds import CategoryColumn, Column, NumberColumn, ScalarColumn, recognize
from peakspread.columns.kinds.category import MAX_LEVELS, count_levels
from peakspread.columns.sample import SAMPLE_CELLS
from peakspread.columns.spellings import spread
from peakspread.columns.vectors import as_lists, holds_vectors
from peakspread.numerics.arrays import Array

_CODES = "codes"


def judge(cells: pl.Series, n_rows: int, insist: bool) -> Column | str:
    """Return the feature, or the reason for none. `cells` are spread over the table's `n_rows`.

    With `insist`, only a column that cannot be encoded is left out.
    """
    if cells.null_count() == len(cells):
        return "empty"
    column = recognize(cells)
    if column is None:
        if holds_vectors(cells):
            return "empty"
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
            return "neither numbers nor words"
        return judge_as_category(cells, insist)
    if insist:
        return column
    if holds_vectors(cells) and _have_many_lengths(cells, column.length):
        return "lists of many lengths"
    if isinstance(column, ScalarColumn):
        return _judge_scalars(column, cells, n_rows)
    return column


def judge_as_category(cells: pl.Series, insist: bool) -> Column | str:
    levels = count_levels(cells)
    if insist:
        return CategoryColumn.of(cells.name, levels)
    counts = levels["count"].to_numpy()
    if not len(counts):
        return "empty"
    if counts[0] == len(cells):
        return "constant"
    # A level tells something only where rows share it, so half of the rows must repeat one that is kept.
    n_repeats = (counts[:MAX_LEVELS] - 1).sum()
    if 2 * n_repeats >= counts.sum():
        return CategoryColumn.of(cells.name, levels)
    return "identifier" if 2 * len(counts) > counts.sum() else f"over {MAX_LEVELS:,} categories"


def known_values(column: ScalarColumn, cells: pl.Series) -> Array:
    """The numbers of those cells that have one."""
    values = column.read_leniently(cells).to_numpy()
    return np.asarray(values[~np.isnan(values)])


def _have_many_lengths(cells: pl.Series, usual_length: int) -> bool:
    lengths = as_lists(spread(cells.drop_nulls(), SAMPLE_CELLS)).list.len()
    n_filled = (lengths > 0).sum()
    return n_filled > 0 and 2 * (lengths == usual_length).sum() <= n_filled


def _judge_scalars(column: ScalarColumn, cells: pl.Series, n_rows: int) -> Column | str:
    # A few cells are enough to accept most columns, but it takes all of them to reject one.
    known = cells.drop_nulls()
    some = spread(known, SAMPLE_CELLS)
    share_seen = len(cells) / n_rows
    flaw = _flaw(column, some, share_seen * len(some) / len(known))
    if flaw == "constant" and known.dtype.is_numeric():  # as many columns of a wide table nearly are
        return flaw if known.min() == known.max() else column
    if flaw and len(some) < len(known):
        flaw = _flaw(column, known, share_seen)
    if flaw == _CODES:
        return judge_as_category(cells, insist=False)
    return flaw or column


def _flaw(column: ScalarColumn, cells: pl.Series, share_seen: float) -> str | None:
    """Why these numbers or dates measure nothing, if so."""
    values = known_values(column, cells)
    if not len(values):
        return "empty"
    if values.min() == values.max() and np.isfinite(values[0]):  # encoding names an infinite cell
        return "constant"
    if not isinstance(column, NumberColumn) or not are_whole(values):
        return None
    if are_row_numbers(column.name, values, share_seen):
        return "row number"
    return _CODES if are_codes(cells, values) else None
