"""Choose the reader by what a file holds, and the writer by its name.

A format is a line in `FORMATS` and a module with `read(name, path, options) -> Table`. If it is an output
too, the module has `write(path, name, table, parts)`. It is imported only when it is needed.
SQLite alone also needs a temporary folder.
"""

import codecs
import os
import shutil
import sys
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import polars as pl

from peakspread.atomic import scratch_folder
from peakspread.errors import InputError
from peakspread.sources.files.folders import files_in, is_parquet_folder, is_picture, unpack
from peakspread.sources.files.formulas import guarded_table
from peakspread.sources.files.sqlite import DatabaseTable
from peakspread.sources.files.text_file import reading_bytes, split_suffix, unsupported
from peakspread.sources.table import Dialect, MemoryTable, Parts, ReadOptions, Table


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    signatures: tuple[bytes, ...] = ()  # what a file of it starts with
    is_output: bool = True
    is_text: bool = False  # and so may be compressed


FORMATS = (
    Format("delimited", (".csv", ".tsv", ".txt", ""), is_text=True),
    Format(
        "json_objects", (".jsonl", ".ndjson", ".json"), (b'{"', b"[{", b"[ ", b"[\n", b"[\r\n"), is_text=True
    ),
    Format("parquet", (".parquet", ".pq"), (b"PAR1",)),
    Format("excel", (".xlsx", ".xlsm")),
    Format("annotated", (".h5ad",), (b"\x89HDF",)),
    Format("npy", (".npy",), (b"\x93NUMPY",), is_output=False),
    Format("sqlite", (".sqlite", ".sqlite3"), (b"SQLite format 3\0",), is_output=False),
)
_BY_SUFFIX = {suffix: entry for entry in FORMATS for suffix in entry.suffixes}
_ZIP = b"PK\3\4"
_DOCUMENTS = (b"<?xml", b"<!doctype", b"<html", b"<table", b"%pdf")  # text, but no table that we read
_SIGNATURE_BYTES = 32


@contextmanager
def open_table(source: str | os.PathLike[str], options: ReadOptions | None = None) -> Iterator[Table]:
    """Open a file, a folder or, for "-", standard input. The table can be read until the block ends."""
    name = os.fspath(source)
    path = Path(source)
    options = options or ReadOptions()
    with ExitStack() as stack:
        if name == "-" or not (path.is_file() or path.is_dir()):
            folder = Path()
            name, path = _copy_of_pipe(name, stack)
        else:
            folder = path.parent
        suffix = split_suffix(name)[0]
        if _is_archive(name, path):
            path = unpack(name, path, stack.enter_context(scratch_folder()))
            suffix = split_suffix(path.name)[0]
        module = _recognize(name, path, suffix)
        table: Table
        if module == "sqlite":
            table = DatabaseTable(name, path, options, stack.enter_context(scratch_folder()))
        else:
            table = _module(module).read(name, path, options)
        table.folder = path if path.is_dir() else folder
        yield table


def _copy_of_pipe(name: str, stack: ExitStack) -> tuple[str, Path]:
    """A table is read several times, and a pipe only once."""
    pipe = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))  # noqa: SIM115
    path = stack.enter_context(scratch_folder()) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return "standard input" if name == "-" else name, path


def _is_archive(name: str, path: Path) -> bool:
    """Workbooks and many other documents are zip files too, but are not named so."""
    suffix = Path(name).suffix.lower()
    return path.is_file() and (
        suffix == ".zip" or (not suffix and _start(path).startswith(_ZIP) and not _is_workbook(path))
    )


def _recognize(name: str, path: Path, suffix: str) -> str:
    if path.is_dir():
        files = files_in(path)
        if not is_parquet_folder(files) and any(map(is_picture, files)):
            return "pictures"
        return "parquet"
    if _is_workbook(path):
        return "excel"
    named = _BY_SUFFIX.get(suffix, FORMATS[0])
    found = _by_signature(_start(path)) or named
    if found.is_text:
        with reading_bytes(name, path) as stream:
            start = stream.read(_SIGNATURE_BYTES).removeprefix(codecs.BOM_UTF8)
        found = _by_signature(start) or found
        if not found.is_text or start.lower().startswith(_DOCUMENTS):
            raise unsupported(name)
    return found.module


def _by_signature(start: bytes) -> Format | None:
    return next((entry for entry in FORMATS if start.startswith(entry.signatures)), None)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SIGNATURE_BYTES)


def _is_workbook(path: Path) -> bool:
    if _start(path).startswith(_ZIP):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    return False


def _module(name: str) -> ModuleType:
    return import_module(f"{__package__}.{name}")


def is_folder(name: str) -> bool:
    """Whether an output of this name is a folder of Parquet files."""
    return name.endswith(("/", os.sep))


def format_of(name: str) -> str:
    """The module that writes a file of this name."""
    if is_folder(name):
        return "parquet"
    suffix, compression = split_suffix(name)
    entry = _BY_SUFFIX.get(suffix)
    if entry is None or not entry.is_output or (compression and not entry.is_text):
        raise InputError(
            f"Cannot tell how to write {name}. End it with .csv, .tsv, .jsonl or .json, which may be "
            "compressed, or with .parquet, .xlsx or .h5ad."
        )
    return entry.module


def write_table(path: Path, name: str, table: Table, parts: Parts) -> None:
    """Write to `path` in the format of its final `name`. `parts` hold every row of `table`, in order."""
    copied = ((cells.drop(table.derived_columns), added) for cells, added in parts)
    _module(format_of(name)).write(path, name, table, copied)


def write_form(
    path: Path,
    name: str,
    cells: pl.DataFrame,
    dialect: Dialect | None = None,
    choices: Mapping[str, Sequence[object]] | None = None,
) -> None:
    """Write a table to be filled in. No cell of it can run as a formula; `unguarded` reads one back.

    `dialect` is that of the file that the cells came from. In Excel, each column that is named in
    `choices` offers those values in a drop-down, and takes any other too.
    """
    module = format_of(name)
    table = MemoryTable(name, guarded_table(cells) if module == "delimited" else cells)
    table.dialect = dialect
    parts = [(batch.cells, pl.DataFrame()) for batch in table.batches()] or [(cells, pl.DataFrame())]
    if module == "excel":
        _module("excel.fresh").write(path, table, parts, choices)
    else:
        write_table(path, name, table, parts)
