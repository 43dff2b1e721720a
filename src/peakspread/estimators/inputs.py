"""Turn any `X` into a source."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from peakspread.columns.encoder import Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.reading import origins_of
from peakspread.errors import InputError
from peakspread.estimators.matrices import check_pairs, read_matrix
from peakspread.machine import Machine
from peakspread.numerics.arrays import Matrix
from peakspread.sources.frames import as_polars, from_columns, from_records
from peakspread.sources.memory import MatrixSource, is_annotated, read_table
from peakspread.sources.source import Source, is_dask
from peakspread.sources.table import MAX_COLUMNS, MemoryTable, Table


def read_rows_to_fit(model: Any, X: Any) -> Source:
    """Also record the columns of `X` in `model`, as scikit-learn does."""
    X = _as_table(X)
    if _is_texts(X):
        X = pl.DataFrame({"text": X})
    if isinstance(X, Table):
        return X
    if _has_columns(model, X):
        return _frame_source(model, X, reset=True)
    return _matrix_source(model, X, reset=True)


def read_new_rows(model: Any, X: Any, encoder: Encoder | MatrixEncoder) -> Source:
    """Take the rows to predict. A file's columns and a dictionary's keys may come in any order."""
    if _is_texts(X):
        X = {encoder.names[0] if len(encoder.names) == 1 else "text": X}
    X = _as_table(X)
    if isinstance(X, Table):
        if not X.count_rows():
            raise InputError(f"{X.name} has no rows.")
        return X.for_model(origins_of(encoder))
    if isinstance(encoder, MatrixEncoder):
        return _matrix_source(model, X, reset=False)
    if hasattr(X, "columns"):
        return _frame_source(model, X, reset=False)
    # The rows of an array stand for those of the fitted frame.
    names = [name or f"left out {at}" for at, name in enumerate(model._inputs or encoder.names)]
    if is_dask(X):
        return _frame_source(None, X.to_dask_dataframe(columns=names), reset=False)
    cells = np.asarray(X, getattr(X, "dtype", object))
    if cells.ndim != 2 or cells.shape[1] != len(names):
        raise InputError(f"X has the shape {cells.shape}, but the model is expecting {len(names)} features.")
    columns = [column.tolist() if cells.dtype == object else column for column in cells.T]
    return _frame_source(None, pl.DataFrame(columns, names, orient="col", strict=False), reset=False)


def _as_table(X: Any) -> Any:
    """Make a `Table` of a path or of dictionaries, and a frame of a lone column. Leave the rest."""
    if isinstance(X, str) and X != "-" and not os.path.exists(X):
        raise InputError(
            f"X is one text, {X[:60]!r}, and there is no file of that name. "
            "Pass texts in a list, as in `[text]`, or rows as dictionaries, as in `{column: text}`."
        )
    if isinstance(X, str | os.PathLike) or is_annotated(X):
        return read_table(X)
    if isinstance(X, pl.LazyFrame):
        return X.collect()
    if hasattr(X, "to_batches"):  # an Arrow table
        return pl.DataFrame(X)
    if isinstance(X, Mapping) and not sparse.issparse(X):
        holds_columns = all(map(_is_column, X.values()))
        return _table_of(from_columns(X) if holds_columns else from_records([X]))
    if _is_list_of(X, Mapping):
        return _table_of(from_records(X))
    is_series = hasattr(X, "to_frame") and not hasattr(X, "columns")
    if is_series and (X.dtype == pl.String or getattr(X.dtype, "kind", "") == "O"):
        return X.to_frame()
    return X


def _is_texts(X: Any) -> bool:
    return _is_list_of(X, str)


def _is_list_of(X: Any, kind: type) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and all(isinstance(item, kind) for item in X)


def _is_column(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or len(getattr(value, "shape", ())) > 0


def _table_of(cells: pl.DataFrame) -> Table:
    table = MemoryTable("X", cells)
    table.is_frame = True
    return table


def _has_columns(model: Any, X: Any) -> bool:
    """A frame is a mere matrix if it holds pairs, or only numbers that are unnamed, sparse or very many."""
    if not hasattr(X, "columns") or model.__sklearn_tags__().input_tags.pairwise:
        return False
    is_polars = isinstance(X, pl.DataFrame)
    if not all(dtype.is_numeric() if is_polars else dtype.kind in "biuf" for dtype in X.dtypes):
        return True
    named = any(isinstance(name, str) for name in X.columns)
    return named and len(X.columns) <= MAX_COLUMNS and not hasattr(X, "sparse")


def _frame_source(model: Any, X: Any, *, reset: bool) -> Source:
    head = X._meta if is_dask(X) else X
    if reset or hasattr(model, "feature_names_in_"):
        validate_data(model, head, reset=reset, skip_check_array=True)
    if is_dask(X):
        from peakspread.sources.dask import DaskSource

        source: Source = DaskSource(X, as_polars, as_polars(head).columns)
    elif len(X):
        source = MemoryTable("X", as_polars(X))
    else:
        raise InputError(f"X has no rows (shape={X.shape}). Pass at least one.")
    source.is_frame = True
    return source


def _matrix_source(model: Any, X: Any, *, reset: bool) -> Source:
    if not is_dask(X):
        return MatrixSource(_read_matrix(model, X, reset=reset))
    from peakspread.sources.dask import DaskSource

    if X.ndim != 2:
        raise InputError(f"X must have rows and columns, but it has {X.ndim} dimensions. Reshape it.")
    if not hasattr(X, "columns") and np.isnan(X.shape[1]):
        X = X.copy().compute_chunk_sizes()
    head = X._meta if hasattr(X, "columns") else np.empty((0, X.shape[1]))
    validate_data(model, head, reset=reset, skip_check_array=True)
    return DaskSource(X, partial(_read_partition, clone(model)), [])


def _read_partition(model: Any, partition: Any) -> Matrix:
    with Machine(n_jobs=1).running():
        return read_matrix(clone(model), partition, reset=True)


def _read_matrix(model: Any, X: Any, *, reset: bool) -> Matrix:
    X = read_matrix(model, X, reset=reset)
    if model.__sklearn_tags__().input_tags.pairwise:
        check_pairs(X, model.metric, square=reset)
    return X
