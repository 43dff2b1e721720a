"""Find the table's row for each line of a label file."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels import format_1
from peakspread.labels.identifiers import find_id_column, identifiers, join
from peakspread.labels.label_files import CHECK, ROW, LabelFile, wrong_length
from peakspread.labels.matching import KEY, locate, row_digests
from peakspread.numerics.arrays import Array
from peakspread.sources.names import matching
from peakspread.sources.table import Table

_MOST_HIDDEN = 8  # columns. Each that is tried costs a pass over the table


class Placer(NamedTuple):
    table: Table
    n_rows: int
    label_column: str | None
    id_column: str | None
    pictures: Sequence[str]  # the table's columns that name picture files

    def place(self, files: Sequence[LabelFile], used: Sequence[Array]) -> list[Array]:
        """For each file the rows of its `used` lines, with -1 for those that the table no longer has."""
        pairs = list(zip(files, used, strict=True))
        keyed = [_keyed(file, lines[:0] if self._stated_ids(file) else lines) for file, lines in pairs]
        placed = []
        for (file, lines), keys, found in zip(pairs, keyed, self._located(files, keyed), strict=True):
            if len(keys):
                rows, by_hand = np.full(len(lines), -1), np.setdiff1d(np.arange(len(lines)), keys["at"])
                rows[keys["at"]], rows[by_hand] = found, self._in_range(file, lines[by_hand])
            else:
                rows = self._of_other_file(file, lines) if len(lines) else lines
            if 2 * (n_lost := (rows < 0).sum()) > len(rows):
                raise InputError(
                    f"{file.name} belongs to other data: {self.table.name} lacks {n_lost:,} of its "
                    f"{len(rows):,} rows. Use the table that it was made for, or join them by an identifier.",
                    "id-column",
                )
            placed.append(rows)
        return placed

    def _located(self, files: Sequence[LabelFile], keyed: list[pl.DataFrame]) -> list[Array]:
        """Forms are placed together, so that identical rows in different forms stay different rows."""
        _, keys, hints = (column.to_numpy() for column in pl.concat(keyed))
        owners = np.repeat(np.arange(len(files)), [len(lines) for lines in keyed])
        rows = locate(self.table, keys.tolist(), hints, self.label_column, n_rows=self.n_rows)
        # The table may have gained columns at its end. The forms do not show those, nor some that they knew.
        names = [name for at in np.unique(owners[rows < 0]) for name in files[at].others.columns]
        shown = {*matching(names, self.table.columns)} - {self.label_column}
        others = [name for name in self.table.columns if name not in {*shown, self.label_column}]
        lost = rows < 0
        for n_hidden in range(min(len(others), _MOST_HIDDEN + 1) if shown else 0):
            added = [self.label_column, *others[n_hidden:]]
            rows[lost] = locate(self.table, keys[lost].tolist(), hints[lost], *added, n_rows=self.n_rows)
            if (rows[lost] >= 0).any():
                break
        return [rows[owners == at] for at in range(len(files))]

    def _of_other_file(self, file: LabelFile, lines: Array) -> Array:
        """By the stated identifier; else where the file says, if its cells agree; else by its cells."""
        if stated := self._stated_ids(file):
            return self._joined(file, lines, stated)
        shared, checks = self._shared(file), file.words(CHECK)
        is_numbered = file.words(ROW) is not None
        said = _numbers(file)[lines] if is_numbered else lines
        if checks is not None:
            rows = self._of_format_1(said, checks.gather(lines))
            return self._joined(file, lines, shared) if rows is None else rows
        if not shared:
            return self._in_range(file, lines) if is_numbered else self._in_order(file, lines)
        theirs = _named(file, lines, shared)
        ours = self._cells(said) if is_numbered or len(file.labels) == self.n_rows else None
        if ours is not None and (row_digests(ours.select(theirs.columns)) == row_digests(theirs)).all():
            return said
        return self._joined(file, lines, {name: shared[name] for name in identifiers(theirs)} or shared)

    def _of_format_1(self, said: Array, checks: pl.Series) -> Array | None:
        def agree(rows: Array) -> bool:
            cells = self._cells(rows)
            # A line that was added by hand has no check.
            return cells is not None and ((checks == "") | (checks == format_1.row_checks(said, cells))).all()

        if agree(said):
            return said
        rows = format_1.counting_empty_rows(self.table, said)
        return rows if agree(rows) else None

    def _in_order(self, file: LabelFile, lines: Array) -> Array:
        if len(file.labels) < self.n_rows or lines[-1] >= self.n_rows:
            raise wrong_length(file.name, len(file.labels), self.n_rows)
        return lines

    def _joined(self, file: LabelFile, lines: Array, columns: dict[str, str]) -> Array:
        if not columns:
            return np.full(len(lines), -1)
        is_whole_row = {*columns, self.label_column} >= set(self.table.columns)
        return join(file.name, _named(file, lines, columns), self.table, may_repeat=is_whole_row)

    def _shared(self, file: LabelFile) -> dict[str, str]:
        """The file's name for each column of the table that it has too. Pictures go by any name."""
        names = [name for name in file.others.columns if not matching([name], [ROW, CHECK])]
        pairs = ((name, matching([name], names)) for name in self.table.columns if name != self.label_column)
        shared = {name: found[0] for name, found in pairs if found}
        if list(shared) == ["column_1"] and "column_2" in self.table.columns:
            shared = {}  # pandas' index has no name either, but it is not the first column of an array
        pictures = matching([*self.pictures, *self.table.image_columns], self.table.columns)
        if pictures and names and not shared and file.words(ROW) is None:
            return {pictures[0]: (identifiers(file.others.select(names)) or names)[0]}
        return shared

    def _stated_ids(self, file: LabelFile) -> dict[str, str]:
        """Empty unless both have the stated identifier. A file's only other column may have any name."""
        if self.id_column is None or not matching([self.id_column], self.table.columns):
            return {}
        names = file.others.columns
        found = matching([self.id_column], names)
        if not found and (not names or file.words(ROW) is not None):
            return {}
        theirs = names[0] if len(names) == 1 else find_id_column(self.id_column, names)
        return {find_id_column(self.id_column, self.table.columns): theirs}

    def _cells(self, rows: Array) -> pl.DataFrame | None:
        if not ((rows >= 0) & (rows < self.n_rows)).all():
            return None
        cells: pl.DataFrame = self.table.pick(rows)
        return cells.drop(self.label_column or [])

    def _in_range(self, file: LabelFile, lines: Array) -> Array:
        rows = _numbers(file)[lines]
        if len(bad := lines[(rows < 0) | (rows >= self.n_rows)]):
            said = "" if (cells := file.words(ROW)) is None else cells[int(bad[0])]
            raise InputError(
                f"{file.name} belongs to other data or is damaged: it names row "
                f"{said!r}, and the table has rows 1 to {self.n_rows:,}."
            )
        return np.asarray(rows)


def _named(file: LabelFile, lines: Array, columns: dict[str, str]) -> pl.DataFrame:
    return pl.DataFrame([file.others[theirs].gather(lines).alias(ours) for ours, theirs in columns.items()])


def _numbers(file: LabelFile) -> Array:
    """The row that each line names, counted from 0, or -1."""
    cells = file.words(ROW)
    if cells is None:
        return np.full(len(file.labels), -1)
    digits = cells.str.replace_all(r"[.,'’\s](\d{3})\b", "${1}")
    return np.asarray(digits.cast(pl.Int64, strict=False).fill_null(0) - 1)


def _keyed(file: LabelFile, lines: Array) -> pl.DataFrame:
    """The lines that have a key: their place among `lines`, the key, and the row that they were in."""
    checks = file.words(CHECK)
    if checks is None:
        return pl.DataFrame(schema={"at": pl.Int64, "key": pl.String, "hint": pl.Int64})
    keys = pl.DataFrame(
        {"at": np.arange(len(lines)), "key": checks.gather(lines), "hint": _numbers(file)[lines]}
    )
    return keys.filter(pl.col("key").str.contains(KEY))
