"""Turn the tables that a program builds into Polars frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.sources.names import column_names, listed
from peakspread.sources.shared_words import as_shared_words


def as_polars(frame: Any) -> pl.DataFrame:
    """Take a Polars or pandas frame. An index is no column."""
    names = column_names([str(name) for name in frame.columns])
    if isinstance(frame, pl.DataFrame):
        return frame.rename(dict(zip(frame.columns, names, strict=True)))
    columns = [_from_pandas(column) for _, column in frame.items()]
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def from_records(records: Sequence[Mapping[Any, Any]]) -> pl.DataFrame:
    """Take one dictionary a row. A key that a row lacks is an empty cell."""
    keys = dict.fromkeys(key for record in records for key in record)
    return from_columns({key: [record.get(key) for record in records] for key in keys})


def from_columns(columns: Mapping[Any, Any]) -> pl.DataFrame:
    """Take a dictionary with a list, an array or a series for each column."""
    if len({len(values) for values in columns.values()}) > 1:
        lengths = [f"{name} has {len(values):,}" for name, values in columns.items()]
        raise InputError(f"The columns of X differ in length: {listed(lengths)}.")
    names = column_names([str(name) for name in columns])
    return pl.DataFrame(dict(zip(names, map(_from_values, columns.values()), strict=True)))


def _from_values(values: Any) -> pl.Series:
    import pyarrow as pa

    if hasattr(values, "iloc"):
        return _from_pandas(values)
    if isinstance(values, pl.Series):
        return values
    try:
        return pl.Series(pa.array(list(values), from_pandas=True))
    except (pa.ArrowException, pl.exceptions.PolarsError, OverflowError, UnicodeEncodeError):
        # Values of mixed types are read as the cells of a CSV file would be.
        return pl.Series(
            [None if _is_missing(value) else _as_text(value) for value in values], dtype=pl.String
        )


def _as_text(value: Any) -> str:
    """Python's strings can hold half of a surrogate pair, as of an emoji that was cut. It becomes "?"."""
    return str(value).encode(errors="replace").decode()


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and np.isnan(value))


def _from_pandas(column: Any) -> pl.Series:
    import pandas as pd
    import pyarrow as pa

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(values=column.to_numpy(), nan_to_null=True)
    if isinstance(column.dtype, pd.CategoricalDtype):  # also of numbers, which are then no quantities
        levels = pl.Series([*map(_as_text, column.cat.categories), None], dtype=pl.Categorical)
        return levels.gather(column.cat.codes.to_numpy())
    if column.dtype == object and (words := as_shared_words(column)) is not None:
        return words
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        return pl.Series(pa.array(column, from_pandas=True))
    except (pa.ArrowException, pl.exceptions.PolarsError, OverflowError, UnicodeEncodeError):
        # Objects of mixed types are read as the cells of a CSV file would be.
        return pl.Series(column.astype(object).map(_as_text, na_action="ignore").astype("string"))
