"""The keys by which forms and stores find their rows again.

A *key* is the letter m and three digests in hexadecimal: of the row's identifier, of its other cells, and
rough ones of up to eight groups of those cells. Its *coverage* says which columns these were, so that columns
that come later do not count: the identifier's, the pictures' and the others', each as digests of their names.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.content import holds_pictures, names_pictures
from peakspread.columns.identifiers import are_row_numbers, identifier_columns, is_identifier_name
from peakspread.columns.spellings import spread
from peakspread.columns.values import Notation
from peakspread.labels.digests import (
    Digests,
    cell_digests,
    notation_of,
    picture_digests,
    summed,
    text_digests,
)
from peakspread.numerics.arrays import Array
from peakspread.sources.names import matching, plain_name
from peakspread.sources.table import Table, as_text

KEY = r"^m[0-9a-f]{48}$"  # the letter keeps a spreadsheet from taking it for a number
COVERAGE = r"^(?:[0-9a-f]{5})?-(?:[0-9a-f]{5})*-(?:[0-9a-f]{5})*$"
_NAME_DIGITS = 5
_MOST_COLUMNS = 5_000  # the coverage of more would not fit a cell of a workbook
_GROUPS = 8
_LOOKED_AT = 1_000  # cells of a column


class Keys(NamedTuple):
    """The three digests of some rows, each of the shape (n_rows,)."""

    identifier: Array  # 0 where there is none
    content: Array
    groups: Array  # each group of columns has an equal share of the 64 bits

    @staticmethod
    def parse(texts: pl.Series) -> "Keys":
        digits = texts.str.slice(1).str.join("").item() if len(texts) else ""
        return Keys(*np.frombuffer(bytes.fromhex(digits), ">u8").astype(np.uint64).reshape(-1, 3).T)

    def texts(self) -> list[str]:
        digits = np.column_stack(self).astype(">u8").tobytes().hex()
        return [f"m{digits[start : start + 48]}" for start in range(0, len(digits), 48)]

    def take(self, which: Array) -> "Keys":
        return Keys(*(digests[which] for digests in self))


class Coverage(NamedTuple):
    """The columns that keys cover, by their names in today's table. One that it has lost is None."""

    identifier: str | None
    content: Sequence[str | None]  # pictures first
    n_pictures: int

    @staticmethod
    def parse(text: str, columns: Sequence[str]) -> "Coverage":
        unused = defaultdict(list)
        for name in columns:
            unused[_name_digest(name)].append(name)

        def named(digits: str) -> list[str | None]:
            digests = (digits[start : start + _NAME_DIGITS] for start in range(0, len(digits), _NAME_DIGITS))
            return [unused[digest].pop(0) if unused[digest] else None for digest in digests]

        parts = text.split("-")
        identifiers, pictures, others = map(named, parts)
        if identifiers and parts[1].startswith(parts[0]):  # the path of a picture is its identifier
            pictures[0] = identifiers[0]
        return Coverage(identifiers[0] if identifiers else None, [*pictures, *others], len(pictures))

    def text(self) -> str:
        parts = ([self.identifier], self.content[: self.n_pictures], self.content[self.n_pictures :])
        return "-".join("".join(_name_digest(name) for name in part if name) for part in parts)

    @property
    def group_columns(self) -> list[Sequence[str | None]]:
        n_groups = min(_GROUPS, len(self.content))
        return [self.content[group::n_groups] for group in range(n_groups)]

    @property
    def whole_groups(self) -> list[np.uint64]:
        """For each group that has lost no column, the mask of its bits in `Keys.groups`."""
        groups = self.group_columns
        n_bits = 64 // max(len(groups), 1)
        whole = (at for at, columns in enumerate(groups) if None not in columns)
        return [np.uint64((2**n_bits - 1) << (at * n_bits)) for at in whole]


@dataclass(frozen=True)
class KeyedTable:
    """A table, with what the user said that bears on finding its rows."""

    table: Table
    n_rows: int
    label_column: str | None = None
    id_column: str | None = None
    image_columns: Sequence[str] = ()
    stated_notation: Notation = Notation()  # noqa: RUF009  (immutable)
    skips_unmatched: bool = False  # whether to go on however many labels find no row

    @cached_property
    def opening(self) -> pl.DataFrame:
        """The first batch of rows, without the labels."""
        cells: pl.DataFrame = next(self.table.batches()).cells
        return cells.drop(self.label_column or [])

    @cached_property
    def notation(self) -> Notation:
        dialect = self.table.dialect
        return notation_of(self.opening, self.stated_notation, dialect.separator if dialect else None)

    @property
    def stated_identifier(self) -> str | None:
        found = matching([self.id_column], self.table.columns) if self.id_column else []
        return found[0] if found else None

    @cached_property
    def pictures(self) -> list[str]:
        stated = matching([*self.image_columns, *self.table.image_columns], self.table.columns)
        folder = self.table.folder
        return [c.name for c in self.opening if c.name in stated or holds_pictures(c, folder)]

    @cached_property
    def identifier(self) -> str | None:
        return self.stated_identifier or find_identifier(self.opening.drop(self.pictures))

    @cached_property
    def coverage(self) -> Coverage:
        """The columns that new keys cover."""
        numberings = [column.name for column in self.opening if _numbers_rows(column)]
        identifier = self.identifier or next(iter(numberings), None)
        others: list[str]
        if self.table.image_columns:
            others = []  # the rest says only where the files lie
        elif self.table.derived_columns and identifier and not are_numbers(self.opening[identifier]):
            others = []  # the names of cells last, whereas their matrices and annotations are computed anew
        else:
            left_out = {identifier, *numberings, *self.pictures}
            others = [name for name in self.opening.columns if name not in left_out]
        pictures = sorted(self.pictures, key=lambda name: name != identifier)
        if identifier is None and pictures and names_pictures(self.opening[pictures[0]]):
            identifier = pictures[0]
        return Coverage(identifier, [*pictures, *others][:_MOST_COLUMNS], len(pictures))

    def keys(self, cells: pl.DataFrame, coverage: Coverage) -> Keys:
        """The keys of these rows of the table."""
        gaps = np.zeros(cells.height, np.uint64)
        columns = []
        for place, name in enumerate(coverage.content):
            if name is None:
                columns.append(Digests(gaps, gaps))
            elif place < coverage.n_pictures:
                columns.append(picture_digests(cells[name], self.table.folder))
            else:
                columns.append(cell_digests(cells[name], self.notation))
        content = summed([column.exact for column in columns], cells.height)

        groups = gaps.copy()
        n_groups = len(coverage.group_columns)
        for at in range(n_groups):
            n_bits = 64 // n_groups
            digests = summed([column.rough for column in columns[at::n_groups]], cells.height)
            groups |= digests >> np.uint64(64 - n_bits) << np.uint64(at * n_bits)

        name = coverage.identifier
        return Keys(cell_digests(cells[name], self.notation).exact if name else gaps, content, groups)

    def key_texts(self, cells: pl.DataFrame) -> list[str]:
        """New keys for these rows, as forms and stores hold them."""
        return self.keys(cells, self.coverage).texts()


def find_identifier(cells: pl.DataFrame) -> str | None:
    """The first column that tells the rows apart, and is named as an identifier or holds no spaces."""
    for name in identifier_columns(cells):
        values = as_text(spread(cells[name], _LOOKED_AT)).str.strip_chars()
        if is_identifier_name(name) or not (values.has_nulls() or values.str.contains(r"\s").any()):
            return name
    return None


def are_numbers(cells: pl.Series) -> bool:
    """Whether all values are whole numbers. Such an identifier may have been given anew."""
    values = as_text(spread(cells.drop_nulls(), _LOOKED_AT))
    return len(values) > 0 and bool(values.str.contains(r"^\s*\d+(\.0)?\s*$").all())


def _numbers_rows(cells: pl.Series) -> bool:
    """Whether a column numbers the rows. It is an identifier for want of a better one, and never content."""
    may_be_whole = cells.dtype.is_integer() or cells.dtype == pl.String
    if cells.has_nulls() or not (may_be_whole and are_numbers(cells)):
        return False
    numbers = as_text(cells).str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
    return are_row_numbers(cells.name, numbers, 1.0)


def _name_digest(name: str) -> str:
    return f"{text_digests([plain_name(name)])[0]:016x}"[:_NAME_DIGITS]
