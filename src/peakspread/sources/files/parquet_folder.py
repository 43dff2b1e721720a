"""Which Parquet files of a folder make up its table, and the cells that their paths hold."""

from pathlib import Path
from typing import Any, NamedTuple

from peakspread.errors import InputError
from peakspread.sources.files.folders import PARQUET_SUFFIXES, files_in
from peakspread.sources.names import counting_order


class Piece(NamedTuple):
    file: Path
    partition: dict[str, str | None]  # from folder names such as `year=2024`


def pieces_of(name: str, folder: Path) -> list[Piece]:
    # These formats keep replaced and deleted rows in the folder. Only their logs tell which count.
    if (folder / ".hoodie").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{name} is an Iceberg or Hudi table, a format that is not supported. Export it to Parquet."
        )
    pieces = _delta_pieces(name, folder) if (folder / "_delta_log").is_dir() else _hive_pieces(folder)
    if not pieces:
        raise InputError(f"{name} holds no Parquet files and no pictures. Name the one file to read.")
    return pieces


def _hive_pieces(folder: Path) -> list[Piece]:
    import pyarrow as pa
    import pyarrow.dataset as ds  # slow to import

    files = [
        (folder / file).as_posix()
        for file in files_in(folder)
        if file.suffix.lower() in (*PARQUET_SUFFIXES, "")
        and not any(part.startswith("_") and "=" not in part for part in file.parts)
    ]
    keys = {
        part.partition("=")[0]: pa.string()
        for file in files
        for part in Path(file).relative_to(folder).parent.parts
        if "=" in part
    }
    # Keys are text, so that a code such as 007 stays whole.
    hive = ds.HivePartitioning(pa.schema(keys))
    return [
        Piece(Path(file), ds.get_partition_keys(hive.parse(Path(file).relative_to(folder).as_posix())))
        for file in files
    ]


def _delta_pieces(name: str, folder: Path) -> list[Piece]:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise InputError(
            f"{name} is a Delta table, which needs the `delta` extra. "
            "In peakspread's source folder, run: pip install '.[delta]'"
        ) from None
    import pyarrow.dataset as ds

    try:
        fragments = list(DeltaTable(folder).to_pyarrow_dataset().get_fragments())
        keys = DeltaTable(folder).metadata().partition_columns
    except DeltaError as error:
        raise InputError(f"Cannot read {name} as a Delta table: {error}") from None
    pieces = [
        Piece(folder / one.path, _texts(ds.get_partition_keys(one.partition_expression), keys))
        for one in fragments
    ]
    return sorted(pieces, key=lambda piece: counting_order(str(piece.file)))


def _texts(values: dict[str, Any], keys: list[str]) -> dict[str, str | None]:
    return {key: None if values.get(key) is None else str(values[key]) for key in keys}
