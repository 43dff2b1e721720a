"""Turn the names of classes into vectors among those of the texts."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from peakspread.embedding.text import embed_texts
from peakspread.embedding.text_models import ENGLISH_MODEL, MULTILINGUAL_MODEL

if TYPE_CHECKING:
    from peakspread.numerics.arrays import Array

# A bare name is unlike any text. The mean over a few sentences keeps the name, and little of the wording.
_TEMPLATES = ("{}", "an example of {}", "a question about {}", "It is {}.")
_ANSWERS = {"yes", "no", "true", "false"}  # alone, they say nothing without their question


def class_vectors(
    names: Sequence[object],
    descriptions: Sequence[str | None] | None = None,
    model: str = ENGLISH_MODEL,
    *,
    device: str = "cpu",
    n_jobs: int | None = None,
) -> "Array":
    """Return a row for each class, which is NaN if neither its name nor its description means anything."""
    phrases = class_phrases(names, descriptions or [None] * len(names))
    # English wording blurs a name in another language, and the multilingual model does as well without it.
    templates = ("{}",) if model == MULTILINGUAL_MODEL else _TEMPLATES
    texts = [phrase and template.format(phrase) for template in templates for phrase in phrases]
    vectors = embed_texts(texts, model, device=device, n_jobs=n_jobs).vectors
    mean: Array = vectors.reshape(len(templates), len(names), vectors.shape[1]).mean(axis=0)
    return mean


def class_phrases(names: Sequence[object], descriptions: Sequence[str | None]) -> list[str]:
    """Each class's name in words, followed by its description, or "" if neither means anything."""
    pairs = zip(_meanings(names), descriptions, strict=True)
    return [": ".join(filter(None, pair)) for pair in pairs]


def _meanings(names: Sequence[object]) -> list[str]:
    """Each name in words, or "" for a mere code such as "A", "3" or "class_2"."""
    words = [_words(str(name)) for name in names]
    shared = set.intersection(*map(set, words)) if len(words) > 1 else set()
    if {word for own in words for word in own if _is_word(word)} <= _ANSWERS:
        return [""] * len(names)
    # A word that all the names share tells none of them apart, unless it is a whole name.
    telling = [any(map(_is_word, set(own) - shared or own)) for own in words]
    return [" ".join(own) if tells else "" for own, tells in zip(words, telling, strict=True)]


def _words(name: str) -> list[str]:
    """Split card_arrival, card-arrival, cardArrival and class2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|\d)|[_./-]", " ", name)
    return spaced.lower().split()


def _is_word(word: str) -> bool:
    """Signs, digits and a lone Latin letter among them are none, but "c#" and "猫" are."""
    return not re.fullmatch(r"[^a-z]*[a-z]?\d*" if word.isascii() else r"[\W\d]*", word)
