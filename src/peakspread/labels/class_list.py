"""Read the classes that the command is told of: names, or a file of names with descriptions or vectors."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from peakspread.errors import InputError
from peakspread.labels.classes import LABEL_NAMES
from peakspread.labels.label_files import read_cells
from peakspread.sources.names import matching, numbered_names
from peakspread.sources.table import ReadOptions

_NAME_COLUMNS = ("name", "class name", *LABEL_NAMES, "category")
_FILE_NAME = re.compile(r".*\.(txt|[ct]sv|jsonl?|xlsx|parquet)", re.IGNORECASE)


def read_class_list(words: Sequence[str]) -> dict[Any, Any] | None:
    """Each name with its description, its vector or None. Names that are all whole numbers become numbers."""
    if len(words) == 1 and (Path(words[0]).is_file() or _FILE_NAME.fullmatch(words[0])):
        pairs = _read_file(words[0])
        if not pairs:
            raise InputError(f"{words[0]} lists no classes.")
    else:
        pairs = [(name, None) for name in (words[0].split(",") if len(words) == 1 else words)]
    classes = {str(name).strip(): meaning for name, meaning in pairs if str(name).strip()}
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes):
        return {int(name): meaning for name, meaning in classes.items()} or None
    return classes


def _read_file(source: str) -> list[tuple[Any, Any]]:
    suffix = Path(source).suffix.lower()
    if suffix == ".json":
        with suppress(ValueError):  # the reader of tables says what is wrong
            content = json.loads(Path(source).read_bytes())
            if isinstance(content, dict):
                return [(name, _meaning([meaning])) for name, meaning in content.items()]
            if isinstance(content, list) and not any(isinstance(name, dict) for name in content):
                return [(name, None) for name in content]
    # In a plain list, a comma is part of the name or of its description.
    cells = read_cells(source, ReadOptions(header_row=0, separator="\t" if suffix in ("", ".txt") else None))
    header, rows = cells.columns, [row for row in cells.rows() if any(cell is not None for cell in row)]
    if header == numbered_names(cells.width) and rows:
        first = [str(cell) for cell in rows[0]]
        if matching([*_NAME_COLUMNS, "description"], first):
            header, rows = first, rows[1:]
    if cells.width == 1 and cells.dtypes == [pl.String]:
        parted = (row[0].partition(": ") for row in rows)
        return [(name, _meaning([meaning])) for name, _, meaning in parted]
    at = next((header.index(found[0]) for name in _NAME_COLUMNS if (found := matching([name], header))), 0)
    return [(row[at], _meaning(row[at + 1 :])) for row in rows if row[at] is not None]


def _meaning(cells: Sequence[Any]) -> Any:
    """A vector, as a list or over several cells; else the first text."""
    for cell in cells:
        with suppress(ValueError, TypeError):
            vector = json.loads(cell) if isinstance(cell, str) else cell
            if isinstance(vector, list):
                return [float(number) for number in vector]
    with suppress(ValueError, TypeError):
        if len(cells) > 1:
            return [float(cell) for cell in cells]
    return next((cell.strip() for cell in cells if isinstance(cell, str) and cell.strip()), None)
