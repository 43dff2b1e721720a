"""Check `y` against the frame that it comes with."""

import warnings
from typing import Any

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.doubts import doubt_of_dominant_label, doubt_of_typo
from peakspread.labels.labels import Labels
from peakspread.numerics.sampling import spread_rows
from peakspread.sources.source import Source, is_dask
from peakspread.sources.table import MemoryTable

_COMPARED_ROWS = 100


def check_aligned(X: Any, y: Any) -> None:
    """pandas would pair the rows by their index, and scikit-learn by their position."""
    if is_dask(X) or is_dask(y) or not all(hasattr(part, "iloc") for part in (X, y)):
        return
    if len(X) == len(y) and not X.index.equals(y.index) and X.index.isin(y.index).all():
        raise InputError(
            "X and y have the same index in different orders. Pass `y.loc[X.index]` to pair them by index, "
            "or `y.to_numpy()` to pair them by position."
        )


def warn_of_doubts(labels: Labels, n_rows: int, knows_markers: bool) -> None:
    """Real classes may have close names or very uneven sizes, and a program cannot answer a question."""
    dominant = None if knows_markers else doubt_of_dominant_label(labels, n_rows)
    for doubt in filter(None, [doubt_of_typo(labels), dominant]):
        warnings.warn(str(doubt), stacklevel=4)


def column_holding(labels: Labels, name: Any, table: Source) -> str | None:
    """The column that a `y` of this `name` was taken from. As a feature, it would give the labels away."""
    if not len(labels.rows):
        return None
    if str(name) in table.columns:
        some = slice(_COMPARED_ROWS)
        cells = table.gather(labels.rows[some])[str(name)]
        given = labels.names(some).tolist()
        # A `y` that was computed from a column has its name too, but other values.
        n_equal = sum(cell in (label, str(label)) for cell, label in zip(cells, given, strict=True))
        if 2 * n_equal > len(given):
            return str(name)
    return _column_like(labels, table) if isinstance(table, MemoryTable) else None


def _column_like(labels: Labels, table: MemoryTable) -> str | None:
    """One with a value of its own for each class, and a single other one on the unlabeled rows."""
    some = spread_rows(len(labels.rows), _COMPARED_ROWS)
    others = np.setdiff1d(spread_rows(table.count_rows(), _COMPARED_ROWS), labels.rows, assume_unique=True)
    codes = labels.targets(some).classes
    if len(others) < 2 or len(set(codes)) in (1, len(codes)):  # too few to tell it from a feature
        return None
    labeled_cells = table.gather(labels.rows[some])
    for blank in table.gather(others):
        if not blank.dtype.is_nested() and blank.dtype != pl.Object and blank.n_unique() == 1:
            cells = blank[:1].append(labeled_cells[blank.name])
            pairs = pl.DataFrame({"cell": cells, "code": np.append(-1, codes)})
            if pairs.n_unique() == pairs["cell"].n_unique() == pairs["code"].n_unique():
                return str(blank.name)
    return None
