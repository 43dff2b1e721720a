"""Choose the reader by what a file holds, and the writer by its name."""

import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from polars.exceptions import PolarsError

from peakspread.sources.files.compression import DAMAGE, MAGIC, split_suffix, writing
from peakspread.sources.files.delimited import DelimitedTable
from peakspread.sources.files.json_lines import JsonLinesTable
from peakspread.sources.files.npy import ArrayTable
from peakspread.sources.files.text_file import TextFile
from peakspread.sources.table import Parts, ReadOptions, Table

_WRITERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ""), "delimited"),
    **dict.fromkeys((".jsonl", ".ndjson"), "json_lines"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".xlsx": "excel",
}


@contextmanager
def open_table(source: str, options: ReadOptions) -> Iterator[Table]:
    """Open a file, a folder of Parquet files or, for "-", standard input."""
    path = Path(source)
    with ExitStack() as stack:
        if source == "-" or not (path.is_file() or path.is_dir()):
            # A table is read several times, and a pipe only once.
            pipe = sys.stdin.buffer if source == "-" else stack.enter_context(path.open("rb"))
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="peakspread-")), "input")
            with path.open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
        name = "standard input" if source == "-" else source
        try:
            yield _recognize(name, path, options)
        except DAMAGE as error:
            raise ValueError(f"{name} is damaged or cut short: {error}") from None
        except PolarsError as error:
            raise ValueError(f"Cannot handle the cells of {name}: {error}") from None


def _recognize(name: str, path: Path, options: ReadOptions) -> Table:
    start = b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(8)
    suffix, compression = split_suffix(name)
    if path.is_dir() or start.startswith(b"PAR1") or _WRITERS.get(suffix) == "parquet":
        from peakspread.sources.files.parquet import ParquetTable

        return ParquetTable(name, path)
    if start.startswith(b"\x93NUMPY") or suffix == ".npy":
        return ArrayTable(name, path)
    if start.startswith(b"\xd0\xcf\x11\xe0") or suffix in (".ods", ".numbers", ".xlsb"):
        raise ValueError(f"{name} is a locked workbook or not an .xlsx one. Save it as plain .xlsx or CSV.")
    if suffix == ".xlsx" or (start.startswith(MAGIC[".zip"]) and _is_workbook(path)):
        from peakspread.sources.files.excel import SheetTable

        return SheetTable(name, path, options)
    compression = compression or next((kind for kind, magic in MAGIC.items() if start.startswith(magic)), "")
    text = TextFile(path, compression, options)
    with text.open() as stream:
        is_json = suffix in (".jsonl", ".ndjson", ".json") or stream.read(2) == '{"'
    return JsonLinesTable(name, text) if is_json else DelimitedTable(name, text, options)


def _is_workbook(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def format_of(name: str) -> str:
    """The module that writes a file of this name."""
    suffix, compression = split_suffix(name)
    if suffix not in _WRITERS or (compression and _WRITERS[suffix] in ("parquet", "excel")):
        raise ValueError(
            f"Cannot tell how to write {name}. End it with .csv, .tsv or .jsonl, which may be compressed, "
            "or with .parquet or .xlsx."
        )
    return _WRITERS[suffix]


def write_table(path: Path, name: str, table: Table, parts: Parts) -> None:
    """Write to `path` in the format of its final `name`."""
    with path.open("wb") as file, writing(file, name) as stream:
        import_module(f"peakspread.sources.files.{format_of(name)}").write(stream, name, table, parts)
