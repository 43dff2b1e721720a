"""Tell what a column of words holds: sentences, short strings, or mere categories and identifiers."""

import re

import polars as pl

from peakspread.columns.content import sample_texts, words_of
from peakspread.columns.identifiers import is_identifier_name
from peakspread.columns.kinds.category import FEW_LEVELS, count_levels

_SENTENCE_WORDS = 5  # a name, or the name of a category, is seldom as long
_LOWER_CASE_WORDS = 3  # a name's words begin with capitals
_NEARLY_ALL = 0.8  # some merchants look like a file's name, as in "amazon.com"

_ADDRESS = re.compile(
    r"""
      ^[!-~]*[@/\\][!-~]*$                # an e-mail address, a link or a path
    | ^([A-Z]:|~|\.*)[/\\]             # a path with spaces, from its root
    | ^[A-Z][\w-]*[/\\]\w.*\w[/\\]\w   # or through two folders
    | \S\.[A-Z][A-Z0-9]{1,6}$          # a file's name
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED = re.compile(r"\d\S*|\S*\d")  # C0042, cat_001
# Three letters that touch no digit, as those of a hash do, or any letter or emoji beyond ASCII.
_WORD_OR_EMOJI = re.compile(
    r"(?<![^\W_])[A-Za-z]{3,}(?![^\W_])|[^\W\d\0-\x7f]|[\u2600-\u27bf\U0001f000-\U0001faff]"
)


def are_sentences(cells: pl.Series, recur: bool) -> bool:
    """Whether the texts are long enough for a model. `recur` says that they could also be a category."""
    texts = sample_texts(cells)
    if not texts or _are_addresses(texts) or _differ_only_in_numbers(texts):
        return False
    words = [word for text in texts for word in words_of(text)]
    if len(words) >= _SENTENCE_WORDS * len(texts):
        return True
    n_lower_case = sum(word.islower() for word in words)
    return not recur and n_lower_case >= _LOWER_CASE_WORDS * len(texts)


def are_short_strings(cells: pl.Series, recur: bool) -> bool:
    """Whether the values have parts in common that may tell their class, as merchants and names do.

    `recur` says that they could also be a category.
    """
    texts = sample_texts(cells)
    if not texts or _are_identifiers(cells.name, texts):
        return False
    if not recur:
        return True
    have_parts = 2 * sum(len(text.split()) > 1 for text in texts) > len(texts)
    return have_parts and len(count_levels(cells)) > FEW_LEVELS


def _are_identifiers(name: str, texts: list[str]) -> bool:
    """Their letters may give away a row's class or its order, which new rows would not do."""
    if is_identifier_name(name) or _are_addresses(texts) or _differ_only_in_numbers(texts):
        return True
    return 2 * sum(map(_is_code, texts)) > len(texts)


def _is_code(text: str) -> bool:
    return bool(_NUMBERED.fullmatch(text)) or not _WORD_OR_EMOJI.search(text)


def _are_addresses(texts: list[str]) -> bool:
    return sum(bool(_ADDRESS.search(text)) for text in texts) >= _NEARLY_ALL * len(texts)


def _differ_only_in_numbers(texts: list[str]) -> bool:
    """As "Sample 1" and "Sample 2" do."""
    return len({re.sub(r"\d+", "", text) for text in texts}) == 1
