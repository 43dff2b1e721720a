"""What a table of annotations comes to: each row's label, and the targets for the learner."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from peakspread.errors import InputError
from peakspread.labels.annotations import Annotations, Answer, Draw, Voter, class_array, concatenate
from peakspread.model.classifier import Labeling
from peakspread.model.targets import Targets
from peakspread.numerics.arrays import Array
from peakspread.sources.names import counting_order

MAX_CLASSES = 1_000
CALLER = Voter("y")
# The page has no rounds, and one label says nothing of a trend. Its last fifth stands in for the last round.
_ROUND_SHARE = 5
_LEAST_ROUND = 10


class Labels:
    """The labeled rows and their classes. It never changes, and its size follows the labels, not the table.

    `rows` ascend. `codes` has each one's class, as a position in `classes`. The classes are numbered as they
    first appear, so that their names decide no tie.
    """

    def __init__(self, annotations: Annotations | None = None, listed: Iterable[Any] = ()) -> None:
        """`listed` names those classes of the `annotations` that count even if no row has them."""
        lines = Annotations.of(CALLER) if annotations is None else annotations
        self.annotations = lines
        self._listed = frozenset(listed)

        # A later label corrects an earlier one, and clearing a row takes its label back.
        deciding = lines.last_lines((lines.answers == Answer.PRESENT) | (lines.answers == Answer.CLEARED))
        deciding = deciding[lines.answers[deciding] == Answer.PRESENT]
        self._deciding = lines if len(deciding) == len(lines) and _ascend(deciding) else lines[deciding]
        self.rows: Array = self._deciding.rows

        order = _by_first_appearance(self._deciding, self._listed)
        check_class_count(len(order))
        new_codes = np.zeros(len(lines.classes), np.int32)
        new_codes[order] = np.arange(len(order))
        self.classes: Array = lines.classes[order]
        self.codes: Array = new_codes[self._deciding.codes]

    @staticmethod
    def of(rows: Array, codes: Array, classes: Array) -> "Labels":
        """The labels of a caller who has just these: a position in `classes` for each of the `rows`."""
        return Labels(Annotations.of(CALLER, rows, codes, classes), classes.tolist())

    # The labels

    def counts(self) -> Array:
        """The number of labels of each of the `classes`."""
        return np.bincount(self.codes, minlength=len(self.classes))

    def names(self, which: Array | slice = slice(None)) -> Array:
        """The class names of the labeled rows, or of those at the positions `which` in `rows`."""
        return np.asarray(self.classes[self.codes[which]])

    def names_of(self, rows: Array) -> dict[int, Any]:
        """The class name of each of these rows that has a label."""
        which = np.flatnonzero(np.isin(self.rows, rows))
        return dict(zip(self.rows[which].tolist(), self.names(which).tolist(), strict=True))

    def targets(self, which: Array | slice = slice(None)) -> Targets:
        """What the learner is told of the labeled rows, or of those at the positions `which` in `rows`."""
        return Targets.of_classes(self.codes[which], len(self.classes))

    def overrule(self, labeling: Labeling) -> Labeling:
        """Put the given labels, in place, over what the model says of their rows."""
        codes, confidence, isolated = labeling
        codes[self.rows] = self.codes
        confidence[self.rows] = 1
        isolated[self.rows] = False
        return labeling

    def overrule_probabilities(self, probabilities: Array) -> Array:
        """The same for an array of the shape (n_rows, n_classes)."""
        probabilities[self.rows] = 0
        probabilities[self.rows, self.codes] = 1
        return probabilities

    # How they came about

    @cached_property
    def audited(self) -> Array:
        """The rows drawn at random, labeled or still pending. A correction leaves a row among them."""
        lines = self.annotations
        is_answer = (lines.answers == Answer.PRESENT) | (lines.answers == Answer.PENDING)
        last = lines.last_lines((is_answer & (lines.draws == Draw.AUDIT)) | (lines.answers == Answer.CLEARED))
        return np.asarray(lines.rows[last[lines.answers[last] != Answer.CLEARED]])

    @cached_property
    def draws(self) -> Array:
        """How each of the `rows` was drawn, as a `Draw`."""
        lines = self.annotations
        pending = lines[lines.last_lines(lines.answers == Answer.PENDING)]
        draws = self._deciding.draws.copy()
        draws[np.isin(self.rows, pending.rows)] = pending.draws[np.isin(pending.rows, self.rows)]
        draws[np.isin(self.rows, self.audited)] = Draw.AUDIT
        return draws

    @property
    def bulk(self) -> Array:
        """The rows whose labels were confirmed many at a time."""
        return np.asarray(self.rows[self.draws == Draw.BULK])

    @cached_property
    def skipped(self) -> Array:
        """The unlabeled rows that must not be asked again."""
        lines = self.annotations
        was_skipped = np.isin(lines.rows, lines.rows[lines.answers == Answer.SKIPPED])
        last = lines[lines.last_lines(was_skipped)]
        rows = last.rows[last.answers == Answer.SKIPPED]
        return np.asarray(rows[~np.isin(rows, self.rows)])

    @property
    def closed(self) -> Array:
        """The rows that need no asking."""
        return np.concatenate([self.rows, self.skipped])

    @cached_property
    def recent(self) -> Array:
        """The rows of the last round of labeling. There are none if all labels came with the table."""
        labels = self._deciding
        last_step = labels.steps.max(initial=0)
        if last_step == 0:
            return self.rows[:0]
        in_last_step = labels.steps == last_step
        if labels.voters[labels.voter_codes[in_last_step.argmax()]].has_rounds:
            return np.asarray(self.rows[in_last_step])
        # Guesses that were confirmed in bulk change little, and would make more labels look useless.
        singly = labels[(labels.draws != Draw.UNKNOWN) & (labels.draws != Draw.BULK)]
        n_recent = max(_LEAST_ROUND, len(labels) // _ROUND_SHARE)
        return np.sort(singly.rows[np.argsort(singly.steps, stable=True)[-n_recent:]])

    def oldest_first(self) -> Array:
        """The positions in `rows`, in the order in which their labels were given."""
        return np.argsort(self._deciding.steps, stable=True)

    def count_corrections(self) -> int:
        """How many times a label took the place of a different one."""
        lines = self.annotations
        if len(lines) == len(self.rows):
            return 0
        labels = lines[lines.answers == Answer.PRESENT]
        labels = labels[np.argsort(labels.rows, stable=True)]
        return int(np.count_nonzero((np.diff(labels.rows) == 0) & (np.diff(labels.codes) != 0)))

    # Other labels made from these

    def within(self, classes: Iterable[Any]) -> "Labels":
        """Add the `classes` that have no label yet, and refuse a label that is none of them."""
        listed = list(classes)
        check_class_count(len(listed))
        own = self.classes.tolist()
        for name in own:
            if name not in listed:
                raise _not_listed(name, listed)
        if len(own) == len(listed):
            return self
        return Labels(
            concatenate([self.annotations, Annotations.of(CALLER, classes=class_array(listed))]), listed
        )

    def asking(self, rows: Array, draw: Draw) -> "Labels":
        """The same labels, with a note of how these rows were drawn for labeling."""
        asked = Annotations.of(CALLER, rows, answers=Answer.PENDING, draws=draw)
        return Labels(concatenate([self.annotations, asked]), self._listed)

    def replacing(self, earlier: "Labels") -> "Labels":
        """These labels as the next round after `earlier`, from which they keep how the rows were drawn."""
        before = earlier.annotations
        asked = before[before.answers == Answer.PENDING]
        asked = Annotations.of(CALLER, asked.rows, answers=Answer.PENDING, draws=asked.draws)
        steps = np.full(len(self.rows), before.next_step, np.int32)
        steps[np.isin(self.rows, earlier.rows)] = earlier._deciding.steps[np.isin(earlier.rows, self.rows)]
        return Labels(concatenate([asked, replace(self._deciding, steps=steps)]), self._listed)

    def of_rows(self, start: int, stop: int) -> "Labels":
        """The labels of the rows from `start` up to `stop`, with the same codes. They can only overrule."""
        inside = slice(*np.searchsorted(self.rows, [start, stop]))
        return self._part(self.rows[inside], self.codes[inside])

    def between(self, start: int, stop: int) -> "Labels":
        """`of_rows` for a batch, whose rows count from 0."""
        part = self.of_rows(start, stop)
        return self._part(part.rows - start, part.codes)

    def at_places(self, places: Array) -> "Labels":
        """`of_rows` for a sample. `places` has the position there of each of the `rows`, or -1."""
        return self._part(places[places >= 0], self.codes[places >= 0])

    @staticmethod
    def _part(rows: Array, codes: Array) -> "Labels":
        # Parts travel to a cluster's workers, so they leave the annotations behind.
        part = Labels()
        part.rows = rows
        part.codes = codes
        return part


def class_order(classes: Array) -> list[int]:
    """The codes in the order in which people would list the classes."""
    keys = [counting_order(name.lower()) if isinstance(name, str) else name for name in classes.tolist()]
    return sorted(range(len(keys)), key=keys.__getitem__)


def check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(f"The labels name more than {MAX_CLASSES:,} classes, the limit.", "label-column")


def _ascend(numbers: Array) -> bool:
    return bool((numbers[1:] > numbers[:-1]).all())


def _by_first_appearance(labels: Annotations, listed: frozenset[Any]) -> Array:
    """The codes of the classes that some row has, in order of their first rows, and then the listed ones."""
    first = np.full(len(labels.classes), len(labels))
    np.minimum.at(first, labels.codes, np.arange(len(labels)))
    is_listed = np.array([name in listed for name in labels.classes.tolist()], bool)
    kept = np.flatnonzero((first < len(labels)) | is_listed)
    return np.asarray(kept[np.argsort(first[kept], stable=True)])


def _not_listed(name: Any, listed: Sequence[Any]) -> InputError:
    by_text = {str(other).casefold(): other for other in listed}
    [nearest] = get_close_matches(str(name).casefold(), by_text, n=1, cutoff=0)
    return InputError(f"The label {name!r} is no listed class. The nearest is {by_text[nearest]!r}.")
