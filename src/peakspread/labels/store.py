"""The label file of the page: a SQLite log of every step, committed before it counts as saved."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from peakspread.errors import InputError

FORMAT_VERSION = 1
_APPLICATION = b"pksp"  # SQLite keeps these four bytes at offset 68 of the file
_SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {int.from_bytes(_APPLICATION)};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS history (
    position INTEGER PRIMARY KEY, step TEXT NOT NULL, action TEXT NOT NULL, label TEXT, former TEXT,
    row INTEGER, row_check TEXT, asked TEXT, undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS history_step ON history (step);
CREATE TABLE IF NOT EXISTS estimates (labels INTEGER PRIMARY KEY, estimate REAL, low REAL, high REAL);
COMMIT;
"""


class Entry(NamedTuple):
    """What one step did to one row or one class."""

    step: str  # the entries of a step share this, and are undone together
    action: str  # to a row: label, skip, clear or untick. To a class: add, rename or delete
    label: str | None = None
    former: str | None = None  # the class that is renamed or deleted
    row: int | None = None  # counted from 0 here, and from 1 in the file
    row_check: str | None = None  # finds the row again if it moves
    asked: str | None = None  # suggested, audit, bulk, unticked or chosen


class StoreError(OSError):
    """The file cannot be read or written just now, as when the disk is full."""


def is_store(path: str | PathLike[str]) -> bool:
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        start = file.read(72)
    return start.startswith(b"SQLite format 3\0") and start[68:] == _APPLICATION


class LabelStore:
    """Any thread may use it, and several processes may share its file."""

    def __init__(self, path: str | PathLike[str]) -> None:
        """Open the file, or make one that only its owner can read."""
        self.path, self._lock = Path(path), threading.Lock()
        if not self.path.exists():
            try:
                self.path.touch(0o600)
            except OSError as error:
                raise InputError(f"Cannot save labels in {path}: {error.strerror}.", "store") from None
        elif self.path.stat().st_size and not is_store(path):
            raise InputError(f"{path} is not a label file of peakspread. Move it away.")
        self._database = sqlite3.connect(self.path, check_same_thread=False)
        with self._transaction() as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                database.executescript(_SCHEMA)
        if version > FORMAT_VERSION:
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
        query = "SELECT step, action, label, former, row - 1, row_check, asked FROM history"
        with self._transaction() as database:
            return list(map(Entry._make, database.execute(f"{query} WHERE NOT undone ORDER BY position")))

    def add(self, entries: Sequence[Entry]) -> None:
        """Commit one step, whole or not at all. A step that is there already is not added again."""
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            if not database.execute("SELECT 1 FROM history WHERE step = ?", [entries[0].step]).fetchone():
                columns = ", ".join(Entry._fields)
                database.executemany(
                    f"INSERT INTO history ({columns}) VALUES (?, ?, ?, ?, ? + 1, ?, ?)", entries
                )

    def undo(self, step: str) -> None:
        with self._transaction() as database:
            database.execute("UPDATE history SET undone = 1 WHERE step = ?", [step])

    def estimates(self) -> list[tuple[int, float, float, float]]:
        """The number of labels, then the accuracy and its interval, as they were noted."""
        with self._transaction() as database:
            return database.execute("SELECT * FROM estimates ORDER BY labels").fetchall()

    def note_estimate(self, n_labels: int, accuracy: tuple[float, float, float]) -> None:
        """Estimates from more labels than there are now belong to steps that were taken back."""
        with self._transaction() as database:
            database.execute("DELETE FROM estimates WHERE labels >= ?", [n_labels])
            database.execute("INSERT INTO estimates VALUES (?, ?, ?, ?)", [n_labels, *map(float, accuracy)])
