"""A Parquet file, or a folder of them."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from peakspread.sources.names import counting_order
from peakspread.sources.table import Parts, Table, batch_rows


class ParquetTable(Table):
    def __init__(self, name: str, path: Path) -> None:
        self._root, self._files = path, _files_in(path) if path.is_dir() else [path]
        if not self._files:
            raise ValueError(f"The folder {name} holds no Parquet files.")
        schemas, self._n_rows = [], 0
        for file in self._files:
            with _opened(file) as parquet:
                schemas.append(parquet.schema_arrow)
                self._n_rows += parquet.metadata.num_rows
        schemas += [pa.schema((key, pa.string()) for key in self._partition(file)) for file in self._files]
        try:
            self.schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise ValueError(f"Cannot read {name} as one table: {error}") from None
        self._types = pl.DataFrame(self.schema.empty_table()).schema
        super().__init__(name, self.schema.names)

    def _partition(self, file: Path) -> dict[str, str | None]:
        """The cells that folder names such as `year=2024` hold."""
        pairs = (part.split("=", 1) for part in file.relative_to(self._root).parts[:-1] if "=" in part)
        return {
            key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs
        }

    def _read(self) -> Iterator[pl.DataFrame]:
        return self._read_columns(self.header)

    def column(self, name: str) -> Iterator[pl.Series]:
        return (cells.to_series() for cells in self._read_columns([self.header[self.columns.index(name)]]))

    def count_rows(self) -> int:
        return self._n_rows

    def _read_columns(self, names: list[str]) -> Iterator[pl.DataFrame]:
        renamed = dict(zip(self.header, self.columns, strict=True))
        n_rows, threaded = 0, pl.thread_pool_size() >= pa.cpu_count() > 1  # unless --jobs limits the cores
        for file in self._files:
            partition = self._partition(file)
            with _opened(file) as parquet:
                stored = set(names) & set(parquet.schema_arrow.names)
                size = batch_rows(_values_a_row(parquet.metadata))
                columns = [
                    (pl.col(renamed[name]) if name in stored else pl.repeat(partition.get(name), pl.len()))
                    .cast(self._types[name])
                    .alias(renamed[name])
                    for name in names
                ]
                try:
                    for batch in parquet.iter_batches(
                        size, columns=list(stored) or None, use_threads=threaded
                    ):
                        cells = pl.DataFrame(
                            batch.rename_columns([renamed[name] for name in batch.schema.names])
                        )
                        yield cells.select(columns)
                        n_rows += batch.num_rows
                except (pa.ArrowException, OSError) as error:
                    raise ValueError(f"{file} is damaged at or after row {n_rows + 1:,}: {error}") from None


def _opened(file: Path) -> Any:
    try:
        # Read in small pieces: a row group may be larger than memory.
        return pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20, page_checksum_verification=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"Cannot read {file} as Parquet: {error}") from None


def _files_in(folder: Path) -> list[Path]:
    """In counting order, so that part.10 follows part.9, and without bookkeeping files."""
    files = [
        file
        for file in folder.rglob("*")
        if file.is_file()
        and file.suffix.lower() in (".parquet", ".pq", ".parq", "")
        and not any(part.startswith(("_", ".")) for part in file.relative_to(folder).parts)
    ]
    return sorted(files, key=lambda file: counting_order(str(file)))


def _values_a_row(metadata: Any) -> int:
    if metadata.num_rows == 0:
        return 1
    group = metadata.row_group(0)
    return int(sum(group.column(at).num_values for at in range(group.num_columns)) // max(group.num_rows, 1))


def write(stream: Any, name: str, table: Table, parts: Parts) -> None:
    with ExitStack() as stack:
        writer = None
        for cells, added in parts:
            rows = cells.hstack(added).to_arrow()
            if writer is None:
                schema = rows.schema
                if isinstance(table, ParquetTable):  # Polars has fewer types than Parquet
                    schema = pa.schema([*table.schema, *list(schema)[cells.width :]], table.schema.metadata)
                repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
                writer = stack.enter_context(pq.ParquetWriter(stream, schema, use_dictionary=repetitive))
            writer.write_table(rows.rename_columns(schema.names).cast(schema))
