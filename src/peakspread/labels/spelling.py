"""Notice what the spelling of the labels gives away: slips of the finger, and several labels in one cell."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from peakspread.errors import InputError
from peakspread.labels.runs import SEVERAL

_SEPARATOR = re.compile(r"\s*[,;|\n，；、]\s*")
_QUOTED_LIST = re.compile(r"""(?s)c?[\[({]\s*(['"]).*\1\s*,\s*['"].*[\])}]|\[\d+(, ?\d+)+\]""")


def refuse_several(names: Collection[str]) -> None:
    """Refuse a list, or a cell whose parts are all labels elsewhere too. "Smith, J." is one label."""
    parts = {name: set(_SEPARATOR.split(name.casefold().strip("[] "))) - {""} for name in names}
    uses = Counter(part for found in {frozenset(found) for found in parts.values()} for part in found)
    for name, found in parts.items():
        if _QUOTED_LIST.fullmatch(name) or (len(found) > 1 and min(uses[part] for part in found) > 1):
            advice = " If it is one class, list the classes."
            raise InputError(SEVERAL.format(f"{name!r} lists several") + advice, "classes")


def find_slips(names: Sequence[object], counts: Sequence[int]) -> dict[int, int]:
    """Each rare class that is one keystroke from a common one, and that one."""
    words = {
        code: name.casefold() for code, name in enumerate(names) if isinstance(name, str) and counts[code]
    }
    by_count = sorted(words, key=lambda code: counts[code])
    return {
        rare: usual  # the most common comes last, and so stays
        for rare in by_count
        for usual in by_count
        if counts[usual] >= (2 if counts[rare] == 1 else 10 * counts[rare])
        and abs(len(words[rare]) - len(words[usual])) <= 1
        and _is_slip(words[rare], words[usual])
    }


def _is_slip(typed: str, meant: str) -> bool:
    """A letter dropped, added, swapped or mistaken. Digits, signs and short codes tell real classes apart."""
    start = _n_shared(typed, meant)
    end = _n_shared(typed[start:][::-1], meant[start:][::-1])
    wrong, right = typed[start : len(typed) - end], meant[start : len(meant) - end]
    is_swap = len(wrong) == 2 and wrong == right[::-1]
    if not (is_swap or max(len(wrong), len(right)) == 1):
        return False
    if not re.sub(r"[ _-]", "", wrong + right):
        return bool(start and end)  # fox cub, fox-cub and foxcub, but not CD4 and CD4-
    if not right and wrong in ",;?!'`\\":  # unlike + or #, these end no name
        return not end
    before, after = re.split(r"[\W\d_]", meant[:start])[-1], re.split(r"[\W\d_]", meant[start:])[0]
    length = len(before + after)
    if not (wrong + right).replace(" ", "").isalpha():
        return False
    # Many words differ in their first letter, as do most short ones in any one: house and mouse, cat and car.
    return length >= 3 if is_swap or len(wrong) != len(right) else length >= 5 and bool(before)


def _n_shared(first: str, second: str) -> int:
    """How many letters both start with."""
    pairs = list(zip(first, second, strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))
