"""Stop where the spelling of the labels leaves a doubt: typos, letter case, and several labels in a cell."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from peakspread.errors import InputError
from peakspread.labels.runs import SEVERAL

_SEPARATOR = re.compile(r"\s*[,;|\n，；、]\s*")
_QUOTED_LIST = re.compile(r"""(?s)c?[\[({]\s*(['"]).*\1\s*,\s*['"].*[\])}]|\[\d+(, ?\d+)+\]""")
_RARE = 10  # times fewer labels
_SHORTEST_WORD = 3  # letters. Shorter ones are symbols, in which each letter and its case have a meaning
_LONG_WORD = 5  # letters. Most shorter words are one letter from another: cat and car, time and timer


def refuse_several(names: Collection[str]) -> None:
    """Refuse a list, or a cell whose parts are all labels elsewhere too. "Smith, J." is one label."""
    parts = {name: frozenset(_SEPARATOR.split(name.casefold().strip("[] "))) - {""} for name in names}
    uses = Counter(part for found in set(parts.values()) for part in found)
    for name, found in parts.items():
        if _QUOTED_LIST.fullmatch(name) or (len(found) > 1 and min(uses[part] for part in found) > 1):
            advice = " If it is one class, list the classes."
            raise InputError(SEVERAL.format(f"{name!r} lists several") + advice, "classes")


def refuse_two_cases(classes: Sequence[Counter[str]]) -> None:
    """Refuse spellings that differ in letter case, unless that is plainly carelessness.

    Each of the `classes` counts the labels of each spelling of one name.
    """
    varied = [spellings for spellings in classes if len(spellings) > 1]
    texts = [text for spellings in varied for text in spellings]
    has_words = any(sum(map(str.isalpha, text)) >= _SHORTEST_WORD for text in texts)
    if len(varied) > 1 and has_words and not any(map(_has_inner_capital, texts)):
        return  # the writer minds no case at all
    for spellings in varied:
        (usual, n_usual), (odd, n_odd) = spellings.most_common(2)
        if not n_usual > n_odd == 1:
            raise two_cases(usual, odd)


def two_cases(name: str, other: str) -> InputError:
    return InputError(
        f"The labels {name!r} and {other!r} differ only in letter case. "
        "List all the classes: with one of these spellings if they are one class, and with both if not.",
        "classes",
    )


def refuse_typos(counts: Mapping[object, int], vouched: Collection[str] = ()) -> None:
    """Refuse a rare label that is one keystroke from a common one, unless it is `vouched` for."""
    words = {name: count for name, count in counts.items() if isinstance(name, str) and count}
    by_count = sorted(words, key=lambda name: -words[name])
    for rare in (name for name in by_count if name not in vouched):
        least = 2 if words[rare] == 1 else _RARE * words[rare]
        for usual in by_count:
            if words[usual] < least:
                break
            if is_typo(rare.casefold(), usual.casefold()):
                raise InputError(
                    f"The label {rare!r} may be a typo for {usual!r}. "
                    "Correct it, or list all the classes if it is one of them.",
                    "classes",
                )


def is_typo(typed: str, meant: str) -> bool:
    """Whether one keystroke explains it. Digits, signs and short words tell real classes apart."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    start = _n_shared(typed, meant)
    n_after = _n_shared(typed[start:][::-1], meant[start:][::-1])
    wrong = typed[start : len(typed) - n_after]
    right = meant[start : len(meant) - n_after]
    is_swap = len(wrong) == 2 and wrong == right[::-1]
    if not (is_swap or max(len(wrong), len(right)) == 1):
        return False
    if not (wrong + right).strip(" _-"):
        return start > 0 and n_after > 0  # fox cub, fox-cub and foxcub, but not CD4 and CD4-
    if not right and wrong in ",;?!'`\\":  # unlike + or #, these end no name
        return n_after == 0
    if not (wrong + right).replace(" ", "").isalpha():
        return False
    before, after = _word_around(meant, start)
    n_letters = len(before + after) + min(len(wrong) - len(right), 0)  # of the shorter spelling
    is_doubled = len(wrong) != len(right) and before.endswith(wrong + right)
    if is_swap or is_doubled:
        return n_letters >= _SHORTEST_WORD
    # Many words differ in their first letter: house and mouse.
    has_other_initial = len(wrong) == len(right) and not before
    return n_letters >= _LONG_WORD and not has_other_initial


def _n_shared(first: str, second: str) -> int:
    """How many letters both start with."""
    pairs = list(zip(first, second, strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if one != other), len(pairs))


def _word_around(text: str, place: int) -> tuple[str, str]:
    """The letters of the word that lie before `place`, and those from there on."""
    return re.split(r"[\W\d_]", text[:place])[-1], re.split(r"[\W\d_]", text[place:])[0]


def _has_inner_capital(text: str) -> bool:
    return any(one.islower() and other.isupper() for one, other in itertools.pairwise(text))
