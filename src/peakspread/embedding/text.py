"""Turn texts into vectors."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from peakspread.embedding.cache import Shelf, cached_vectors, key_of
from peakspread.embedding.text_models import DEFAULT_TEXT_MODEL, TextModel, load_text_model

if TYPE_CHECKING:
    from peakspread.stages.arrays import Array

__all__ = ["DEFAULT_TEXT_MODEL", "embed_texts"]

_TEXTS_A_BATCH = 1024
# A text longer than all its excerpts is read in excerpts, which bounds the time that one text takes.
_EXCERPTS, _EXCERPT_CHARACTERS = 32, 1000


def embed_texts(
    texts: Sequence[str | None],
    model: str = DEFAULT_TEXT_MODEL,
    *,
    device: str = "cpu",
    n_jobs: int | None = None,
    progress: bool = False,
    opening_only: bool = False,
) -> "Array":
    """Return one float32 line of unit length for each text, and a NaN line for a missing or blank one.

    `model` is a name on the Hugging Face hub or a folder. It is loaded only if a text is not in the cache.
    A text that is too long for it is the mean of its windows.

    `opening_only` reads texts as model files of format 1 expect: one window, and no text is missing.
    """
    cells = [*(text or "" for text in texts), ""]
    keys = [key_of(cell.encode()) if opening_only or cell.strip() else None for cell in cells]
    if not any(keys):
        keys[-1] = key_of(b"")  # the spare text at the end then tells the number of columns

    def embed(positions: list[int]) -> list["Array"]:
        encoder = load_text_model(model, device, progress)
        batch = [cells[position] for position in positions]
        return list(encoder.encode(batch, n_jobs)) if opening_only else _pooled(batch, encoder, n_jobs)

    shelf = Shelf("text", model, "opening" if opening_only else "windows")
    return cached_vectors(shelf, keys, embed, _TEXTS_A_BATCH, progress)[:-1]


def _pooled(texts: list[str], model: TextModel, n_jobs: int | None) -> list["Array"]:
    import numpy as np

    windows = [list(_windows(_excerpts(text), model)) for text in texts]
    vectors = iter(model.encode([window for parts in windows for window in parts], n_jobs))

    def mean(parts: list[str]) -> "Array":
        total = np.sum([len(part) * next(vectors) for part in parts], axis=0)
        return np.asarray(total / np.linalg.norm(total))

    return [next(vectors) if len(parts) == 1 else mean(parts) for parts in windows]


def _excerpts(text: str) -> str:
    """The text, or evenly spaced parts of a very long one, from its opening to its end."""
    if len(text) <= _EXCERPTS * _EXCERPT_CHARACTERS:
        return text
    starts = (i * (len(text) - _EXCERPT_CHARACTERS) // (_EXCERPTS - 1) for i in range(_EXCERPTS))
    return " ".join(text[start : start + _EXCERPT_CHARACTERS] for start in starts)


def _windows(text: str, model: TextModel) -> Iterator[str]:
    """Halve the text, between words where it has any, until the model can read each part whole."""
    # No token is shorter than a byte, so most texts need no counting. A model adds a few marks of its own.
    if len(text.encode()) + 4 <= model.max_tokens or model.count_tokens(text) <= model.max_tokens:
        yield text
        return
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2, middle)
    cut = space if space > 0 else middle
    yield from _windows(text[:cut], model)
    yield from _windows(text[cut:], model)
