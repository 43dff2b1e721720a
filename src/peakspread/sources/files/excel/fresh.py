"""Write a table to a new workbook. Text is never written as a formula."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import MAXYEAR, MINYEAR, date, datetime, time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from peakspread.atomic import scratch_folder
from peakspread.errors import InputError
from peakspread.sources.files.excel.values import storable
from peakspread.sources.table import Dialect, Parts, Table, flat

MAX_ROWS = 2**20 - 1
# Neither a code such as 007, nor more digits than a whole number in Excel or a float elsewhere has.
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?$"
_FLOAT_DIGITS = 17
_TIME_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}


class Cell(NamedTuple):
    value: Any
    number_format: str | None = None


def write(
    path: Path, table: Table, parts: Parts, choices: Mapping[str, Sequence[object]] | None = None
) -> None:
    if (n_rows := table.count_rows()) > MAX_ROWS:
        raise InputError(f"A sheet holds {MAX_ROWS:,} rows, not {n_rows:,}. Write a .csv or .parquet file.")
    try:
        with (
            scratch_folder() as folder,
            Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
        ):
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            style = cache(lambda code: code and book.add_format({"num_format": code}))
            for number, row in enumerate(_rows(table, parts)):
                for place, (value, number_format) in enumerate(row):
                    _put(sheet, number, place, value, style(number_format))
            for column, values in (choices or {}).items():
                _add_drop_down(book, table.columns.index(column), n_rows, values)
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, such as a full disk


def _rows(table: Table, parts: Parts) -> Iterator[Sequence[Cell]]:
    for number, (cells, added) in enumerate(parts):
        if number == 0:
            yield [Cell(name) for name in table.header[: cells.width] + added.columns]
        yield from zip(*(_cells(column, table.dialect) for column in flat(cells.hstack(added))), strict=True)


def _cells(column: pl.Series, dialect: Dialect | None) -> list[Cell]:
    """A text file has no types, so its plain numbers become numbers, shown with the same digits."""
    if dialect and column.dtype == pl.String:
        texts = column.str.replace_many([",", "."], [".", ","]) if dialect.decimal == "," else column
        n_digits = texts.str.replace(".", "", literal=True).str.strip_chars("-0").str.len_bytes()
        if (texts.str.contains(_PLAIN_NUMBER) & (n_digits <= _FLOAT_DIGITS)).all():
            return [Cell(float(text), _format_of(text)) if text else Cell(None) for text in texts]
    if column.dtype in (pl.Date, pl.Datetime) and not column.dt.year().is_between(MINYEAR, MAXYEAR).all():
        column = column.cast(pl.String)  # Python has no such dates either
    return [Cell(value, _TIME_FORMATS.get(type(value))) for value in column]


def _format_of(number: str) -> str:
    """Excel's format for as many decimals: "0.00" for "-12.50"."""
    _, point, decimals = number.partition(".")
    return "0" + point + "0" * len(decimals)


def _put(sheet: Any, row: int, place: int, value: Any, style: Any = None) -> None:
    value = storable(value, row)
    if not isinstance(value, str):
        sheet.write(row, place, value, None if value is None else style)
    elif value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and not escape it.
        sheet.write_rich_string(row, place, value[0], value[1], value[2:])
    elif value:
        sheet.write_string(row, place, value)


def _add_drop_down(book: Any, place: int, n_rows: int, values: Sequence[object]) -> None:
    """The values go on a hidden sheet, since a list within the rule can be neither long nor hold commas."""
    if not (values and n_rows):
        return
    listing = book.add_worksheet(f"choices{place + 1}")
    listing.hide()
    for row, value in enumerate(values):
        _put(listing, row, 0, value)
    rule = {"validate": "list", "source": f"='{listing.name}'!$A$1:$A${len(values)}", "show_error": False}
    book.worksheets()[0].data_validation(1, place, n_rows, place, rule)
