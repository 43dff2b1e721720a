"""Find the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

HEAD_ROWS = 200
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")


class Header(NamedTuple):
    names: list[str]
    n_rows: int  # the header and all above it
    notes: list[str]


def find_header(name: str, rows: Sequence[Sequence[str]], header_row: int | None) -> Header:
    """Take `header_row`, or else the first row that is about as full as the table."""
    filled = [_count_filled(row) for row in rows]
    if not any(filled):
        raise ValueError(f"{name} has no rows.")
    if header_row == 0:
        return Header([f"column_{place + 1}" for place in range(max(map(len, rows)))], 0, [])
    if header_row is not None and header_row > len(rows):
        raise ValueError(
            f"--header-row is {header_row}, but {name} has no such row in its first {HEAD_ROWS}."
        )
    at = _guess(name, rows, filled) if header_row is None else header_row - 1
    note = f"The header is on line {at + 1}. Only an output in the same format keeps the lines above it."
    return Header(list(rows[at]), at + 1, [note] if any(filled[:at]) else [])


def empty_rows_note(count: int) -> list[str]:
    return [f"Empty rows, which are not copied or numbered: {count:,}."] if count else []


def _guess(name: str, rows: Sequence[Sequence[str]], filled: list[int]) -> int:
    counts = sorted(count for count in filled if count)
    usual = counts[len(counts) * 3 // 4]
    wide = [at for at, count in enumerate(filled) if 2 * count > usual]
    at = wide[0]
    # Export details and rows of group names are less full than the names below them.
    fuller = next(((row, below) for row, below in pairwise(wide) if filled[row] > filled[at]), None)
    if fuller and [any(map(_NUMBER.fullmatch, rows[row])) for row in fuller] == [False, True]:
        at = fuller[0]
    cells = [cell.strip() for cell in rows[at] if cell.strip()]
    numbered = len(cells) > 1 and cells == [str(place) for place in range(len(cells))]  # as pandas writes
    if all(map(_NUMBER.fullmatch, cells)) and not numbered:
        raise ValueError(
            f"Line {at + 1} of {name} holds numbers where column names should be. Pass --header-row 0 if "
            "the table has no header, or --header-row N if it is on line N."
        )
    return at


def _count_filled(row: Sequence[str]) -> int:
    filled = [bool(cell.strip()) for cell in row]
    return sum(filled) + (filled[:2] == [False, True])  # a column of row names often has no name itself
