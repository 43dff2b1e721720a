"""Tell the values that mean "unlabeled" from the classes. Where a value may be either, stop and ask."""

import re
from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import NamedTuple

from peakspread.errors import InputError
from peakspread.sources.missing import MARKS, is_placeholder

_WORDS_FOR_UNLABELED = re.compile(
    r"(?i)[\W_]*(unknown|un(_?labell?ed|assigned|classified|sorted)|no[t _]*label(l?ed)?|missing|to ?do|tbd"
    r"|unbekannt|inconnu|desconocido|неизвестно|未知|未标注|不明)[\W_]*|[-?._–—？]+|99+"
)
_LARGEST_UNSIGNED = [2**bits - 1 for bits in (8, 16, 32, 64)]  # what -1 becomes in such a type
_MANY_ONES = 10


class _Verdict(Enum):
    UNLABELED = auto()
    CLASS = auto()
    EITHER = auto()


class _Column(NamedTuple):
    counts: Mapping[str, int]  # of the filled cells
    n_rows: int

    @property
    def n_empty(self) -> int:
        return self.n_rows - sum(self.counts.values())

    def fills_most(self, value: str) -> bool:
        return 2 * self.counts[value] > self.n_rows

    def is_most_common(self, value: str) -> bool:
        others = (count for other, count in self.counts.items() if other != value)
        return self.counts[value] > max([self.n_empty, *others])

    def classes_beside(self, value: str) -> list[str]:
        return [other for other in self.counts if other != value and not is_placeholder(other)]

    def numbers_beside(self, value: str) -> set[int]:
        return {int(other) for other in self.counts if other != value and _is_whole(other)}


def bare(text: str) -> str:
    """A value without what a spreadsheet or a float adds to it."""
    return re.sub(r"^(-?\d+)[.,](00?|0+e\+00)$", r"\1", text.strip().replace("−", "-"))


def find_markers(counts: Mapping[str, int], n_rows: int, listed: Collection[str], in_file: bool) -> set[str]:
    """The values that mean "unlabeled". `counts` are of the `bare` values of a column's filled cells."""
    column = _Column(counts, n_rows)
    markers = set()
    for value in sorted(counts.keys() - listed, key=lambda value: (-counts[value], value)):
        verdict = _beside_listed(value, column, in_file) if listed else _judge(value, column, in_file)
        if verdict is _Verdict.EITHER:
            raise ambiguous(value, counts[value], n_rows)
        if verdict is _Verdict.UNLABELED:
            markers.add(value)
    return markers


def ambiguous(value: str, count: int, n_rows: int) -> InputError:
    shown = value if re.fullmatch(r"[-\w./]+", value) else f'"{value}"'
    return InputError(
        f"The label {value!r} fills {count:,} of {n_rows:,} rows, so it may be a class or may mean "
        f"unlabeled. Set `unlabeled` to {value!r} if it means that, and to '' if it is a class.",
        f"unlabeled {shown}",
        'unlabeled ""',
    )


def _judge(value: str, column: _Column, in_file: bool) -> _Verdict:
    if value == "-1":
        return _minus_one(column, in_file)
    if in_file and _is_null(value):
        return _null(value, column)
    is_code = _is_code(value, column)
    if is_code and column.fills_most(value) and len(column.classes_beside(value)) > 1:
        return _Verdict.UNLABELED
    is_word = is_placeholder(value) or _WORDS_FOR_UNLABELED.fullmatch(value)
    is_sign = value == "-" and "+" in column.counts
    if (is_code or is_word) and not is_sign and column.is_most_common(value) and len(column.counts) > 1:
        return _Verdict.EITHER
    return _Verdict.CLASS


def _beside_listed(value: str, column: _Column, in_file: bool) -> _Verdict:
    """A value that is not among the listed classes is a usual marker, or is refused later as a label."""
    is_marker = value == "-1" or (in_file and _is_null(value)) or _is_code(value, column)
    return _Verdict.UNLABELED if is_marker else _Verdict.CLASS


def _is_null(value: str) -> bool:
    """A text file has no null, so programs write these. `None` and `Na` are often classes."""
    return value in ("?", "na", "NAN", "Null") or (value in MARKS and value != "None")


def _null(value: str, column: _Column) -> _Verdict:
    """Of the nulls, people also type NA, N/A and null as the name of a class."""
    word = value.lower()
    if word not in ("na", "n/a", "null") or column.fills_most(value):
        return _Verdict.UNLABELED
    is_typed = word == "n/a" or column.counts[value] < column.n_empty
    # As NA for North America, beside EU and APAC.
    is_abbreviation = value == "NA" and any(
        re.fullmatch("[A-Z]{2,5}", name) for name in column.classes_beside(value)
    )
    return _Verdict.EITHER if is_typed or is_abbreviation else _Verdict.UNLABELED


def _minus_one(column: _Column, in_file: bool) -> _Verdict:
    """It is scikit-learn's marker, but also a point on a scale, and the other class of an SVM."""
    numbers = column.numbers_beside("-1")
    n_nulls = sum(count for value, count in column.counts.items() if _is_null(value))
    is_outnumbered = column.counts["-1"] < column.n_empty + n_nulls
    if not numbers:
        return _Verdict.CLASS if in_file and is_outnumbered else _Verdict.UNLABELED
    if is_outnumbered or -2 in numbers:
        return _Verdict.CLASS if in_file and not column.fills_most("-1") else _Verdict.EITHER
    if numbers == {1} and (in_file or column.counts["1"] >= max(_MANY_ONES, column.n_rows / 20)):
        return _Verdict.EITHER
    return _Verdict.CLASS if in_file and not column.fills_most("-1") else _Verdict.UNLABELED


def _is_code(value: str, column: _Column) -> bool:
    """Whether it is a column's only negative number, or 255 or the like far above the other numbers."""
    if not _is_whole(value):
        return False
    number = int(value)
    others = column.numbers_beside(value) - {-1}
    if number < 0:
        return all(other >= 0 and other != -number for other in others)
    return number in _LARGEST_UNSIGNED and all(2 * other < number for other in others)


def _is_whole(value: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,20}", value))
