"""Read one sheet of a workbook."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import polars as pl
from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from peakspread.errors import InputError
from peakspread.sources.files.cells import typed_column
from peakspread.sources.files.excel.package import (
    WORKBOOK,
    column_letters,
    numbered,
    parse,
    sheet_part,
    suffix_of,
)
from peakspread.sources.files.header import HEAD_ROWS, find_header
from peakspread.sources.names import listed, matching
from peakspread.sources.table import MemoryTable, ReadOptions, check_width


class SheetTable(MemoryTable):
    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        with _opened(name, path) as (book, archive):
            sheet = _choose_sheet(book, options.sheet)
            self.path = path
            self.suffix = suffix_of(archive)
            self.part = sheet_part(archive, book.sheet_names.index(sheet.name))
            rows = _rows(name, sheet)
            if options.keep_empty_rows and rows:
                rows += [[None] * len(rows[0])] * (_last_row(archive, self.part) - len(rows))
            unknown = _formulas_without_results(archive, self.part)
        texts = [["" if cell is None else str(cell) for cell in row] for row in rows[:HEAD_ROWS]]
        header = find_header(name, texts, options.header_row)
        if place := min((place for place in unknown if place[0] >= header.n_rows), default=None):
            raise InputError(
                f"Cell {column_letters(place[1])}{place[0]} of {name} has a formula that was never "
                "calculated. Open the workbook in a spreadsheet, recalculate it and save it."
            )
        self.header_row = header.n_rows  # from 1; 0 for none
        body = rows[header.n_rows :]
        columns = [typed_column(str(at), [row[at] for row in body]) for at in range(len(header.names))]
        notes = [f"Read the sheet {sheet.name!r}.", *header.notes]
        super().__init__(name, pl.DataFrame(columns), header.names, notes)


@contextmanager
def _opened(name: str, path: Path) -> Iterator[tuple[CalamineWorkbook, ZipFile]]:
    """Calamine gives the values, and the archive what calamine does not tell."""
    if not is_zipfile(path):
        raise InputError(f"{name} is damaged, locked or no .xlsx workbook. Save it as plain .xlsx or CSV.")
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book, ZipFile(path) as archive:
            yield book, archive
    except (CalamineError, BadZipFile, zlib.error, KeyError, etree.XMLSyntaxError) as error:
        raise InputError(f"Cannot read {name} as an Excel workbook: {error}") from None


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> Any:
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    titles = [entry.name for entry in sheets]
    if wanted is None:
        visible = (
            book.get_sheet_by_name(entry.name, load_merged_cells=True)
            for entry in sheets
            if entry.visible == SheetVisibleEnum.Visible
        )
        return next(filter(_holds_table, visible), None) or book.get_sheet_by_index(0, load_merged_cells=True)
    if not (found := [wanted] if wanted in titles else matching([wanted], titles)):
        raise InputError(f"There is no sheet {wanted!r}. The workbook has {listed(titles)}.", "sheet")
    return book.get_sheet_by_name(found[0], load_merged_cells=True)


def _holds_table(sheet: Any) -> bool:
    """Tell a table from a cover sheet."""
    return sum(len(row) - row.count("") > 1 for row in sheet.to_python(nrows=HEAD_ROWS)) > 1


def _rows(name: str, sheet: Any) -> list[list[Any]]:
    """Every row from the sheet's first. A merged cell counts for each row that it covers."""
    check_width(name, sheet.width)
    rows = [[_value(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows


def _last_row(archive: ZipFile, part: str) -> int:
    """The number of the last row that the sheet lists, filled or not."""
    return max(number for number, _ in numbered(parse(archive, part).iter("{*}row")))


def _value(cell: Any) -> Any:
    if type(cell) is float:  # as a sheet stores every number
        return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
    return None if cell == "" else cell


def _formulas_without_results(archive: ZipFile, part: str) -> list[tuple[int, int]]:
    """The row and column of each. A program that cannot calculate stores nothing, or zeros and a request."""
    if not re.search(rb"[<:]f[\s>/]", archive.read(part)):
        return []
    asks = any(
        entry.get("fullCalcOnLoad") in ("1", "true") for entry in parse(archive, WORKBOOK).iter("{*}calcPr")
    )
    results: dict[int, dict[int, str | None]] = defaultdict(dict)
    with archive.open(part) as stream:
        for number, row in numbered(row for _, row in etree.iterparse(stream, tag="{*}row")):
            for place, cell in numbered(row.iterchildren("{*}c")):
                if cell.find("{*}f") is not None:
                    is_text = cell.get("t") in ("str", "inlineStr")  # and so may be empty
                    results[place][number] = cell.findtext("{*}v") or ("" if is_text else None)
            row.clear()
    placeholders = {place for place, column in results.items() if asks and set(column.values()) <= {"0", ""}}
    return [
        (number, place)
        for place, column in results.items()
        for number, result in column.items()
        if result is None or place in placeholders
    ]
