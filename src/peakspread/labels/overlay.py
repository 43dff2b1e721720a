"""Lay the steps of a label store over the labels that the table and the forms give."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from peakspread.labels.labels import Labels, class_array, make_labels
from peakspread.labels.store import Entry
from peakspread.numerics.arrays import Array
from peakspread.sources.names import counting_order

# The page has no rounds, and one label says nothing of a trend. Its last fifth stands in for the last round.
_LEAST_ROUND = 10


class Overlay:
    """Where the steps lead. Class names are text here, as in the store."""

    def __init__(self, entries: Sequence[Entry], given: Labels) -> None:
        names = sorted(map(str, given.classes.tolist()), key=lambda name: counting_order(name.lower()))
        self.answers: dict[int, Entry] = {}  # each row's last entry, oldest first
        self.names = dict.fromkeys(names)  # the classes, oldest first
        self.became: dict[str, str | None] = {name: name for name in names}
        self._overruled = np.array([e.row for e in entries if e.action in ("label", "clear")], np.int64)
        for entry in entries:
            if entry.former is not None:
                self._rename(entry.former, entry.label)
            elif entry.label is not None:
                self._add(entry.label)
            if entry.row is not None:
                self._answer(entry.row, entry)
        deleted = np.array([self.became[str(name)] is None for name in given.classes.tolist()], bool)
        # Given labels that count for nothing, since their class is deleted.
        self.n_removed = len(np.setdiff1d(given.rows[deleted[given.codes]], self._overruled))
        # Until the first step, the job gets the given labels with their doubts, and may refuse them.
        self.labels = self._over(given) if entries else given

    def listed(self, told: Mapping[Any, Any] | None) -> Mapping[Any, Any] | None:
        """The page may add to the classes that were told. A renamed one keeps its description."""
        if not told:
            return told
        abouts = {self.became.get(str(name)): about for name, about in told.items()}
        return {name: abouts.get(str(name)) for name in self.labels.classes.tolist()}

    def _add(self, name: str) -> None:
        """A deleted class that comes back regains its given labels, which may be newer than the deletion."""
        self.names.setdefault(name)
        if self.became.get(name, name) is None:
            self.became[name] = name

    def _answer(self, row: int, entry: Entry) -> None:
        earlier = self.answers.get(row)
        if earlier and earlier.label is not None:
            if entry.action in ("skip", "untick"):
                return  # passing a row by leaves its label as it is
            if earlier.asked == "audit":  # a row that was drawn at random stays so when it is corrected
                entry = entry._replace(asked="audit")
        self.answers.pop(row, None)
        self.answers[row] = entry

    def _rename(self, former: str, name: str | None) -> None:
        """Merge `former` into the class `name` if there is one, and delete it if `name` is None."""
        renamed = (name if old == former else old for old in self.names)
        self.names = dict.fromkeys(new for new in renamed if new is not None)
        self.became = {given: name if now == former else now for given, now in self.became.items()}
        for row, entry in self.answers.items():
            if entry.label == former:
                self.answers[row] = entry._replace(label=name)

    def _over(self, given: Labels) -> Labels:
        """The labels that result: to label or clear a row overrules what was given for it."""
        code_of = {name: code for code, name in enumerate(self.names)}
        became = {old: code_of[name] for old, name in self.became.items() if name is not None}
        recoded = np.array([became.get(str(name), -1) for name in given.classes.tolist()], np.int64)
        kept = (recoded[given.codes] >= 0) & ~np.isin(given.rows, self._overruled)
        labeled = {
            row: code_of[entry.label] for row, entry in self.answers.items() if entry.label is not None
        }
        rows = np.concatenate([given.rows[kept], np.fromiter(labeled, np.int64)])
        codes = np.concatenate([recoded[given.codes[kept]], np.fromiter(labeled.values(), np.int64)])
        order, classes = np.argsort(rows), _typed(list(self.names), given.classes)
        labels = make_labels(rows[order], codes[order], classes)
        audited = [*given.audited, *(row for row in labeled if self.answers[row].asked == "audit")]
        skipped = [*given.skipped, *(row for row, entry in self.answers.items() if entry.action == "skip")]
        slips = {str(name) for name in given.classes[given.typos].tolist()}
        slips -= {entry.label for entry in self.answers.values()}
        # Guesses that were confirmed in bulk change little, and would make more labels look useless.
        singly = np.array([row for row in labeled if self.answers[row].asked != "bulk"], np.int64)
        return labels._replace(
            audited=np.intersect1d(np.array(audited, np.int64), rows),
            skipped=np.setdiff1d(np.array(skipped, np.int64), rows),
            recent=singly[-max(_LEAST_ROUND, len(rows) // 5) :],
            typos=np.flatnonzero([str(name) in slips for name in labels.classes.tolist()]),
        )


def _typed(names: list[str], given: Array) -> Array:
    """Classes keep the type of the given ones, if all can."""
    known: dict[str, Any] = {str(name): name for name in given.tolist()}
    if given.dtype.kind == "i":
        known |= {
            name: int(name)
            for name in names
            if name.isdecimal() and len(name) < 19 and str(int(name)) == name
        }
    return class_array([known[name] for name in names] if known.keys() >= set(names) else names)
