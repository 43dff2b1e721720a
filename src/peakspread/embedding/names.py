"""Turn the names of classes into vectors among those of the texts."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from peakspread.embedding.text import DEFAULT_TEXT_MODEL, embed_texts

if TYPE_CHECKING:
    from peakspread.stages.arrays import Array


def class_vectors(
    names: Sequence[object],
    descriptions: Sequence[str | None] | None = None,
    model: str = DEFAULT_TEXT_MODEL,
    *,
    device: str = "cpu",
    n_jobs: int | None = None,
) -> "Array":
    """Return a line for each class, which is NaN if neither its name nor its description means anything."""
    pairs = zip(_meanings(names), descriptions or [None] * len(names), strict=True)
    phrases = [": ".join(filter(None, pair)) for pair in pairs]
    return embed_texts(phrases, model, device=device, n_jobs=n_jobs)


def _meanings(names: Sequence[object]) -> list[str]:
    """Each name in words, or "" for a mere code such as "A", "3" or "class_2"."""
    words = [_words(str(name)) for name in names]
    # A word that all the names share tells none of them apart.
    shared = set.intersection(*map(set, words)) if len(words) > 1 else set()
    telling = [any(_is_word(word) for word in own if word not in shared) for own in words]
    return [" ".join(own) if tells else "" for own, tells in zip(words, telling, strict=True)]


def _words(name: str) -> list[str]:
    """Split card_arrival, card-arrival, cardArrival and class2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|\d)|[_./-]", " ", name)
    return spaced.lower().split()


def _is_word(word: str) -> bool:
    letters = [character for character in word if character.isalpha()]
    return len(letters) > 1 or any(not letter.isascii() for letter in letters)
