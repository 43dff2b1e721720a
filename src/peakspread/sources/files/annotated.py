"""An AnnData file (.h5ad): the columns of `obs`, and one embedding for each cell."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.sources.names import free_names
from peakspread.sources.table import Parts, ReadOptions, Table, batch_rows

try:
    import h5py
    import pandas as pd
    from anndata.io import read_elem, sparse_dataset, write_elem
except ImportError:
    raise InputError(
        "An .h5ad file needs the `anndata` extra. "
        "In peakspread's source folder, run: pip install '.[anndata]'"
    ) from None

MOST_DIMENSIONS = 1024  # 100,000 cells then take 400 MB
_COUNTS_A_CELL = 10_000  # the usual scale in single-cell work


class AnnotatedTable(Table):
    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        self.name, self.path = name, path
        with self._opened() as file:
            obs = read_elem(file["obs"])
            keys = [
                f"obsm/{key}" for key in file.get("obsm", ()) if isinstance(file["obsm"][key], h5py.Dataset)
            ]
            self._key = "obsm/X_pca" if "obsm/X_pca" in keys else "X" if "X" in file or not keys else keys[0]
            is_genes = self._key == "X"
            first_rows = sparse.csr_array(_matrix(file[self._key])[:1000])
            self._is_counts = is_genes and bool((first_rows.data == np.abs(first_rows.data.round())).all())
            is_wide = is_genes and first_rows.shape[1] > MOST_DIMENSIONS
            self._folding = _folding(read_elem(file["var"]).index) if is_wide else None
        names = free_names([obs.index.name or "obs_names", self._key.removeprefix("obsm/")], obs.columns)
        self._obs = pl.from_pandas(obs.reset_index(names=names[0])).cast({pl.Categorical: pl.String})
        self._width = first_rows.shape[1]
        notes = [f"The features are {self._key}{', as log-normalized counts' * self._is_counts}."]
        super().__init__(name, [*self._obs.columns, names[1]], notes)
        self.default_features = self.derived_columns = self.columns[-1:]

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with h5py.File(self.path, "r") as file:
                yield file
        except (OSError, KeyError) as error:
            raise InputError(
                f"Cannot read {self.name} as AnnData; other HDF5 formats are not supported: {error}"
            ) from None

    def _read(self) -> Iterator[pl.DataFrame]:
        obs, size = (
            self._obs.rename(dict(zip(self.header, self.columns[:-1], strict=False))),
            batch_rows(self._width // 8),
        )
        with self._opened() as file:
            matrix = _matrix(file[self._key])
            for start in range(0, obs.height, size):
                vectors = pl.Series(self.columns[-1], self._embedded(matrix[start : start + size]))
                yield obs[start : start + size].with_columns(vectors)

    def _embedded(self, rows: Any) -> Array:
        if self._is_counts:
            rows = sparse.csr_array(rows, dtype=np.float32)
            rows = (sparse.diags_array(_COUNTS_A_CELL / np.maximum(rows.sum(axis=1), 1)) @ rows).log1p()
        if self._folding is not None:
            rows = rows @ self._folding
        return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, np.float32)

    def column(self, name: str) -> Iterator[pl.Series]:
        at = self.columns.index(name)
        return iter([self._obs.to_series(at).alias(name)]) if at < self._obs.width else super().column(name)


read = AnnotatedTable


def _matrix(element: Any) -> Any:
    """Something to take rows from. A matrix that is stored by columns has to be read whole for that."""
    if isinstance(element, h5py.Dataset):
        return element
    matrix = sparse_dataset(element)
    return matrix if matrix.format == "csr" else matrix.to_memory().tocsr()


def _folding(genes: Any) -> Any:
    """Feature hashing (Weinberger et al. 2009), which roughly keeps distances.

    A gene's place depends only on its name, so a saved model applies to other files.
    """
    hashes = np.array([zlib.crc32(str(gene).encode()) for gene in genes], np.int64)
    signs = np.where(hashes >> 31, -1, 1).astype(np.float32)
    places = (np.arange(len(hashes)), hashes % MOST_DIMENSIONS)
    return sparse.csr_array((signs, places), shape=(len(hashes), MOST_DIMENSIONS))


def write(path: Path, name: str, table: Table, parts: Parts) -> None:
    """Copy the input, and add the new columns to its `obs`."""
    if not isinstance(table, AnnotatedTable):
        raise InputError(
            f"{name} would be a copy of an .h5ad input, which this is not. Write another format."
        )
    results = pl.concat(added for _, added in parts)
    shutil.copyfile(table.path, path)
    with h5py.File(path, "r+") as file:
        obs = read_elem(file["obs"])
        for column in results:
            values = column.to_list()
            obs[column.name] = column.to_numpy() if column.dtype.is_float() else pd.Categorical(values)
        write_elem(file, "obs", obs)
