"""Excel workbooks. The output for a workbook is a copy of it; for any other table, a fresh one."""

from pathlib import Path

from peakspread.errors import InputError
from peakspread.sources.files.excel import copied
from peakspread.sources.files.excel.sheet import SheetTable
from peakspread.sources.table import Parts, Table

read = SheetTable


def write(path: Path, name: str, table: Table, parts: Parts) -> None:
    suffix = table.suffix if isinstance(table, SheetTable) else ".xlsx"
    if not name.lower().endswith(suffix):
        raise InputError(
            f"A workbook made from {table.name} must end with {suffix}, or Excel will not open it."
        )
    if isinstance(table, SheetTable):
        copied.write(path, table, parts)
    else:
        from peakspread.sources.files.excel import fresh

        fresh.write(path, table, parts)
