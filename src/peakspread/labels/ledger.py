"""A label store as it applies to a table today, whose rows may have moved since they were labeled."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from peakspread.labels.keys import COVERAGE, KEY, KeyedTable
from peakspread.labels.locating import locate, refuse_many_lost
from peakspread.labels.released import keys_1
from peakspread.labels.store import Entry, LabelStore, Reference


class Ledger:
    """Its entries name rows by their present numbers. In the store, a row keeps its first number for good."""

    def __init__(self, store: LabelStore, keyed: KeyedTable) -> None:
        """Refuses a store of which many labels find no row."""
        self.store = store
        self.keyed = keyed
        self._present: dict[Reference, int] = {}  # -1 if the row is gone
        self.n_lost = 0  # labeled rows that the table no longer has
        labeled = {entry.row for entry in self.entries() if entry.action == "label"}
        refuse_many_lost(keyed, str(store.path), self.n_lost, self.n_lost + len(labeled))

    def entries(self) -> list[Entry]:
        """The store's entries, without those of rows that are gone."""
        entries = self.store.entries()
        references = [_reference(entry) for entry in entries]
        self._find(list(set(filter(None, references)) - self._present.keys()))
        lost = set()
        present = []
        for entry, reference in zip(entries, references, strict=True):
            if reference is None or self._present[reference] == entry.row:
                present.append(entry)
            elif self._present[reference] >= 0:
                present.append(entry._replace(row=self._present[reference]))
            elif entry.action == "label":
                lost.add(reference)
        self.n_lost = len(lost)
        return present

    def add(self, entries: Sequence[Entry], cells: pl.DataFrame) -> None:
        """Commit a step. `cells` are the rows that its entries name, in their order."""
        reference_of = {row: reference for reference, row in self._present.items()}
        keys = iter(self.keyed.key_texts(cells))
        coverage = self.keyed.coverage.text()
        stored = []
        for entry in entries:
            if entry.row is not None:
                reference = reference_of.get(entry.row, Reference(entry.row, next(keys), coverage))
                self._present[reference] = entry.row
                entry = entry._replace(
                    row=reference.row, row_check=reference.key, coverage=reference.coverage
                )
            stored.append(entry)
        self.store.add(stored)

    def renew_keys(self) -> None:
        """Give today's keys to the rows that version 0.2 stored, as far as the table still has them."""
        old = [
            reference for reference, row in self._present.items() if reference.coverage is None and row >= 0
        ]
        if not old:
            return
        rows = [self._present[reference] for reference in old]
        keys = self.keyed.key_texts(self.keyed.table.pick(np.array(rows)))
        coverage = self.keyed.coverage.text()
        new = [Reference(row, key, coverage) for row, key in zip(rows, keys, strict=True)]
        self.store.replace_references(dict(zip(old, new, strict=True)))
        for reference in old:
            del self._present[reference]
        self._present.update(zip(new, rows, strict=True))

    def _find(self, references: list[Reference]) -> None:
        found = dict.fromkeys(references, -1)  # a key that is damaged finds no row
        current = [r for r in references if re.match(KEY, r.key) and re.match(COVERAGE, r.coverage or "")]
        if current:
            hints, keys, coverages = zip(*current, strict=True)
            rows = locate(self.keyed, pl.Series(keys), pl.Series(coverages), np.array(hints))
            found.update(zip(current, rows.tolist(), strict=True))
        if released := [r for r in references if re.match(keys_1.KEY, r.key)]:
            hints, keys, _ = zip(*released, strict=True)
            rows = keys_1.locate(self.keyed, keys, np.array(hints))
            found.update(zip(released, rows.tolist(), strict=True))
        self._present.update(found)


def _reference(entry: Entry) -> Reference | None:
    return None if entry.row is None else Reference(entry.row, str(entry.row_check), entry.coverage)
