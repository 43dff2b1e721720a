"""Tell the values that mean "unlabeled" from the classes, by their look and their counts.

A value that may be either is refused. One that is only suspect is left to the features (`doubts`).
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from peakspread.errors import InputError

# A text file has no null, so programs write these. In Python they are words like any other.
_NULLS = re.compile(r"\?|#?N/A|n/a|NA|na|NaN|nan|NAN|null|Null|NULL|<NA>")
_FILLER = re.compile(
    r"(?i)[\W_]*(unknown|un_?labell?ed|no[t _]*label(l?ed)?|missing|to ?do|tbd|n/?a|nan|null)[\W_]*"
    r"|[-?._–—？]+"
)
_LARGEST_UNSIGNED = [2**bits - 1 for bits in (8, 16, 32, 64)]  # what -1 becomes in such a type
_DWARFS = 5  # times the rows of the largest class
_FEW = 10


class Marks(NamedTuple):
    markers: set[str]
    suspects: set[str]


class _Census(NamedTuple):
    """One value of a column, beside the rest."""

    value: str
    n_cells: int
    classes: Mapping[str, int]  # the other values that look like no marker
    n_empty: int
    n_rows: int

    @property
    def leads(self) -> bool:
        """Whether it is a more common way than an empty cell to leave a row unlabeled."""
        return self.n_cells > self.n_empty

    @property
    def dwarfs(self) -> bool:
        return self.n_cells >= max(_DWARFS * max(self.classes.values(), default=0), self.n_rows / _FEW)

    @property
    def numbers(self) -> set[int]:
        """The classes, if all are whole numbers."""
        return set(map(int, self.classes)) if all(map(_is_whole, self.classes)) else set()


def bare(text: str) -> str:
    """A value without what a spreadsheet or a float adds to it."""
    return re.sub(r"^(-?\d+)[.,](00?|0+e\+00)$", r"\1", text.strip().replace("−", "-"))


def find_marks(counts: Mapping[str, int], n_rows: int, listed: Collection[str], in_file: bool) -> Marks:
    """`counts` are of the `bare` values of the filled cells. A `listed` value is known to be a class."""
    odd = {value for value in counts if value not in listed and _is_odd(value, counts)}
    classes = {value: count for value, count in counts.items() if value not in odd}
    marks, n_empty = Marks(set(), set()), n_rows - sum(counts.values())
    for value in sorted(odd, key=lambda value: (-counts[value], value)):
        census = _Census(value, counts[value], classes, n_empty, n_rows)
        by_custom = value == "-1" or (in_file and _NULLS.fullmatch(value))
        if listed and (by_custom or (_is_code(value) and census.leads)):
            verdict: bool | None = True
        elif value == "-1":
            verdict = _minus_one_in_file(census) if in_file else _minus_one_in_python(census)
        else:
            verdict = _null(census) if by_custom else _other(census)
        if verdict is None:
            raise ambiguous(value, f"fills {census.n_cells:,} of {n_rows:,} rows")
        (marks.markers if verdict else marks.suspects).add(value)
    if len(classes) > 1 and not listed:
        (top, most), (second, next_most) = Counter(classes).most_common(2)
        census = _Census(top, most, {second: next_most}, n_rows - sum(classes.values()), n_rows)
        # Beside far more empty cells it was typed as a label, however lopsided the classes.
        if (census.dwarfs and 2 * most > census.n_empty) or (census.leads and most > 2 * next_most):
            marks.suspects.add(top)
    return marks


def ambiguous(value: object, why: str) -> InputError:
    shown = value if re.fullmatch(r"[-\w./]+", str(value)) else f'"{value}"'
    return InputError(
        f"The label {value!r} {why}, so it may be a class or may mean unlabeled. "
        f"Set `unlabeled` to {value!r} if it means that, and to '' if it is a class.",
        f"unlabeled {shown}",
        'unlabeled ""',
    )


def _is_whole(value: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,20}", value))


def _is_code(value: str) -> bool:
    """Of the odd values, those that nobody names a class. A survey's 99 may stand for "other"."""
    return _is_whole(value) and not value.startswith("9")


def _is_odd(value: str, counts: Mapping[str, int]) -> bool:
    """Whether it looks like a marker: a word for "none", or a round number far from the classes' codes."""
    if not _is_whole(value):
        return bool(_FILLER.fullmatch(value)) and "+" not in counts
    number = int(value)
    if number == -1:
        return True
    if not (number < 0 or number in _LARGEST_UNSIGNED or re.fullmatch("99+", value)):
        return False
    others = [int(other) for other in counts if _is_whole(other) and other not in (value, "-1")]
    return all(0 <= other != -number if number < 0 else 2 * other < number for other in others)


# Each of these says True for a marker, False for a class, and None where it may be either.


def _null(census: _Census) -> bool | None:
    """NA is a marker, unless it is written like EU beside it, or was typed as often as a class."""
    value = census.value
    if census.dwarfs or not value.isalpha():
        return True
    fits_in = any(
        name.isalpha()
        and (name.isupper(), name.islower()) == (value.isupper(), value.islower())
        and len(value) <= 2 <= len(name) <= 5
        for name in census.classes
    )
    was_typed = census.n_cells < census.n_empty and 2 * census.n_cells >= min(
        census.classes.values(), default=0
    )
    return None if fits_in or was_typed else True


def _minus_one_in_file(census: _Census) -> bool | None:
    if not census.leads:
        return None if census.dwarfs and census.classes else False
    if census.numbers == {1}:
        return None
    return 2 * census.n_cells > census.n_rows or (not census.numbers)


def _minus_one_in_python(census: _Census) -> bool | None:
    """It is scikit-learn's marker, so only a scale that lacks its -1 casts doubt."""
    numbers = census.numbers
    if numbers == {1} and census.leads:  # the two classes of an SVM, or one class with a few labels
        return None if sum(census.classes.values()) >= max(_FEW, census.n_rows / 20) else True
    is_scale = 1 in numbers and all(-number in numbers for number in numbers - {1})
    return None if is_scale and (-2 in numbers or not census.leads) and not census.dwarfs else True


def _other(census: _Census) -> bool | None:
    if not (census.leads and census.dwarfs and census.classes):
        return False
    return True if _is_code(census.value) and len(census.classes) > 1 else None
