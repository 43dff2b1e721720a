"""Turn the steps of the page into annotations, and lay them over those of the table and the files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from peakspread.labels.annotations import (
    DRAW_NAMED,
    NO_CLASS,
    Annotations,
    Answer,
    Draw,
    Voter,
    class_array,
    concatenate,
)
from peakspread.labels.labels import Labels
from peakspread.labels.spelling import two_cases
from peakspread.labels.store import Entry, class_names
from peakspread.numerics.arrays import Array
from peakspread.sources.names import counting_order

PAGE = Voter("page", has_rounds=False)
_ANSWERS = {"label": Answer.PRESENT, "untick": Answer.ABSENT, "clear": Answer.CLEARED, "skip": Answer.SKIPPED}


class Overlay:
    """Where the steps lead. Class names are text here, as in the store."""

    def __init__(self, entries: Sequence[Entry], given: Labels, voter: Voter = PAGE) -> None:
        self.given = given
        given_names = sorted(map(str, given.classes.tolist()), key=lambda name: counting_order(name.lower()))
        self.names = dict.fromkeys(given_names)  # the classes, oldest first
        self.named = class_names(entries)
        self.answers: dict[int, Entry] = {}  # each row's last entry, oldest first
        self._became: dict[str, str | None] = {name: name for name in given_names}
        for entry in entries:
            if entry.former is not None:
                self._rename(entry.former, entry.label)
            elif entry.label is not None:
                self._add(entry.label)
            if entry.row is not None:
                self.answers.pop(entry.row, None)
                self.answers[entry.row] = entry
        self.labels = self._over_given(entries, voter) if entries else given

    @property
    def n_removed(self) -> int:
        """The given labels that count for nothing, since their class is deleted."""
        deleted = [name for name in self.given.classes.tolist() if self._became[str(name)] is None]
        if not deleted:
            return 0
        rows = self.given.rows[np.isin(self.given.names(), deleted)]
        answered = [row for row, entry in self.answers.items() if entry.action in ("label", "clear")]
        return len(np.setdiff1d(rows, answered))

    def listed(self, told: Mapping[Any, Any] | None) -> Mapping[Any, Any] | None:
        """The page may add to the classes that were told. A renamed one keeps its description."""
        if not told:
            return told
        descriptions = {self._became.get(str(name)): description for name, description in told.items()}
        return {name: descriptions.get(str(name)) for name in self.labels.classes.tolist()}

    def refuse_two_cases(self) -> None:
        """Refuse a class of the page that a given one, which the page has never used, equals but for case."""
        own = {name.lower(): name for name in self.names if name not in self._became}
        for name in self.names:
            if name not in self.named and name.lower() in own:
                raise two_cases(own[name.lower()], name)

    def _add(self, name: str) -> None:
        """A deleted class that comes back regains its given labels, which may be newer than the deletion."""
        self.names.setdefault(name)
        if self._became.get(name, name) is None:
            self._became[name] = name

    def _rename(self, former: str, name: str | None) -> None:
        """Merge `former` into the class `name` if there is one, and delete it if `name` is None."""
        renamed = (name if old == former else old for old in self.names)
        self.names = dict.fromkeys(new for new in renamed if new is not None)
        self._became = {given: name if now == former else now for given, now in self._became.items()}

    def _over_given(self, entries: Sequence[Entry], voter: Voter) -> Labels:
        classes = _typed(list(self.names), self.given.classes)
        code_of: dict[str | None, int] = {name: code for code, name in enumerate(self.names)}

        earlier = self.given.annotations
        names_now = [self._became.get(str(name)) for name in earlier.classes.tolist()]
        earlier = earlier.recoded([code_of.get(name, NO_CLASS) for name in names_now], classes)

        answers = _with_final_names(entries)
        steps = {step: at for at, step in enumerate(dict.fromkeys(entry.step for entry in answers))}
        page = Annotations.of(
            voter,
            [entry.row for entry in answers if entry.row is not None],
            [code_of.get(entry.label, NO_CLASS) for entry in answers],
            classes,
            answers=[_ANSWERS[entry.action] for entry in answers],
            draws=[DRAW_NAMED.get(entry.asked or "", Draw.UNKNOWN) for entry in answers],
            steps=np.array([steps[entry.step] for entry in answers], np.int32) + earlier.next_step,
        )

        lines = concatenate([earlier, page])
        has_lost_its_class = (lines.answers == Answer.PRESENT) & (lines.codes == NO_CLASS)
        lines = replace(lines, answers=np.where(has_lost_its_class, np.int8(Answer.CLEARED), lines.answers))
        return Labels(lines, classes.tolist())


def _with_final_names(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that name a row, each with the name that later steps gave its class, or None if deleted."""
    final: dict[str | None, str | None] = {}
    answers = []
    for entry in reversed(entries):
        if entry.former is not None:
            final[entry.former] = final.get(entry.label, entry.label)
        elif entry.row is not None:
            answers.append(entry._replace(label=final[entry.label]) if entry.label in final else entry)
    return answers[::-1]


def _typed(names: list[str], given: Array) -> Array:
    """Classes keep the type of the given ones, if all can."""
    known: dict[str, Any] = {str(name): name for name in given.tolist()}
    if given.dtype.kind == "i":
        digits = (name for name in names if name.isdecimal() and len(name) < 19)
        known |= {name: int(name) for name in digits if str(int(name)) == name}
    return class_array([known[name] for name in names] if known.keys() >= set(names) else names)
