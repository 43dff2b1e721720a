"""The given labels, in the one form that every interface turns them into."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from peakspread.errors import InputError
from peakspread.labels.spelling import find_slips
from peakspread.model.assignment import Labeling
from peakspread.numerics.arrays import Array
from peakspread.sources.names import counting_order

MAX_CLASSES = 1_000
_NONE = np.empty(0, np.int64)


class Labels(NamedTuple):
    """Only the labeled rows are held, so the size follows the labels and not the table."""

    rows: Array = _NONE  # ascending
    codes: Array = _NONE  # each row's class, as a position in `classes`
    classes: Array = np.empty(0, object)  # a class may have no row
    audited: Array = _NONE  # the rows drawn at random to measure the accuracy; nothing is learned from them
    skipped: Array = _NONE  # unlabeled rows that must not be asked again
    recent: Array = _NONE  # the rows of the last round of labeling, where that is known
    typos: Array = _NONE  # the codes of classes that are slips, and so keep only their own rows
    # What only the features can tell. The job settles it before it learns.
    maybe_markers: tuple[int, ...] = ()  # the codes of classes that may mean "unlabeled"
    maybe_two: tuple[dict[str, Array], ...] = ()  # for a class in several letter cases, the rows of each

    @property
    def closed(self) -> Array:
        """The rows that need no asking."""
        return np.concatenate([self.rows, self.skipped])

    def of_rows(self, start: int, stop: int) -> "Labels":
        inside = slice(*np.searchsorted(self.rows, [start, stop]))
        return Labels(self.rows[inside], self.codes[inside])

    def between(self, start: int, stop: int) -> "Labels":
        """The labels of a batch, with its rows counted from 0."""
        labels = self.of_rows(start, stop)
        return labels._replace(rows=labels.rows - start)

    def overrule(self, labeling: Labeling) -> Labeling:
        """Put the given labels, in place, over what the model says of their rows."""
        codes, confidence, isolated = labeling
        codes[self.rows], confidence[self.rows], isolated[self.rows] = self.codes, 1, False
        return labeling

    def overrule_probabilities(self, probabilities: Array) -> Array:
        probabilities[self.rows] = 0
        probabilities[self.rows, self.codes] = 1
        return probabilities

    def within(self, classes: Iterable[Any]) -> "Labels":
        """Add the `classes` that have no label yet, and refuse a label that is none of them."""
        listed, labeled = list(classes), self.classes.tolist()
        check_class_count(len(listed))
        for name in (name for name in labeled if name not in listed):
            by_text = {str(other).casefold(): other for other in listed}
            [nearest] = get_close_matches(str(name).casefold(), by_text, n=1, cutoff=0)
            raise InputError(f"The label {name!r} is no listed class. The nearest is {by_text[nearest]!r}.")
        names = class_array([*labeled, *(name for name in listed if name not in labeled)])
        return self._replace(classes=names, typos=_NONE, maybe_markers=(), maybe_two=())

    def slips(self) -> dict[int, int]:
        """Each class that is spelled like a slip for another, and that other."""
        if self.classes.dtype.kind in "biuf":
            return {}
        return find_slips(
            self.classes.tolist(), np.bincount(self.codes, minlength=len(self.classes)).tolist()
        )


def make_labels(rows: Array, codes: Array, classes: Array) -> Labels:
    """Number the classes as they first appear, so that their names decide no tie. `rows` ascend."""
    check_class_count(len(classes))
    first = np.full(len(classes), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    order = np.argsort(first, stable=True)
    return Labels(rows, np.argsort(order).astype(np.int32)[codes], classes[order])


def noting_typos(labels: Labels) -> Labels:
    return labels._replace(typos=np.array(sorted(labels.slips()), np.int64))


def class_array(names: list[Any]) -> Array:
    """Strings stay objects, since a text array would pad each label to the longest."""
    return np.array(names, object if any(isinstance(name, str) for name in names) else None)


def class_order(classes: Array) -> list[int]:
    """The codes in the order in which people would list the classes."""
    keys = [counting_order(name.lower()) if isinstance(name, str) else name for name in classes.tolist()]
    return sorted(range(len(keys)), key=keys.__getitem__)


def check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(f"The labels name more than {MAX_CLASSES:,} classes, the limit.", "label-column")
