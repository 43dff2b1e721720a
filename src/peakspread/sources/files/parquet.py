"""A Parquet file, or a folder of them."""

from collections.abc import Iterator
from contextlib import ExitStack
from copy import copy
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from peakspread.errors import InputError
from peakspread.sources.files.parquet_folder import Piece, pieces_of
from peakspread.sources.table import Parts, ReadOptions, Table, batch_rows


class ParquetTable(Table):
    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        self.pieces = pieces_of(name, path) if path.is_dir() else [Piece(path, {})]
        schemas = []
        self._sizes: list[int] = []
        for piece in self.pieces:
            with _opened(piece.file) as parquet:
                schemas.append(parquet.schema_arrow)
                self._sizes.append(int(parquet.metadata.num_rows))
        # Polars writes a partition's cells into its files too, with their type.
        stored = {column for schema in schemas for column in schema.names}
        keys = {key: pa.string() for piece in self.pieces for key in piece.partition if key not in stored}
        try:
            self.schema = pa.unify_schemas([*schemas, pa.schema(keys)], promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"Cannot read {name} as one table: {error}") from None
        super().__init__(name, self.schema.names)

    def _read(self) -> Iterator[pl.DataFrame]:
        return self._read_columns(self.header)

    def column(self, name: str) -> Iterator[pl.Series]:
        return (cells.to_series() for cells in self._read_columns([self.header[self.columns.index(name)]]))

    def count_rows(self) -> int:
        return sum(self._sizes)

    def split(self) -> Iterator["ParquetTable"]:
        """A table for each file that has rows. Another process can read it, and keeps none of it."""
        for piece, size, stop in zip(self.pieces, self._sizes, accumulate(self._sizes), strict=True):
            part = copy(self)
            part.pieces = [piece._replace(file=piece.file.resolve())]
            part._sizes = [size]
            part.first_row = stop - size
            part.notes = []
            part._kept = None
            part._may_keep = False
            if size:
                yield part

    def _read_columns(self, names: list[str]) -> Iterator[pl.DataFrame]:
        renamed = dict(zip(self.header, self.columns, strict=True))
        types = {name: _plain_type(self.schema.field(name).type) for name in names}
        threaded = pl.thread_pool_size() >= pa.cpu_count() > 1  # unless the cores are limited
        n_rows = self.first_row
        for file, partition in self.pieces:
            with _opened(file) as parquet:
                stored = [name for name in parquet.schema_arrow.names if name in types]
                size = batch_rows(_values_a_row(parquet.metadata))
                try:
                    for batch in parquet.iter_batches(size, columns=stored or None, use_threads=threaded):
                        columns = {}
                        for name, kind in types.items():
                            is_stored = name in stored
                            cells = batch[name] if is_stored else pa.repeat(partition.get(name), len(batch))
                            columns[renamed[name]] = cells.cast(kind)
                        yield pl.DataFrame(pa.record_batch(columns))
                        n_rows += len(batch)
                except (pa.ArrowException, OSError) as error:
                    raise InputError(f"{file} is damaged at or after row {n_rows + 1:,}: {error}") from None


read = ParquetTable


def _opened(file: Path) -> Any:
    try:
        # Read in small pieces: a row group may be larger than memory.
        return pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20, page_checksum_verification=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {file} as Parquet: {error}") from None


def _plain_type(kind: Any) -> Any:
    """A type that Polars has, and that Arrow casts to and from `kind` without loss."""
    if isinstance(kind, pa.BaseExtensionType):
        return _plain_type(kind.storage_type)
    if pa.types.is_timestamp(kind) and kind.tz and kind.tz[0] in "+-":
        return pa.timestamp(kind.unit, "UTC")
    if pa.types.is_decimal256(kind):
        return pa.string()
    if pa.types.is_struct(kind):
        return pa.struct([_plain_field(field) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_plain_field(kind.key_field), _plain_field(kind.item_field))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_plain_field(kind.value_field), kind.list_size)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_plain_field(kind.value_field))
    return kind


def _plain_field(field: Any) -> Any:
    return pa.field(field.name, _plain_type(field.type), field.nullable)


def _values_a_row(metadata: Any) -> int:
    if metadata.num_rows == 0:
        return 1
    group = metadata.row_group(0)
    return int(sum(group.column(at).num_values for at in range(group.num_columns)) // max(group.num_rows, 1))


def write(path: Path, name: str, table: Table, parts: Parts) -> None:
    with ExitStack() as stack:
        writer = None
        for cells, added in parts:
            rows = cells.hstack(added).to_arrow()
            if writer is None:
                schema = rows.schema
                if isinstance(table, ParquetTable):  # Polars has fewer types than Parquet
                    schema = pa.schema([*table.schema, *list(schema)[cells.width :]], table.schema.metadata)
                repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
                writer = stack.enter_context(pq.ParquetWriter(path, schema, use_dictionary=repetitive))
            plain = pa.schema(map(_plain_field, schema))
            writer.write_table(rows.rename_columns(schema.names).cast(plain).cast(schema))
