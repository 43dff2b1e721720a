"""JSON with one object a row, either one a line or all in an array."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from peakspread.errors import InputError
from peakspread.sources.files.cells import typed_column
from peakspread.sources.files.text_file import TextFile, split_suffix, writing_bytes
from peakspread.sources.table import MemoryTable, Parts, ReadOptions, Table, as_text, check_width

_LAYOUT = "The file must hold one JSON object a row, each on its own line or all in one array."
_BETWEEN_OBJECTS = re.compile(r"[\s,]*")


class JsonTable(MemoryTable):
    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        file = TextFile(name, path, options)
        with file.open() as stream:
            text = stream.read().removeprefix("\ufeff").strip()
        # Kept to be written back: a frame would lose absent keys and the types in a mixed column.
        self.objects: list[str] = []
        records = []
        is_array = text.startswith("[") and text.endswith("]")
        for record, source in _objects(name, text[1:-1] if is_array else text):
            records.append(dict(_leaves(record)))
            self.objects.append(re.sub(r"[\r\n]\s*", " ", source))
        if not any(records):
            raise InputError(f"{name} has no rows.")
        if len(records) == 1 and text[0] == "{" and _is_wrapper(json.loads(self.objects[0])):
            raise InputError(f"{name} is one JSON object around other things. {_LAYOUT}")
        keys = _keys(records)
        check_width(name, len(keys))
        try:
            columns = [
                typed_column(str(at), [row.get(key) for row in records]) for at, key in enumerate(keys)
            ]
        except UnicodeError as error:
            raise InputError(f"{name} holds an escape that is only half a character: {error}") from None
        super().__init__(name, pl.DataFrame(columns), [".".join(key) for key in keys], file.notes)


read = JsonTable


def _objects(name: str, text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Each object, and its text."""
    decoder = json.JSONDecoder()
    end = 0
    number = 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and (start := gap.end()) < len(text):
        number += 1
        try:
            record, end = decoder.raw_decode(text, start)
            if not isinstance(record, dict):
                raise ValueError("it is not an object")
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", error)
            raise InputError(f"Cannot read row {number:,} of {name}: {problem}. {_LAYOUT}") from None
        yield record, text[start:end]


def _leaves(record: dict[str, Any], parents: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*parents, key))
        else:
            yield (*parents, key), value


def _keys(records: list[dict[tuple[str, ...], Any]]) -> list[tuple[str, ...]]:
    """In order of appearance. A null in the place of an object is no column of its own."""
    keys = {key: None for record in records for key in record}
    parents = {key[:length] for key in keys for length in range(1, len(key))}
    return [key for key in keys if key not in parents or any(row.get(key) is not None for row in records)]


def _is_wrapper(record: dict[str, Any]) -> bool:
    """Whether a lone object holds a table, by columns or under a key, and so is no row."""
    values = record.values()
    holds_rows = any(
        isinstance(value, list) and value and isinstance(value[0], dict | list) for value in values
    )
    return holds_rows or all(isinstance(value, dict | list) for value in values)


def write(path: Path, name: str, table: Table, parts: Parts) -> None:
    is_array = split_suffix(name)[0] == ".json"
    opening, between, closing = ("[\n", ",\n", "\n]\n") if is_array else ("", "\n", "\n")
    with writing_bytes(path, name) as stream:
        stream.write(opening.encode())
        for number, lines in enumerate(_lines(table, parts)):
            stream.write((between * bool(number) + between.join(lines)).encode())
        stream.write(closing.encode())


def _lines(table: Table, parts: Parts) -> Iterator[list[str]]:
    own = iter(table.objects) if isinstance(table, JsonTable) else None
    for cells, added in parts:
        if own is None:
            yield _as_objects(cells.hstack(added))
        else:
            openings = (next(own)[:-1].rstrip() for _ in range(cells.height))
            pairs = zip(openings, _as_objects(added), strict=True)
            yield [opening + "," * (opening != "{") + new[1:] for opening, new in pairs]


def _as_objects(cells: pl.DataFrame) -> list[str]:
    """JSON has no type for bytes, at any depth."""
    cells = cells.with_columns(as_text(column) for column in cells if "Binary" in str(column.dtype))
    return cells.write_ndjson().split("\n")[:-1]
