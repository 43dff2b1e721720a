"""Stop where the spelling of the labels leaves a doubt: letter case, and several labels in a cell."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from peakspread.errors import InputError
from peakspread.labels.runs import SEVERAL

_SEPARATOR = re.compile(r"\s*[,;|\n，；、]\s*")
_QUOTED_LIST = re.compile(r"""(?s)c?[\[({]\s*(['"]).*\1\s*,\s*['"].*[\])}]|\[\d+(, ?\d+)+\]""")
_SHORTEST_WORD = 3  # letters. Shorter ones are symbols, in which each letter and its case have a meaning


def refuse_several(names: Collection[str]) -> None:
    """Refuse a list, or a cell whose parts are all labels elsewhere too. "Smith, J." is one label."""
    parts = {name: frozenset(_SEPARATOR.split(name.casefold().strip("[] "))) - {""} for name in names}
    uses = Counter(part for found in set(parts.values()) for part in found)
    for name, found in parts.items():
        if _QUOTED_LIST.fullmatch(name) or (len(found) > 1 and min(uses[part] for part in found) > 1):
            advice = " If it is one class, list the classes."
            raise InputError(SEVERAL.format(f"{name!r} lists several") + advice, "classes")


def refuse_two_cases(columns: Sequence[Counter[str]]) -> None:
    """Refuse spellings that differ in letter case. Each of the `columns` counts the labels of each spelling.

    Between columns, each counts as one use of its usual spelling, and a word's capital initial is ignored
    unless a name such as AaBb shows that it has a meaning.
    """
    minds_initials = any(_has_inner_capital(text) for counts in columns for text in counts)
    between: Counter[str] = Counter()
    for counts in columns:
        names = _by_name(counts)
        _refuse_unless_careless(names)
        for spellings in names:
            [(usual, _)] = spellings.most_common(1)
            between[usual.lower() if _is_capitalized_word(usual) and not minds_initials else usual] += 1
    _refuse_unless_careless(_by_name(between))


def two_cases(name: str, other: str) -> InputError:
    return InputError(
        f"The labels {name!r} and {other!r} differ only in letter case. "
        "List all the classes: with one of these spellings if they are one class, and with both if not.",
        "classes",
    )


def _by_name(counts: Counter[str]) -> list[Counter[str]]:
    """For each name, the number of labels in each letter case."""
    names: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in counts.items():
        names[text.strip().lower()][text.strip()] += count
    return list(names.values())


def _refuse_unless_careless(names: Sequence[Counter[str]]) -> None:
    varied = [spellings for spellings in names if len(spellings) > 1]
    texts = [text for spellings in varied for text in spellings]
    if len(varied) > 1 and any(map(_is_word, texts)) and not any(map(_has_inner_capital, texts)):
        return  # the writer minds no case at all
    for spellings in varied:
        (usual, n_usual), (odd, n_odd) = spellings.most_common(2)
        if not n_usual > n_odd == 1:
            raise two_cases(usual, odd)


def _is_word(text: str) -> bool:
    return sum(map(str.isalpha, text)) >= _SHORTEST_WORD


def _is_capitalized_word(text: str) -> bool:
    return _is_word(text) and text in (text.capitalize(), text.title())


def _has_inner_capital(text: str) -> bool:
    return any(one.islower() and other.isupper() for one, other in itertools.pairwise(text))
