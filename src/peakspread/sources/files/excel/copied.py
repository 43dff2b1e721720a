"""Add columns to a copy of a workbook.

Only the XML of the one sheet is edited. Libraries that load and save a whole workbook drop the stored
results of its formulas, and whatever else they do not know, such as charts and pivot tables.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from lxml import etree

from peakspread.sources.files.excel import package
from peakspread.sources.files.excel.package import Element, column_letters, column_number, numbered
from peakspread.sources.files.excel.sheet import SheetTable
from peakspread.sources.files.excel.values import storable
from peakspread.sources.table import Parts, flat

# Characters that XML forbids or changes, and text that looks like the escape for one.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write(path: Path, table: SheetTable, parts: Parts) -> None:
    results = [flat(added) for _, added in parts]
    names = results[0].columns if results else []
    rows = dict(enumerate((row for added in results for row in added.iter_rows()), table.header_row + 1))
    with ZipFile(table.path) as source, ZipFile(path, "w") as target:
        edited = _edited_parts(source, table, names, rows)
        for part in source.namelist():
            target.writestr(ZipInfo(part), edited.get(part) or source.read(part), ZIP_DEFLATED)


def _edited_parts(
    source: ZipFile, table: SheetTable, names: list[str], rows: dict[int, Any]
) -> dict[str, bytes]:
    width = len(table.header)
    written = []
    with source.open(table.part) as stream:
        events = etree.iterparse(stream, tag="{*}row")
        # One row at a time, since a whole sheet as elements would take gigabytes.
        for number, row in _with_missing_rows((row for _, row in events), table.header_row + len(rows)):
            is_header = number == table.header_row
            _add_cells(row, number, width, names if is_header else rows.get(number, ()), is_header)
            written.append(etree.tostring(row, encoding="utf-8", with_tail=False))
            row.clear()
    sheet: Element = events.root
    sheet.find("{*}sheetData")[:] = [etree.Comment("rows")]
    etree.strip_elements(sheet, "{*}dimension")  # optional, and no longer true
    # Sorting by a filter or an Excel table moves only the columns within it.
    _widen(sheet, table.header_row, width, len(names))
    edited = {table.part: _serialized(sheet).replace(b"<!--rows-->", b"".join(written), 1)}
    for link in sheet.iter("{*}tablePart"):
        part = package.referred_part(link, package.related_parts(source, table.part))
        definition = package.parse(source, part)
        is_query = definition.get("tableType") == "queryTable"
        if not is_query and _widen(definition, table.header_row, width, len(names)):
            _add_table_columns(definition.find("{*}tableColumns"), names)
            edited[part] = _serialized(definition)
    return edited


def _with_missing_rows(rows: Iterator[Element], last: int) -> Iterator[tuple[int, Element]]:
    """A sheet leaves out rows that are empty."""
    previous = 0
    for number, row in numbered(rows):
        yield from (
            (missing, etree.Element(row.tag, nsmap=row.nsmap))
            for missing in range(previous + 1, min(number, last + 1))
        )
        yield number, row
        previous = number


def _add_cells(row: Element, number: int, width: int, values: Sequence[Any], is_header: bool) -> None:
    row.set("r", str(number))
    row.attrib.pop("spans", None)
    cells = dict(numbered(row.iterchildren("{*}c")))
    # Beyond the table's last column a cell can have a style, but no value.
    style = cells[width].get("s") if is_header and width in cells else None
    for place, value in enumerate(values, width + 1):
        if value is not None:
            cells[place] = _new_cell(row, storable(value, number), style)
    for place, cell in cells.items():
        if cell.get("r") is None:
            cell.set("r", f"{column_letters(place)}{number}")
    row[:] = [cells[place] for place in sorted(cells)]


def _new_cell(row: Element, value: Any, style: str | None) -> Element:
    prefix = row.tag.removesuffix("row")
    cell = etree.SubElement(row, prefix + "c", {"s": style} if style else {})
    if isinstance(value, int | float):
        cell.set("t", "b" if isinstance(value, bool) else "n")
        etree.SubElement(cell, prefix + "v").text = repr(value + 0)
    else:
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, prefix + "is"), prefix + "t")
        text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        text.text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    return cell


def _widen(root: Element, header_row: int, width: int, extra: int) -> bool:
    """Take the new columns into the ranges that start at the header and end at the last column."""
    widened = False
    for element in root.iter("{*}table", "{*}autoFilter"):
        found = re.fullmatch(rf"([A-Z]+{header_row}):([A-Z]+)(\d+)", element.get("ref", ""))
        if found and column_number(found[2]) == width:
            element.set("ref", f"{found[1]}:{column_letters(width + extra)}{found[3]}")
            widened = True
    return widened


def _add_table_columns(columns: Element, names: list[str]) -> None:
    first = max(int(column.get("id")) for column in columns) + 1
    for number, name in enumerate(names, first):
        etree.SubElement(columns, columns[0].tag, id=str(number), name=name)
    columns.set("count", str(len(columns)))


def _serialized(root: Element) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True))
