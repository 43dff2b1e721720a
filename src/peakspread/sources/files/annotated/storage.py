"""The parts of an AnnData, whether it is an .h5ad file or an object in memory. Neither is ever changed.

A matrix goes by its place in the file: "X", "layers/counts" or "obsm/X_pca".
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array

try:
    import anndata
    import h5py
    import pandas as pd
    from anndata.io import read_elem, sparse_dataset, write_elem
except ImportError:
    raise InputError(
        "An .h5ad file needs the `anndata` extra. "
        "In peakspread's source folder, run: pip install '.[anndata]'"
    ) from None


class Storage(Protocol):
    name: str

    def obs(self) -> Any:
        """A pandas frame, with a row for each cell."""

    def genes(self) -> list[str]: ...

    def loadings(self) -> Array | None:
        """The axes of the PCA, genes by components, where scanpy keeps them."""

    def matrix_keys(self) -> list[str]:
        """X, then the entries of obsm, then the layers."""

    def matrix(self, key: str) -> AbstractContextManager[Any]:
        """Yield something with a `shape`, of which a slice of rows is an array or a sparse matrix."""


class InMemory:
    """An `AnnData` object, which may be a view or be backed by a file."""

    name = "X"

    def __init__(self, data: Any) -> None:
        self._data = data

    def obs(self) -> Any:
        return self._data.obs

    def genes(self) -> list[str]:
        return [str(gene) for gene in self._data.var_names]

    def loadings(self) -> Array | None:
        loadings: Array | None = self._data.varm.get("PCs")
        return loadings

    def matrix_keys(self) -> list[str]:
        data = self._data
        has_x = data.n_vars and (data.isbacked or data.X is not None)
        return [
            *(["X"] if has_x else []),
            *(f"obsm/{name}" for name in sorted(data.obsm) if len(data.obsm[name].shape) == 2),
            *(f"layers/{name}" for name in sorted(filter(None, data.layers))),
        ]

    @contextmanager
    def matrix(self, key: str) -> Iterator[Any]:
        group, _, name = key.partition("/")
        part = getattr(self._data, group)
        yield _by_rows(part[name] if name else part)


class InFile:
    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        self.path = path

    def obs(self) -> Any:
        with self._opened() as file:
            if "encoding-type" not in file["obs"].attrs:
                raise InputError(
                    f"{self.name} has the format of anndata 0.6 or before. "
                    "Open it with `anndata.read_h5ad`, and save it again with `write_h5ad`."
                )
            return self._read(file["obs"])

    def genes(self) -> list[str]:
        with self._opened() as file:
            names = self._read(file["var"][file["var"].attrs["_index"]])
        return [str(gene) for gene in names]

    def loadings(self) -> Array | None:
        with self._opened() as file:
            return self._read(file["varm/PCs"]) if "varm/PCs" in file else None

    def matrix_keys(self) -> list[str]:
        with self._opened() as file:
            keys = ["X"] if "X" in file else []
            keys += [f"{group}/{name}" for group in ("obsm", "layers") for name in file.get(group, ())]
            return [key for key in keys if isinstance(file[key], h5py.Group) or file[key].ndim == 2]

    @contextmanager
    def matrix(self, key: str) -> Iterator[Any]:
        with self._opened() as file:
            element = file[key]
            if isinstance(element, h5py.Dataset):
                yield element
            elif _encoding(element) == ("csr_matrix", "0.1.0"):
                yield sparse_dataset(element)
            else:
                yield _by_rows(self._read(element))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with h5py.File(self.path, "r") as file:
                yield file
        except (OSError, KeyError) as error:
            raise InputError(
                f"Cannot read {self.name} as AnnData; other HDF5 formats are not supported: {error}"
            ) from None

    def _read(self, element: Any) -> Any:
        try:
            return read_elem(element)
        except MemoryError:
            raise
        except Exception as error:  # anndata keeps private its error for an encoding that it does not know
            raise InputError(
                f"Cannot read {element.name[1:]} of {self.name}: it is damaged, or a newer anndata wrote it. "
                f"Run: pip install --upgrade anndata. The one installed says: {error}"
            ) from None


def _encoding(element: Any) -> tuple[str | None, str | None]:
    return element.attrs.get("encoding-type"), element.attrs.get("encoding-version")


def _by_rows(matrix: Any) -> Any:
    """Something to take rows from. A matrix that is stored by columns has to be read whole for that."""
    if isinstance(matrix, pd.DataFrame):
        return matrix.to_numpy()
    if getattr(matrix, "format", "csr") == "csr":
        return matrix
    if hasattr(matrix, "to_memory"):
        matrix = matrix.to_memory()
    return matrix.tocsr()


def add_to_obs(path: Path, columns: pl.DataFrame) -> None:
    # The setting lets columns of pandas' own string type be written back as they came.
    with h5py.File(path, "r+") as file, anndata.settings.override(allow_write_nullable_strings=True):
        obs = read_elem(file["obs"])
        for column in columns:
            is_float = column.dtype.is_float()
            obs[column.name] = column.to_numpy() if is_float else pd.Categorical(column.to_list())
        write_elem(file, "obs", obs)
