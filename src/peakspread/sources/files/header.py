"""Find the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from string import ascii_letters
from typing import NamedTuple

from peakspread.errors import InputError
from peakspread.sources.names import numbered_names

HEAD_ROWS = 200
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")
_NUMBERED = re.compile(r"[A-Za-z]+\d+")
_WORDS_IN_A_SENTENCE = 5

Row = Sequence[str]


class Header(NamedTuple):
    names: list[str]
    n_rows: int  # the header and all above it
    notes: list[str]


def find_header(name: str, rows: Sequence[Row], header_row: int | None) -> Header:
    """Take `header_row`, or else the first row that is about as full as the table."""
    filled = [_count_filled(row) for row in rows]
    if not any(filled):
        raise InputError(f"{name} has no rows.")
    if header_row == 0:
        return Header(numbered_names(max(map(len, rows))), 0, [])
    if header_row is not None and header_row > len(rows):
        raise InputError(f"{name} has no row {header_row} among its first {HEAD_ROWS}.", "header-row N")
    at = _first_full_row(rows, filled) if header_row is None else header_row - 1
    below = [row for row, count in zip(rows[at + 1 :], filled[at + 1 :], strict=True) if count]
    names = [""] * _has_row_names(rows[at], below) + list(rows[at])
    if header_row is None and _is_data(names, below):
        raise InputError(
            f"Line {at + 1} of {name} looks like a row of data, not like column names. "
            "Say that the table has no header, or which line holds it.",
            "header-row 0",
            "header-row N",
        )
    note = f"The header is on line {at + 1}. Only an output in the same format keeps the lines above it."
    return Header(names, at + 1, [note] if any(filled[:at]) else [])


def _count_filled(row: Row) -> int:
    filled = [bool(cell.strip()) for cell in row]
    return sum(filled) + (filled[:2] == [False, True])  # a column of row names often has no name itself


def _first_full_row(rows: Sequence[Row], filled: list[int]) -> int:
    counts = sorted(count for count in filled if count)
    usual = counts[len(counts) * 3 // 4]
    wide = [at for at, count in enumerate(filled) if 2 * count > usual]
    # Export details and rows of group names are less full than the names below them.
    for row, below in pairwise(wide):
        if filled[row] > filled[wide[0]]:
            is_header = _has_number(rows[below]) and not _has_number(rows[row])
            return row if is_header else wide[0]
    return wide[0]


def _has_number(row: Row) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _has_row_names(header: Row, below: Sequence[Row]) -> bool:
    """R starts each row with a name of its own, and gives that column no cell in the header."""
    return (
        len(below) > 1
        and all(len(row) == len(header) + 1 for row in below)
        and any(row[-1].strip() for row in below)
        and len({row[0] for row in below}) == len(below)
        and not any(_NUMBER.fullmatch(row[0]) and not row[0].isdigit() for row in below)
    )


def _is_data(header: Row, below: Sequence[Row]) -> bool:
    """Whether more of its cells are like the cells under them than unlike."""
    names = [cell.strip() for cell in header]
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if len(numbers) == sum(map(bool, names)):
        return len(numbers) < 2 or numbers != [str(place) for place in range(len(numbers))]  # pandas' names
    numbered = [name for name in names if _NUMBERED.fullmatch(name)]
    undecided = {"", *_in_even_steps(numbers), *_in_even_steps(numbered)}
    columns = zip_longest(*below, fillvalue="")
    pairs = zip(names, columns, strict=False)
    return sum(_likeness(name, column) for name, column in pairs if name not in undecided) > 0


def _in_even_steps(names: list[str]) -> list[str]:
    """Years, wavelengths and Q1, Q2, Q3 name columns too, but in even steps."""
    values = [_value(name.lstrip(ascii_letters)) for name in names]
    steps = {round(after - before, 9) for before, after in pairwise(values)}
    return names if len(steps) == 1 and (len(names) > 2 or steps == {1}) else []


def _likeness(name: str, column: Sequence[str]) -> int:
    """Above 0 if `name` would pass for a cell of `column`, below if not, and 0 if nothing tells."""
    cells = [cell.strip() for cell in column if cell.strip()]
    values = [_value(cell) for cell in cells if _NUMBER.fullmatch(cell)]
    if _NUMBER.fullmatch(name) and values:
        margin = max(values) - min(values)
        return 1 if min(values) - margin <= _value(name) <= max(values) + margin else -1
    if 2 * len(values) > len(cells):
        return 0 if name in cells else -2  # a word above numbers is the surest sign, unless it is NA
    if _shape(name) in map(_shape, cells):
        return 1  # the same word, or a date, code or file name like the others
    n_words = [len(cell.split()) for cell in cells]
    is_category = 2 * len(set(cells)) <= len(column)
    if is_category or not min(n_words) <= len(name.split()) <= max(n_words):
        return -1
    return int(len(name.split()) >= _WORDS_IN_A_SENTENCE)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _value(number: str) -> float:
    """Near enough to compare: the last mark is taken for the decimal one."""
    return float(re.sub(r"[.,](?=.*[.,])", "", number).replace(",", "."))
