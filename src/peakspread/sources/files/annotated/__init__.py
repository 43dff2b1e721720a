"""AnnData as a table: the columns of `obs`, and a column of vectors for each matrix that is a feature."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import polars as pl

from peakspread.errors import InputError
from peakspread.sources.files.annotated.genes import GeneReader
from peakspread.sources.files.annotated.obsm import ObsmReader
from peakspread.sources.files.annotated.storage import InFile, Storage, add_to_obs
from peakspread.sources.frames import as_polars
from peakspread.sources.names import find_column, free_names, listed
from peakspread.sources.source import Origin
from peakspread.sources.table import Parts, ReadOptions, Table, batch_rows


class AnnotatedTable(Table):
    """Of the matrices, only those named in `features` are read, or else the default one.

    `origins` says, by a matrix's name, what it was in the file that a model was fitted on.
    """

    def __init__(
        self,
        name: str,
        storage: Storage,
        features: Sequence[str] = (),
        origins: Mapping[str, Origin | None] | None = None,
    ) -> None:
        self.storage = storage
        obs = _obs_columns(storage.obs())
        keys = storage.matrix_keys()
        if not keys:
            raise InputError(f"{name} has no matrix in X, obsm or layers. Export its obs as a table instead.")
        matrix_names = free_names([key.rpartition("/")[2] for key in keys], obs.columns)
        key_of = dict(zip(matrix_names, keys, strict=True))

        known = [*matrix_names, *obs.columns]
        why = "by `features`" if origins is None else "by the model"
        wanted = {find_column(one, known, why): one for one in _split(features, known)}
        default = matrix_names[keys.index("obsm/X_pca") if "obsm/X_pca" in keys else 0]
        chosen = [column for column in wanted if column in key_of] or [default]

        self._readers: dict[str, GeneReader | ObsmReader] = {}
        for column in chosen:
            reader = ObsmReader if key_of[column].startswith("obsm/") else GeneReader
            origin = (origins or {}).get(wanted.get(column, column))
            self._readers[column] = reader(storage, key_of[column], origin)

        super().__init__(name, [*obs.columns, *chosen])
        self._obs = obs.rename(dict(zip(obs.columns, self.columns, strict=False)))
        self.derived_columns = self.columns[obs.width :]
        self.default_features = list(wanted) or chosen
        self.notes += [self._readers[column].note for column in chosen if column in self.default_features]
        if not wanted and len(keys) > 1:
            others = [column for column in matrix_names if column != default]
            self.notes.append(f"These could be named as the features instead: {listed(others)}.")

    def origin_of(self, column: str) -> Origin | None:
        return self._readers[column].origin() if column in self._readers else None

    def for_model(self, origins: Mapping[str, Origin | None]) -> Self:
        table = type(self)(self.name, self.storage, list(origins), origins)
        table.folder = self.folder
        return table

    def count_rows(self) -> int:
        return self._obs.height

    def column(self, name: str) -> Iterator[pl.Series]:
        return iter([self._obs[name]]) if name in self._obs.columns else super().column(name)

    def _read(self) -> Iterator[pl.DataFrame]:
        readers = list(self._readers.values())
        # Most counts are zero, and take no room.
        size = batch_rows(sum(reader.width for reader in readers) // 8)
        with ExitStack() as stack:
            matrices = [stack.enter_context(self.storage.matrix(reader.key)) for reader in readers]
            for start in range(0, self._obs.height, size):
                rows = slice(start, min(start + size, self._obs.height))
                yield self._obs[rows].with_columns(
                    pl.Series(column, reader.vectors(matrix[rows]))
                    for column, reader, matrix in zip(self.derived_columns, readers, matrices, strict=True)
                )


def _obs_columns(obs: Any) -> pl.DataFrame:
    """The cells' names, and the columns of the pandas frame `obs`. Categories become plain values."""
    [index_name] = free_names([str(obs.index.name or "obs_names")], map(str, obs.columns))
    obs = obs.reset_index(names=index_name)
    columns = as_polars(obs).get_columns()
    for at, (_, values) in enumerate(obs.items()):
        if values.dtype == "category" and values.cat.categories.dtype.kind in "biuf":
            columns[at] = pl.Series(columns[at].name, pl.from_pandas(values))
    return pl.DataFrame(columns).cast({pl.Categorical: pl.String})


def _split(entries: Sequence[str], names: Sequence[str]) -> list[str]:
    """A comma separates names unless it is part of one."""
    entries = [entries] if isinstance(entries, str) else entries
    return [name for entry in entries for name in ([entry] if entry in names else entry.split(","))]


def read(name: str, path: Path, options: ReadOptions) -> Table:
    return AnnotatedTable(name, InFile(name, path), options.features)


def write(path: Path, name: str, table: Table, parts: Parts) -> None:
    """Copy the input, and add the new columns to its `obs`."""
    if not (isinstance(table, AnnotatedTable) and isinstance(table.storage, InFile)):
        raise InputError(
            f"{name} would be a copy of an .h5ad input, which this is not. Write another format."
        )
    results = pl.concat(added for _, added in parts)
    shutil.copyfile(table.storage.path, path)
    add_to_obs(path, results)
