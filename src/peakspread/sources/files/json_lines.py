"""JSON Lines: one object a row."""

import json
from typing import Any

import polars as pl

from peakspread.sources.files.text_file import TextFile
from peakspread.sources.table import MemoryTable, Parts, Table, as_text, check_width


class JsonLinesTable(MemoryTable):
    def __init__(self, name: str, file: TextFile) -> None:
        with file.open() as stream:
            # Kept to be written back: a frame would lose absent keys and the types in a mixed column.
            self.lines = [line.strip() for line in stream if not line.isspace()]
        if not self.lines:
            raise ValueError(f"{name} has no rows.")
        records = [_record(name, number, line) for number, line in enumerate(self.lines, 1)]
        keys = list({key: None for record in records for key in record})
        check_width(name, len(keys))
        cells = pl.DataFrame([_column(key, [record.get(key) for record in records]) for key in keys])
        super().__init__(name, cells, keys, file.notes)


def _record(name: str, number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line.encode())
        if not isinstance(record, dict):
            raise ValueError("it is not an object")
    except ValueError as error:
        problem = getattr(error, "msg", error)
        raise ValueError(
            f"Cannot read row {number:,} of {name}: {problem}. Each line must hold one JSON object."
        ) from None
    return record


def _column(name: str, values: list[Any]) -> pl.Series:
    types = {type(value) for value in values} - {type(None)}
    if types == {list} and all(type(item) in (int, float) for value in values if value for item in value):
        return pl.Series(name, values, pl.List(pl.Float64), strict=False)
    if types in ({int}, {float}, {int, float}, {bool}):
        return pl.Series(name, values, pl.Float64 if float in types else None, strict=False)
    texts = [v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
    return pl.Series(name, texts, pl.String)


def write(stream: Any, name: str, table: Table, parts: Parts) -> None:
    own_lines = iter(table.lines) if isinstance(table, JsonLinesTable) else None
    for cells, added in parts:
        if own_lines is None:
            cells = cells.with_columns(as_text(column) for column in cells if column.dtype == pl.Binary)
            stream.write(cells.hstack(added).write_ndjson().encode())
            continue
        for new, line in zip(added.write_ndjson().encode().splitlines(), own_lines, strict=False):
            opening = line[:-1].rstrip().encode()
            stream.write(opening + (b"" if opening == b"{" else b",") + new[1:] + b"\n")
