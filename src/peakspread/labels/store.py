"""The label file of the page: a SQLite log of every step, committed before it counts as saved."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from peakspread.errors import InputError
from peakspread.labels.released import store_1

FORMAT_VERSION = 2
_APPLICATION = b"pksp"  # SQLite keeps these four bytes at offset 68 of the file
_SCHEMA = [
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    """CREATE TABLE IF NOT EXISTS history (
        position INTEGER PRIMARY KEY, step TEXT NOT NULL, action TEXT NOT NULL, label TEXT, former TEXT,
        row INTEGER, row_check TEXT, asked TEXT, undone INTEGER NOT NULL DEFAULT 0, coverage INTEGER
    )""",
    "CREATE INDEX IF NOT EXISTS history_step ON history (step)",
    "CREATE TABLE IF NOT EXISTS coverages (coverage INTEGER PRIMARY KEY, columns TEXT NOT NULL UNIQUE)",
    "CREATE TABLE IF NOT EXISTS estimates (labels INTEGER PRIMARY KEY, estimate REAL, low REAL, high REAL)",
]
_ENTRIES = "SELECT step, action, label, former, row - 1, row_check, asked, coverage FROM history"


class Entry(NamedTuple):
    """What one step did to one row or one class."""

    step: str  # the entries of a step share this, and are undone together
    action: str  # to a row: label, skip, clear or untick. To a class: add, rename or delete
    label: str | None = None
    former: str | None = None  # the class that is renamed or deleted
    row: int | None = None  # counted from 0 here, and from 1 in the file
    row_check: str | None = None  # the key that finds the row again
    asked: str | None = None  # suggested, audit, bulk, unticked or chosen
    coverage: str | None = None  # the columns that the key covers


class Reference(NamedTuple):
    """How a store names a row, for good: by the number and the key that it had when first answered."""

    row: int
    key: str
    coverage: str | None


class StoreError(OSError):
    """The file cannot be read or written just now, as when the disk is full."""


def class_names(entries: Sequence[Entry]) -> set[str]:
    """Every name that the entries use."""
    return {name for entry in entries for name in (entry.label, entry.former) if name is not None}


def is_store(path: str | os.PathLike[str]) -> bool:
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        start = file.read(72)
    return start.startswith(b"SQLite format 3\0") and start[68:] == _APPLICATION


def check_store_path(path: Path) -> None:
    """Refuse a place that holds another kind of file, or where none can be made."""
    if not path.exists():
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise InputError(f"Cannot save labels in {path}: its folder is missing or read-only.", "store")
    elif path.stat().st_size and not is_store(path):
        raise InputError(f"{path} is not a label file of peakspread. Move it away.")


class LabelStore:
    """Any thread may use it, and several processes may share its file. Nothing ever deletes that."""

    def __init__(self, path: str | os.PathLike[str], read_only: bool = False) -> None:
        """Open the file, or make one that only its owner can read. Only a writer upgrades an older one."""
        self.path = Path(path)
        self._lock = threading.Lock()
        check_store_path(self.path)
        if not self.path.exists():
            self.path.touch(0o600)
        self._database = sqlite3.connect(self.path, check_same_thread=False)
        with self._transaction() as database:
            if not read_only and _version(database) < FORMAT_VERSION:
                database.execute("BEGIN IMMEDIATE")
                if _version(database) == 1:
                    store_1.add_coverage(database)
                for statement in _SCHEMA:
                    database.execute(statement)
            version = _version(database)
        if version > FORMAT_VERSION:
            self.close()
            raise InputError(
                f"{path} was written by a newer peakspread (format {version}). Upgrade to open it."
            )

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.Error as error:
            raise StoreError(f"Cannot use {self.path}: {error}") from error

    def revision(self) -> int:
        """A number that changes when another process has written to the file."""
        with self._transaction() as database:
            return int(database.execute("PRAGMA data_version").fetchone()[0])

    def entries(self) -> list[Entry]:
        """What has not been undone, oldest first."""
        with self._transaction() as database:
            is_first_format = _version(database) == 1
            query = store_1.ENTRIES if is_first_format else _ENTRIES
            lines = database.execute(f"{query} WHERE NOT undone ORDER BY position").fetchall()
            coverages = {} if is_first_format else dict(database.execute("SELECT * FROM coverages"))
        return [Entry._make((*fields, coverages.get(number))) for *fields, number in lines]

    def add(self, entries: Sequence[Entry]) -> None:
        """Commit one step, whole or not at all. A step that is there already is not added again."""
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            if database.execute("SELECT 1 FROM history WHERE step = ?", [entries[0].step]).fetchone():
                return
            numbers = {text: _number_of(database, text) for text in {entry.coverage for entry in entries}}
            database.executemany(
                f"INSERT INTO history ({', '.join(Entry._fields)}) VALUES (?, ?, ?, ?, ? + 1, ?, ?, ?)",
                [(*entry[:-1], numbers[entry.coverage]) for entry in entries],
            )

    def undo(self, step: str) -> None:
        with self._transaction() as database:
            database.execute("UPDATE history SET undone = 1 WHERE step = ?", [step])

    def replace_references(self, new_of: Mapping[Reference, Reference]) -> None:
        """Name some rows anew, in every entry or in none."""
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            numbers = {text: _number_of(database, text) for text in {new.coverage for new in new_of.values()}}
            by_row_and_key = {old[:2]: new for old, new in new_of.items()}
            changes = [
                (new.row, new.key, numbers[new.coverage], position)
                for position, row, key in database.execute("SELECT position, row - 1, row_check FROM history")
                if (new := by_row_and_key.get((row, key)))
            ]
            update = "UPDATE history SET row = ? + 1, row_check = ?, coverage = ? WHERE position = ?"
            database.executemany(update, changes)

    def estimates(self) -> list[tuple[int, float, float, float]]:
        """The number of labels, then the accuracy and its interval, as they were noted."""
        with self._transaction() as database:
            return database.execute("SELECT * FROM estimates ORDER BY labels").fetchall()

    def note_estimate(self, n_labels: int, accuracy: tuple[float, float, float]) -> None:
        """Estimates from more labels than there are now belong to steps that were taken back."""
        with self._transaction() as database:
            database.execute("DELETE FROM estimates WHERE labels >= ?", [n_labels])
            database.execute("INSERT INTO estimates VALUES (?, ?, ?, ?)", [n_labels, *map(float, accuracy)])


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _number_of(database: sqlite3.Connection, coverage: str | None) -> int | None:
    """A coverage is long and seldom changes, so the history holds only its number."""
    if coverage is None:
        return None
    database.execute("INSERT OR IGNORE INTO coverages (columns) VALUES (?)", [coverage])
    return int(database.execute("SELECT coverage FROM coverages WHERE columns = ?", [coverage]).fetchone()[0])
