"""A label store as it applies to a table today, whose rows may have moved since they were labeled."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.labels import Labels
from peakspread.labels.matching import locate, row_keys
from peakspread.labels.overlay import Overlay
from peakspread.labels.store import Entry, LabelStore
from peakspread.sources.table import Table


class Ledger:
    """Its entries name rows by their present numbers. In the store, a row keeps its first number for good."""

    def __init__(self, store: LabelStore, table: Table, label_column: str | None) -> None:
        self.store, self._table, self._label_column = store, table, label_column
        self._present: dict[tuple[int, str], int] = {}  # by stored number and check; -1 if the row is gone
        self.n_lost = 0  # labeled rows that the table no longer has

    def entries(self) -> list[Entry]:
        entries = self.store.entries()
        marks = [None if e.row is None else (e.row, str(e.row_check)) for e in entries]
        if new := sorted({mark for mark in marks if mark} - self._present.keys()):
            hints, keys = zip(*new, strict=True)
            found = locate(self._table, keys, np.array(hints), self._label_column)
            self._present.update(zip(new, found.tolist(), strict=True))
        self.n_lost = len(
            {m for m, e in zip(marks, entries, strict=True) if m and e.label and self._present[m] < 0}
        )
        moved = (e._replace(row=self._present[m]) if m else e for m, e in zip(marks, entries, strict=True))
        return [entry for entry in moved if entry.row != -1]

    def add(self, entries: Sequence[Entry], cells: pl.DataFrame) -> None:
        """Commit a step. `cells` are the rows that its entries name, in their order."""
        stored = {row: mark for mark, row in self._present.items()}
        keys = iter(row_keys(cells.drop(self._label_column or [])))
        marked = []
        for entry in entries:
            if entry.row is not None:
                mark = stored.get(entry.row, (entry.row, next(keys)))
                self._present[mark] = entry.row
                entry = entry._replace(row=mark[0], row_check=mark[1])
            marked.append(entry)
        self.store.add(marked)


def with_store(given: Labels, path: str, table: Table, label_column: str | None) -> Overlay:
    """Where the steps in the store at `path` lead."""
    with closing(LabelStore(path)) as store:
        ledger = Ledger(store, table, label_column)
        entries = ledger.entries()
    if ledger.n_lost and all(entry.row is None for entry in entries):
        raise InputError(f"{path} belongs to other data: none of its rows is in {table.name}.")
    if ledger.n_lost:
        table.notes.append(
            f"{ledger.n_lost:,} of the labels in {path} are unused: their rows are gone or changed."
        )
    overlay = Overlay(entries, given)
    overlay.refuse_two_cases()
    if overlay.n_removed:
        table.notes.append(
            f"{overlay.n_removed:,} of the given labels are unused: {path} deletes their class."
        )
    return overlay
