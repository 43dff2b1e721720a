"""Choose between the English and the multilingual model, by the language of the texts."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from peakspread.embedding.runtime import download, reading_download
from peakspread.embedding.text_models import (
    ENGLISH_MODEL,
    ENGLISH_REVISION,
    MULTILINGUAL_MODEL,
    require_packages,
)

AUTO = "auto"  # in place of a model's name
SAMPLE_TEXTS = 1_000

_FOREIGN_SHARE = 0.06  # of the texts: a minority of a tenth reaches it even if some of those are missed
_MANY = 1 / 3  # of a text's words or letters
# How much likelier than English another language must be. Names are few words, so they give less evidence.
_TEXT_ODDS = 20
_NAME_ODDS = 4
_LIKE_ENGLISH = ("en", "pcm", "zxx")  # also Nigerian Pidgin, and no language at all, such as codes
_OPENING = 300  # characters of each text
_WORD = re.compile(r"[^\W\d_]+")
_LATIN_LETTERS = re.compile(r"[a-z\u00aa-\u024f\u1e00-\u1eff]+")


def choose_text_model(texts: Sequence[str], class_phrases: Sequence[str] = ()) -> str:
    """The multilingual model if a real share of the texts, or the classes' names, are not in English.

    `texts` are a sample of a column, and `class_phrases` are the classes' names and descriptions.
    """
    openings = [text[:_OPENING] for text in texts]
    if _has_foreign_share(openings) or _are_foreign_names(class_phrases, openings):
        return MULTILINGUAL_MODEL
    return ENGLISH_MODEL


def _has_foreign_share(texts: list[str]) -> bool:
    n_needed = max(_FOREIGN_SHARE * len(texts), 1)
    n_in_other_scripts = 0
    doubtful = []  # in another language, or in English jargon
    for text in texts:
        words = _words(text)
        if _are_in_another_script(words):
            n_in_other_scripts += 1
        elif _are_unknown(words, _english_vocabulary()):
            doubtful.append(text)
    if n_in_other_scripts >= n_needed:
        return True
    # Plain English ends here, which spares it the half second that the identifier takes to load.
    if n_in_other_scripts + len(doubtful) < n_needed:
        return False
    n_in_other_languages = sum(_odds_against_english(text) > _TEXT_ODDS for text in doubtful)
    return n_in_other_scripts + n_in_other_languages >= n_needed


def _are_foreign_names(phrases: Sequence[str], english_texts: list[str]) -> bool:
    """A word that the English texts use too is their jargon, such as "nginx", and not a foreign word."""
    names = " ".join(phrases)
    words = _words(names)
    if not words:
        return False
    if _are_in_another_script(words):
        return True
    known = _english_vocabulary().union(*map(_words, english_texts))
    return _are_unknown(words, known) and _odds_against_english(names) > _NAME_ODDS


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _are_in_another_script(words: list[str]) -> bool:
    """It counts letters, since some scripts put no spaces between words."""
    letters = "".join(words)
    return len(_LATIN_LETTERS.sub("", letters)) > _MANY * len(letters)


def _are_unknown(words: list[str], known: frozenset[str]) -> bool:
    n_unknown = sum(word not in known for word in words)
    return n_unknown > 0 and n_unknown >= _MANY * len(words)


def _odds_against_english(text: str) -> float:
    """How many times likelier than English the likeliest language is."""
    chances = dict(_language_identifier().rank(text))
    english = sum(chances[language] for language in _LIKE_ENGLISH)
    return float(max(chances.values()) / english) if english else math.inf


@cache
def _english_vocabulary() -> frozenset[str]:
    require_packages("huggingface_hub", "tokenizers")
    from tokenizers import Tokenizer

    folder = download("text", ENGLISH_MODEL, ENGLISH_REVISION, ["tokenizer.json"])
    with reading_download("text", ENGLISH_MODEL, folder):
        return frozenset(Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab())


@cache
def _language_identifier() -> Any:
    require_packages("py3langid")
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
