"""One sheet of an Excel workbook."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, time
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import polars as pl
from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from peakspread.sources.files.header import HEAD_ROWS, empty_rows_note, find_header
from peakspread.sources.names import listed, matching
from peakspread.sources.table import Dialect, MemoryTable, Parts, ReadOptions, Table, flat

MAX_ROWS = 2**20 - 1
_LONGEST_TEXT = 32_767
# Neither a code such as 007 nor a whole number with more digits than Excel keeps.
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?$"


class Cell(NamedTuple):
    value: Any = None
    kind: str | None = None  # openpyxl's code for the type; None to go by the value
    number_format: str = "General"


class SheetTable(MemoryTable):
    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        self.title, rows = _read_sheet(name, path, options.sheet)
        width = max(
            (at + 1 for row in rows for at, cell in enumerate(row) if cell.value is not None), default=0
        )
        rows = [row[:width] + [Cell()] * (width - len(row)) for row in rows]
        while rows and not options.keep_empty_rows and all(cell.value is None for cell in rows[-1]):
            rows.pop()  # formatted, but never filled
        header = find_header(name, [[_text(c) for c in row] for row in rows[:HEAD_ROWS]], options.header_row)
        self.header_cells = rows[header.n_rows - 1] if header.n_rows else [Cell(n) for n in header.names]
        self.title_rows = rows[: max(header.n_rows - 1, 0)]
        # The frame has one type a column; these keep each cell's own.
        self.rows = [
            row
            for row in rows[header.n_rows :]
            if options.keep_empty_rows or any(_text(c).strip() for c in row)
        ]
        cells = pl.DataFrame([_column(str(at), [row[at] for row in self.rows]) for at in range(width)])
        notes = header.notes + empty_rows_note(len(rows) - header.n_rows - len(self.rows))
        super().__init__(name, cells, header.names, [f"Read the sheet {self.title!r}.", *notes])


def _text(cell: Cell) -> str:
    return "" if cell.value is None else str(cell.value)


def _column(name: str, cells: list[Cell]) -> pl.Series:
    values = [cell.value for cell in cells]
    types = {type(value) for value in values} - {type(None)}
    if types == {datetime} and all(value.time() == time.min for value in values if value):
        return pl.Series(name, values).dt.date()  # a sheet stores a day as its midnight
    if len(types) == 1 or types == {int, float}:
        return pl.Series(name, values, pl.Float64 if float in types else None, strict=False)
    return pl.Series(name, [_text(cell) or None for cell in cells], pl.String)


def _read_sheet(name: str, path: Path, wanted: str | None) -> tuple[str, list[list[Cell]]]:
    try:
        title, rows = _load(path, wanted, formulas=True)
        if not any(cell.kind == "f" for row in rows for cell in row):
            return title, rows
        _, results = _load(path, title, formulas=False)
    except (KeyError, ParseError) as error:
        raise ValueError(f"Cannot read {name} as an Excel workbook: {error}") from None
    for number, (row, result) in enumerate(zip(rows, results, strict=True), 1):
        if any(a.kind == "f" and b[:2] == (None, "n") for a, b in zip(row, result, strict=True)):
            raise ValueError(
                f"Line {number:,} of {name} has a formula that was never calculated. "
                "Open the workbook in a spreadsheet and save it."
            )
    return title, results


def _load(path: Path, wanted: str | None, formulas: bool) -> tuple[str, list[list[Cell]]]:
    with warnings.catch_warnings(), path.open("rb") as file:
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        with closing(load_workbook(file, read_only=True, data_only=not formulas)) as book:
            sheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
            for sheet in sheets.values():
                sheet.reset_dimensions()  # some programs state a wrong size
            if wanted is None:
                titles = [title for title, sheet in sheets.items() if _holds_table(sheet)] or list(sheets)
            elif not (titles := matching([wanted], list(sheets))):
                raise ValueError(f"There is no sheet {wanted!r}. The workbook has {listed(list(sheets))}.")
            rows = sheets[titles[0]].iter_rows()
            return titles[0], [
                [Cell(c.value, c.data_type, c.number_format or "General") for c in row] for row in rows
            ]


def _holds_table(sheet: Any) -> bool:
    """Tell a table from a cover sheet or a hidden one."""
    rows = islice(sheet.iter_rows(values_only=True), HEAD_ROWS)
    return sheet.sheet_state == "visible" and sum(len(row) - row.count(None) > 1 for row in rows) > 1


def write(stream: Any, name: str, table: Table, parts: Parts) -> None:
    if (n_rows := table.count_rows()) > MAX_ROWS:
        raise ValueError(f"A sheet holds {MAX_ROWS:,} rows, not {n_rows:,}. Write a .csv or .parquet file.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet(table.title if isinstance(table, SheetTable) else "Sheet1")
    try:
        for row in table.title_rows if isinstance(table, SheetTable) else []:
            sheet.append([_writable(sheet, cell, 0) for cell in row])
        for number, row in enumerate(_rows(table, parts)):
            sheet.append([_writable(sheet, cell, number) for cell in row])
        book.save(stream)
    except BaseException:
        with suppress(Exception):  # openpyxl collects the rows in a file of its own
            sheet.close()
        with suppress(Exception):
            sheet._writer.cleanup()
        raise


def _rows(table: Table, parts: Parts) -> Iterator[list[Cell]]:
    own_rows = iter(table.rows) if isinstance(table, SheetTable) else None
    for number, (cells, added) in enumerate(parts):
        if number == 0:
            header = table.header_cells if isinstance(table, SheetTable) else map(Cell, table.header)
            yield [*header, *map(Cell, added.columns)]
        columns = [] if own_rows else [_cells(column, table.dialect) for column in flat(cells)]
        columns += [_cells(column, table.dialect) for column in added]
        for at in range(cells.height):
            yield (next(own_rows) if own_rows else []) + [column[at] for column in columns]


def _cells(column: pl.Series, dialect: Dialect | None) -> list[Cell]:
    """A text file has no types, so its plain numbers become numbers, shown with the same digits."""
    if dialect and column.dtype == pl.String:
        texts = column.str.replace_many([",", "."], [".", ","]) if dialect.decimal == "," else column
        if texts.str.contains(_PLAIN_NUMBER).all():
            return [
                Cell(text, "n", re.sub(r"\d", "0", re.sub(r"^-?\d+", "0", text))) if text else Cell()
                for text in texts
            ]
    return [Cell(value) for value in column]


def _writable(sheet: Any, cell: Cell, row_number: int) -> Any:
    value, kind, number_format = cell
    if value is None:
        return None
    if type(value) is float:  # openpyxl would drop the last digit
        kind, value = "n" if isfinite(value) else "s", repr(value)
    elif (type(value) is int and abs(value) > 2**53) or (isinstance(value, datetime) and value.tzinfo):
        value, kind = str(value), kind or "s"  # a sheet has no type for these
    if isinstance(value, str) and (len(value) > _LONGEST_TEXT or ILLEGAL_CHARACTERS_RE.search(value)):
        raise ValueError(
            f"Row {row_number:,} has a text that Excel cannot hold: it has a control character or more than "
            f"{_LONGEST_TEXT:,} characters. Write a .csv or .parquet file."
        )
    written = WriteOnlyCell(sheet, value)
    if isinstance(value, str):
        written.data_type = kind if kind in ("n", "e") else "s"  # never a formula
    if number_format != "General":
        written.number_format = number_format
    return written
