"""Find the table's row for each line of a label file."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from peakspread.columns.identifiers import identifier_columns, is_identifier_name
from peakspread.errors import InputError
from peakspread.labels.joining import agree, join
from peakspread.labels.keys import KEY, Coverage, KeyedTable
from peakspread.labels.label_files import CHECK, ROW, LabelFile, wrong_length
from peakspread.labels.locating import locate, refuse_many_lost
from peakspread.labels.pairing import Pairs, shared_columns, stated_pair
from peakspread.labels.released import form_1, keys_1
from peakspread.numerics.arrays import Array
from peakspread.sources.table import is_empty


class Placer:
    """Places the lines of label files on one table."""

    def __init__(self, keyed: KeyedTable) -> None:
        self._keyed = keyed
        self._table = keyed.table
        self.in_order: set[str] = set()  # the names of the files that had nothing but their order to go by

    def place(self, files: Sequence[LabelFile], used: Sequence[Array]) -> list[Array]:
        """For each file the rows of its `used` lines, with -1 for those that the table no longer has."""
        stated = [stated_pair(file, self._keyed) for file in files]
        keys = [self._keys(*parts) for parts in zip(files, used, stated, strict=True)]
        located = self._locate(files, keys)
        placed = []
        for at, (file, lines) in enumerate(zip(files, used, strict=True)):
            if keys[at].height:
                rows = np.full(len(lines), -1)
                rows[keys[at]["place"]] = located[at]
                added_by_hand = np.setdiff1d(np.arange(len(lines)), keys[at]["place"])
                rows[added_by_hand] = self._by_number(file, lines[added_by_hand])
            elif stated[at]:
                rows = self._by_values(file, lines, stated[at])
            else:
                rows = self._without_keys(file, lines)
            refuse_many_lost(self._keyed, file.name, int((rows < 0).sum()), len(rows))
            placed.append(rows)
        return placed

    def _keys(self, file: LabelFile, lines: Array, stated: Pairs) -> pl.DataFrame:
        """The `lines` that go by a key: their `place` among them, `key`, `coverage` and old row, `hint`."""
        keys = file.keys()[lines].with_columns(place=np.arange(len(lines)), hint=file.row_numbers()[lines])
        keys = keys.drop_nulls("key")
        if keys["key"].str.contains(KEY).any() and keys["coverage"].has_nulls():
            keys = keys.with_columns(pl.col("coverage").fill_null(self._keyed.coverage.text()))
        # A key that covers the stated identifier also notices if that has been given anew.
        coverages = (
            Coverage.parse(text, self._table.columns) for text in keys["coverage"].drop_nulls().unique()
        )
        return keys.clear() if stated and not any(c.identifier in stated for c in coverages) else keys

    def _locate(self, files: Sequence[LabelFile], keys: list[pl.DataFrame]) -> list[Array]:
        """Forms are placed together, so that identical rows in different forms stay different rows."""
        lines = pl.concat(keys)
        owners = np.repeat(np.arange(len(files)), [part.height for part in keys])
        is_current = lines["key"].str.contains(KEY).to_numpy()
        rows = np.full(lines.height, -1)
        current = lines.filter(is_current)
        rows[is_current] = locate(
            self._keyed, current["key"], current["coverage"], current["hint"].to_numpy()
        )
        if (released := lines.filter(~is_current)).height:
            shown = [name for at in np.unique(owners[~is_current]) for name in files[at].others.columns]
            hints = released["hint"].to_numpy()
            rows[~is_current] = keys_1.locate(self._keyed, released["key"].to_list(), hints, shown)
        return [rows[owners == at] for at in range(len(files))]

    def _without_keys(self, file: LabelFile, lines: Array) -> Array:
        """Where the file says, by number or by order, if its cells agree with that; else by its cells."""
        checks = file.words(CHECK)
        is_numbered = file.words(ROW) is not None
        shared = shared_columns(file, self._keyed)
        if not (shared or is_numbered or checks is not None):
            self.in_order.add(file.name)
        if not len(lines):
            return lines
        said = file.row_numbers()[lines] if is_numbered else lines
        if checks is not None:
            rows = form_1.locate(self._keyed, said, checks.gather(lines))
            return self._by_values(file, lines, shared) if rows is None else rows
        if not shared:
            return self._by_number_alone(file, lines) if is_numbered else self._by_order(file, lines)

        theirs = _cells_of(file, lines, shared)
        may_be_in_place = is_numbered or len(file.labels) == self._keyed.n_rows
        is_inside = ((said >= 0) & (said < self._keyed.n_rows)).all()
        if may_be_in_place and is_inside and agree(theirs, self._table.pick(said), self._keyed).all():
            return said
        identifiers = [name for name in shared if is_identifier_name(name) or name == self._keyed.identifier]
        identifiers = identifiers or identifier_columns(theirs)[:1]
        rows = self._by_values(file, lines, {name: shared[name] for name in identifiers or shared})
        if identifiers and theirs.width > len(identifiers):
            self._refuse_renumbered(file, theirs.drop(identifiers), rows, identifiers[0])
        return rows

    def _refuse_renumbered(self, file: LabelFile, cells: pl.DataFrame, rows: Array, identifier: str) -> None:
        """`rows` are where an identifier leads, and `cells` are what else the file says of them."""
        cells = cells.filter(rows >= 0)
        differing = cells.filter(~agree(cells, self._table.pick(rows[rows >= 0]), self._keyed))
        if differing.height and 2 * (join(differing, self._keyed)["n"] == 1).sum() > differing.height:
            raise InputError(
                f"In {differing.height:,} lines of {file.name}, {identifier!r} names one row of "
                f"{self._table.name} and the other cells name another. Remove that column from the file "
                "if the rows were numbered anew, and name it as the identifier if it is right.",
                "id-column",
            )

    def _by_values(self, file: LabelFile, lines: Array, columns: Pairs) -> Array:
        if not (columns and len(lines)):
            return np.full(len(lines), -1)
        cells = _cells_of(file, lines, columns)
        found = join(cells, self._keyed)
        # Of rows that are the same in every column, the first will do.
        is_whole_row = {*columns, self._keyed.label_column} >= set(self._table.columns)
        if not is_whole_row and len(repeated := (found["n"] > 1).arg_true()):
            line = ", ".join(f"{name} {cell!r}" for name, cell in cells.row(repeated[0], named=True).items())
            raise InputError(
                f"{file.name} labels the row with {line}, but {self._table.name} has several such rows. "
                "Join them by a column that tells the rows apart.",
                "id-column",
            )
        return found["row"].to_numpy()

    def _by_order(self, file: LabelFile, lines: Array) -> Array:
        n_rows = self._keyed.n_rows
        if len(file.labels) < n_rows or lines[-1] >= n_rows:
            raise wrong_length(file.name, len(file.labels), n_rows)
        return lines

    def _by_number(self, file: LabelFile, lines: Array) -> Array:
        rows = file.row_numbers()[lines]
        if len(outside := lines[(rows < 0) | (rows >= self._keyed.n_rows)]):
            said = "" if (cells := file.words(ROW)) is None else cells[int(outside[0])]
            raise InputError(
                f"{file.name} belongs to other data or is damaged: it names row "
                f"{said!r}, and the table has rows 1 to {self._keyed.n_rows:,}."
            )
        return np.asarray(rows)

    def _by_number_alone(self, file: LabelFile, lines: Array) -> Array:
        """Nothing confirms these numbers, and whoever wrote them may not have counted empty rows."""
        rows = self._by_number(file, lines)
        n_above = 0
        for start, cells in self._table.batches():
            if start > rows.max():
                break
            empty = start + np.flatnonzero(is_empty(cells))
            if len(named := np.intersect1d(empty, rows)):
                raise InputError(
                    f"{file.name} labels row {named[0] + 1:,}, which is empty. Row numbers count empty rows "
                    f"too: delete those from {self._table.name} if the file's numbers do not."
                )
            n_above += len(empty[empty < rows.max()])
        if n_above:
            self._table.notes.append(
                f"The row numbers in {file.name} were taken to count empty rows too, of which "
                f"{self._table.name} has {n_above:,} above them. Delete those rows if they do not."
            )
        return rows


def _cells_of(file: LabelFile, lines: Array, columns: Pairs) -> pl.DataFrame:
    """These lines of the file, under the table's names for the columns."""
    return pl.DataFrame([file.others[theirs].gather(lines).alias(ours) for ours, theirs in columns.items()])
