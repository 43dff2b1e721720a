"""Classes that may be mistakes: a typo, or an unknown marker of unlabeled rows.

Each is returned as a question. The command stops with it, and Python warns and keeps the class.
"""

import os
import re
from collections.abc import Collection

from peakspread.errors import InputError
from peakspread.labels.labels import Labels
from peakspread.labels.markers import ambiguous

_NEARLY_ALL = 0.9  # of the rows
_NEXT_TO_NONE = 0.01  # of the rows
_MOST_TYPED = 1_000  # labels. A table with more beside its largest class is a training set
_RARE = 10  # times fewer labels
_FEWEST_USUAL = 3  # labels, beside a single one

# A space or hyphen between letters, and a stray mark at the end. CD4- and C# are names of their own.
_PUNCTUATION = re.compile(r"(?<=[^\W\d])[ _-](?=[^\W\d])|[,;?!'`\\]$")
_WORD = re.compile(r"([^\W\d_]+)")
_CODE = re.compile(r"[A-Z]{1,4}|(?i:[ivx]+)|..?")  # as AUS, viii or Fe


def doubt_of_dominant_label(labels: Labels, n_rows: int, vouched: Collection[str] = ()) -> InputError | None:
    """Whether one class of three or more fills nearly all rows, and next to none are left to label."""
    counts = labels.counts()
    if len(counts) < 3:
        return None
    name = str(labels.classes[counts.argmax()])
    n_dominant = int(counts.max())
    is_dominant = n_dominant >= _NEARLY_ALL * n_rows and counts.sum() - n_dominant <= _MOST_TYPED
    is_full = n_rows - counts.sum() <= _NEXT_TO_NONE * n_rows
    return ambiguous(name, n_dominant, n_rows) if is_dominant and is_full and name not in vouched else None


def doubt_of_typo(labels: Labels, vouched: Collection[str] = ()) -> InputError | None:
    """Whether a rare class that is not `vouched` for is one keystroke from a common one."""
    pairs = zip(labels.classes.tolist(), labels.counts().tolist(), strict=True)
    counts = {name: count for name, count in pairs if isinstance(name, str) and count}
    by_count = sorted(counts, key=lambda name: -counts[name])
    for rare in (name for name in by_count if name not in vouched):
        fewest = _FEWEST_USUAL if counts[rare] == 1 else _RARE * counts[rare]
        for usual in by_count:
            if counts[usual] < fewest:
                break
            if is_typo(rare, usual):
                return InputError(
                    f"The label {rare!r} may be a typo for {usual!r}. "
                    "Correct it, or list all the classes if it is one of them.",
                    "classes",
                )
    return None


def is_typo(typed: str, meant: str) -> bool:
    """Whether two names differ only in their punctuation, or by a keystroke in one word that is no code."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    if _PUNCTUATION.sub("", typed) == _PUNCTUATION.sub("", meant):
        return True
    typed_parts = _WORD.split(typed)
    meant_parts = _WORD.split(meant)
    if len(typed_parts) != len(meant_parts):
        return False
    pairs = zip(typed_parts, meant_parts, strict=True)
    differing = [pair for pair in pairs if pair[0].lower() != pair[1].lower()]
    if len(differing) != 1 or not all(word.isalpha() and not _CODE.fullmatch(word) for word in differing[0]):
        return False
    shorter, longer = sorted((word.lower() for word in differing[0]), key=len)
    return _is_keystroke(shorter, longer)


def _is_keystroke(shorter: str, longer: str) -> bool:
    """The shorter a word, the more real words lie a letter away: cat and car, time and timer."""
    at = len(os.path.commonprefix([shorter, longer]))  # noqa: RUF071  (these are no paths)
    is_swapped = shorter == longer[:at] + longer[at : at + 2][::-1] + longer[at + 2 :]
    is_dropped = shorter == longer[:at] + longer[at + 1 :]
    is_changed = len(shorter) == len(longer) and shorter[at + 1 :] == longer[at + 1 :]
    is_doubled = is_dropped and at > 0 and longer[at] == longer[at - 1]
    if is_swapped or is_doubled:
        return True
    if len(longer) == 5:
        return is_dropped and 0 < at < 4
    return len(longer) > 5 and at > 0 and (is_dropped or is_changed)
