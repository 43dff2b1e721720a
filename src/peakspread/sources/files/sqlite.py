"""A table or view of a SQLite database, which is only read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl

from peakspread.errors import InputError
from peakspread.sources.names import listed, matching
from peakspread.sources.table import ReadOptions, Table, batch_rows

# Any cell may have any type, whatever its column declares. Other mixtures are read as text.
_TYPES = {
    frozenset({"integer"}): (pl.Int64, "INTEGER"),
    frozenset({"real"}): (pl.Float64, "REAL"),
    frozenset({"integer", "real"}): (pl.Float64, "REAL"),
    frozenset({"blob"}): (pl.Binary, "BLOB"),
}


class DatabaseTable(Table):
    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        self.name, self._path = name, path
        with self._connected() as database:
            title = _choose_table(name, database, options.table)
            self._source = _quoted(title)
            header = [
                entry[0] for entry in database.execute(f"SELECT * FROM {self._source} LIMIT 0").description
            ]
            kinds = ", ".join(f"group_concat(DISTINCT typeof({_quoted(column)}))" for column in header)
            found = database.execute(f"SELECT {kinds} FROM {self._source}").fetchone()
        self._types = [
            _TYPES.get(frozenset((text or "").split(",")) - {"null"}, (pl.String, "TEXT")) for text in found
        ]
        super().__init__(name, header, [f"Read the table {title!r}."])

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        address = f"{self._path.resolve().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
                yield database
        except sqlite3.Error as error:
            raise InputError(f"Cannot read {self.name} as a SQLite database: {error}.") from None

    def _read(self) -> Iterator[pl.DataFrame]:
        types, casts = zip(*self._types, strict=True)
        cells = ", ".join(
            f"CAST({_quoted(name)} AS {cast})" for name, cast in zip(self.header, casts, strict=True)
        )
        with self._connected() as database:
            # An index would give the rows in its own order.
            cursor = database.execute(f"SELECT {cells} FROM {self._source} NOT INDEXED")
            while rows := cursor.fetchmany(batch_rows(len(types))):
                yield pl.DataFrame(rows, dict(zip(self.columns, types, strict=True)), orient="row")


read = DatabaseTable


def _choose_table(name: str, database: sqlite3.Connection, wanted: str | None) -> str:
    query = (
        "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    )
    kinds: dict[str, str] = dict(database.execute(query))
    if not kinds:
        raise InputError(f"{name} has no tables.")
    found = (
        matching([wanted], list(kinds)) if wanted else [title for title in kinds if kinds[title] == "table"]
    )
    if wanted in found:
        return str(wanted)
    if len(found) != 1:
        problem = f"no table {wanted!r}" if wanted else "several tables"
        raise InputError(f"{name} has {problem}. Choose one of {listed(list(kinds))}.", "table")
    return found[0]


def _quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'
