"""A table or view of a SQLite database, which is only read.

A table is gone through several times, and a commit in between would shift its rows. So it is copied once,
and the copy is read. An open transaction would do that too, but lock out other programs for as long.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import polars as pl

from peakspread.errors import InputError
from peakspread.sources.names import listed, matching
from peakspread.sources.table import ReadOptions, Table, batch_rows

# Any cell may have any type, whatever its column declares. Other mixtures are read as text.
_TYPES = {
    frozenset({"integer"}): "INTEGER",
    frozenset({"real"}): "REAL",
    frozenset({"integer", "real"}): "REAL",
    frozenset({"blob"}): "BLOB",
}
_POLARS_TYPES = {"INTEGER": pl.Int64, "REAL": pl.Float64, "BLOB": pl.Binary, "TEXT": pl.String}


class DatabaseTable(Table):
    def __init__(self, name: str, path: Path, options: ReadOptions, scratch: Path) -> None:
        """The copy goes into the folder `scratch`, which must outlast the table."""
        self._copy = scratch / "copy.sqlite"
        with _connected(name, path) as database:
            title = _choose_table(name, database, options.table)
            header = _copy_table(database, title, self._copy)
            self._types = _column_types(database, len(header))
            self._n_rows: int = database.execute("SELECT count(*) FROM snapshot.cells").fetchone()[0]
        self._noted_columns: set[str] = set()
        super().__init__(name, header, [f"Read the table {title!r}."])

    def count_rows(self) -> int:
        return self._n_rows

    def _read(self) -> Iterator[pl.DataFrame]:
        casts = ", ".join(f"CAST(c{at} AS {kind})" for at, kind in enumerate(self._types))
        query = f"SELECT {casts} FROM cells WHERE rowid > ? ORDER BY rowid LIMIT ?"
        schema = {name: _POLARS_TYPES[kind] for name, kind in zip(self.columns, self._types, strict=True)}
        size = batch_rows(len(schema))
        with _connected(self.name, self._copy) as database:
            for start in range(0, self._n_rows, size):
                try:
                    database.text_factory = str
                    rows = database.execute(query, (start, size)).fetchall()
                except sqlite3.OperationalError:  # some text is not UTF-8
                    database.text_factory = bytes
                    undecoded = enumerate(database.execute(query, (start, size)), start)
                    rows = [self._decoded(cells, row) for row, cells in undecoded]
                yield pl.DataFrame(rows, schema, orient="row")

    def _decoded(self, cells: tuple[Any, ...], row: int) -> list[Any]:
        return [
            self._text(cell, row, column) if kind == "TEXT" and cell is not None else cell
            for cell, column, kind in zip(cells, self.columns, self._types, strict=True)
        ]

    def _text(self, cell: bytes, row: int, column: str) -> str:
        try:
            return cell.decode()
        except UnicodeDecodeError:
            text = cell.decode("cp1252", "replace")
        if column not in self._noted_columns:
            self._noted_columns.add(column)
            self.notes.append(
                f"Row {row + 1:,}, column {column!r}, is not UTF-8. It was read as Windows-1252, "
                f"{text[:40]!r}, and so was any later such cell."
            )
        return text


def address_of(path: PurePath, mode: str) -> str:
    """The file's URI. Its slashes are escaped, or SQLite would refuse //server/share as another host's."""
    return f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"


@contextmanager
def _connected(name: str, path: Path) -> Iterator[sqlite3.Connection]:
    address = address_of(path.absolute(), "ro")
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            yield database
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {name} as a SQLite database: {error}.") from None


def _choose_table(name: str, database: sqlite3.Connection, wanted: str | None) -> str:
    query = (
        "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    )
    kinds: dict[str, str] = dict(database.execute(query))
    if not kinds:
        raise InputError(f"{name} has no tables.")
    if wanted in kinds:
        return str(wanted)
    tables = [title for title, kind in kinds.items() if kind == "table"]
    found = matching([wanted], list(kinds)) if wanted else tables
    if len(found) != 1:
        problem = f"no table {wanted!r}" if wanted else "several tables"
        raise InputError(f"{name} has {problem}. Choose one of {listed(list(kinds))}.", "table")
    return found[0]


def _copy_table(database: sqlite3.Connection, title: str, copy: Path) -> list[str]:
    """Copy it to `snapshot.cells` in a new file, with the columns c0, c1 and so on. Return their names."""
    source = f"main.{_quoted(title)}"
    header = [entry[0] for entry in database.execute(f"SELECT * FROM {source} LIMIT 0").description]
    # After a plus sign a column has no declared type, so no cell is converted on the way.
    cells = ", ".join(f"+{_quoted(name)} AS c{at}" for at, name in enumerate(header))
    database.execute("ATTACH ? AS snapshot", [address_of(copy, "rwc")])
    database.execute("PRAGMA snapshot.synchronous = OFF")
    # An index would give the rows in its own order.
    database.execute(f"CREATE TABLE snapshot.cells AS SELECT {cells} FROM {source} NOT INDEXED")
    return header


def _column_types(database: sqlite3.Connection, n_columns: int) -> list[str]:
    """For each column of the copy, the SQL type that holds all its cells."""
    kinds = ", ".join(f"group_concat(DISTINCT typeof(c{at}))" for at in range(n_columns))
    found = database.execute(f"SELECT {kinds} FROM snapshot.cells").fetchone()
    return [_TYPES.get(frozenset((text or "").split(",")) - {"null"}, "TEXT") for text in found]


def _quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'
