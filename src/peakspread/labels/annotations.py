"""The table of annotations: what was said of which row, by whom, and how that row was drawn.

It is the only way in for labels. A label column, `y`, a file and the page's store each produce some of its
lines with `Annotations.of`, and `concatenate` puts them in order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array

NO_CLASS = -1
_COLUMNS = {
    "rows": np.int64,
    "codes": np.int32,
    "answers": np.int8,
    "draws": np.int8,
    "voter_codes": np.int16,
    "steps": np.int32,
}


class Answer(IntEnum):
    """What a line says of its row."""

    PRESENT = 0  # the row has the class
    ABSENT = 1  # the row does not have the class
    CLEARED = 2  # its label is taken back
    SKIPPED = 3  # it must not be asked again
    PENDING = 4  # it was drawn, and has no answer yet


class Draw(IntEnum):
    """How a row came to be asked. Forms and stores hold these names in lower case."""

    UNKNOWN = 0
    AUDIT = 1  # at random, to measure the accuracy
    SUGGESTED = 2
    BULK = 3  # with many others, which were confirmed together
    UNTICKED = 4  # alone, after it was taken out of such a group
    CHOSEN = 5  # by the user, as after a search


DRAW_NAMED = {draw.name.lower(): draw for draw in Draw if draw != Draw.UNKNOWN}


class Voter(NamedTuple):
    """Who gave some annotations."""

    name: str
    has_rounds: bool = True  # whether each of its steps is a round of many labels. Not so in the page


@dataclass(frozen=True, eq=False)
class Annotations:
    """Lines in the order in which they were given. The first six arrays have the shape (n_lines,)."""

    rows: Array
    codes: Array  # a position in `classes`, or NO_CLASS
    answers: Array  # of `Answer`
    draws: Array  # of `Draw`
    voter_codes: Array  # a position in `voters`
    steps: Array  # 0 for what came with the table, then counting each file, round or step of the page
    classes: Array  # (n_classes,) names
    voters: tuple[Voter, ...]

    @staticmethod
    def of(
        voter: Voter,
        rows: Array | Sequence[int] = (),
        codes: Array | Sequence[int] | int = NO_CLASS,
        classes: Array | None = None,
        *,
        answers: Array | Sequence[int] | int = Answer.PRESENT,
        draws: Array | Sequence[int] | int = Draw.UNKNOWN,
        steps: Array | Sequence[int] | int = 0,
    ) -> "Annotations":
        """One voter's lines. A single value stands for all of them, and takes no memory."""
        values = (rows, codes, answers, draws, 0, steps)
        columns = {
            name: _column(value, dtype, len(rows))
            for (name, dtype), value in zip(_COLUMNS.items(), values, strict=True)
        }
        return Annotations(
            **columns, classes=class_array([]) if classes is None else classes, voters=(voter,)
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, lines: Array | slice) -> "Annotations":
        return replace(self, **{name: getattr(self, name)[lines] for name in _COLUMNS})

    @property
    def next_step(self) -> int:
        return int(self.steps.max(initial=0)) + 1

    def recoded(self, new_codes: Array | Sequence[int], classes: Array) -> "Annotations":
        """The same lines with other classes. `new_codes` has the new position of each present class."""
        # NO_CLASS picks the last entry, and so stays.
        lookup = np.append(new_codes, NO_CLASS).astype(np.int32)
        return replace(self, codes=lookup[self.codes], classes=classes)

    def last_lines(self, among: Array) -> Array:
        """The position of each row's last line, of those that the mask `among` selects. The rows ascend."""
        lines = np.flatnonzero(among)
        rows = self.rows[lines]
        if (rows[1:] > rows[:-1]).all():
            return lines
        order = np.argsort(rows, stable=True)
        is_last = np.append(np.diff(rows[order]) != 0, True)
        return np.asarray(lines[order[is_last]])


def concatenate(parts: Sequence[Annotations]) -> Annotations:
    """The lines of all the parts in turn. Equal names are one class, or one voter."""
    names = list(dict.fromkeys(name for part in parts for name in part.classes.tolist()))
    # An array that is complete already keeps its type.
    classes = next((part.classes for part in parts if part.classes.tolist() == names), class_array(names))
    code_of = {name: code for code, name in enumerate(names)}
    voters = tuple(dict.fromkeys(voter for part in parts for voter in part.voters))
    aligned = []
    for part in parts:
        voter_codes = np.array([voters.index(voter) for voter in part.voters], np.int16)
        recoded = part.recoded([code_of[name] for name in part.classes.tolist()], classes)
        aligned.append(replace(recoded, voter_codes=voter_codes[part.voter_codes]))
    columns = {name: np.concatenate([getattr(part, name) for part in aligned]) for name in _COLUMNS}
    return Annotations(**columns, classes=classes, voters=voters)


def class_array(names: list[Any]) -> Array:
    """Strings stay objects, since a text array would pad each label to the longest."""
    has_text = not names or any(isinstance(name, str) for name in names)
    return np.array(names, object if has_text else None)


def _column(values: Any, dtype: type, n_lines: int) -> Array:
    column: Array = np.asarray(values, dtype)
    return column if column.ndim else np.broadcast_to(column, n_lines)
