"""Turn texts into vectors."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from peakspread.embedding.cache import VectorCache, cached_vectors, key_of
from peakspread.embedding.text_models import ENGLISH_MODEL, TextModel, load_text_model, opening_width

if TYPE_CHECKING:
    from peakspread.numerics.arrays import Array

_TEXTS_A_BATCH = 1024
# A text longer than all its excerpts is read in excerpts, which bounds the time that one text takes.
_EXCERPTS = 32
_EXCERPT_CHARACTERS = 1000


class EmbeddedTexts(NamedTuple):
    """Each has a float32 row of unit length for each text, or of NaN for a missing or blank one."""

    vectors: "Array"
    openings: "Array | None" = None  # how the texts begin, if the model tells


class TextReader:
    """Which parts of a text the model reads."""

    recipe = "all windows"  # names the cache of its vectors

    def is_missing(self, text: str) -> bool:
        return not text.strip()

    def windows(self, text: str, model: TextModel) -> list[str]:
        """Parts of the text, each short enough for the model."""
        return list(_windows(_excerpts(text), model))


def embed_texts(
    texts: Sequence[str | None],
    model: str = ENGLISH_MODEL,
    *,
    device: str = "cpu",
    n_jobs: int | None = None,
    progress: bool = False,
    reader: TextReader | None = None,
) -> EmbeddedTexts:
    """Embed the texts. One that is too long for the model is the mean of its windows.

    `model` is a name on the Hugging Face hub or a folder. It is loaded only if a text is not in the cache.
    """
    reader = reader or TextReader()
    cells = [*(text or "" for text in texts), ""]
    keys = [None if reader.is_missing(cell) else key_of(cell.encode()) for cell in cells]
    if not any(keys):
        keys[-1] = key_of(b"")  # the spare text at the end then tells the number of columns
    n_opening = opening_width(model)

    def embed(positions: list[int]) -> list["Array"]:
        encoder = load_text_model(model, device, progress)
        windows = [reader.windows(cells[position], encoder) for position in positions]
        vectors = iter(encoder.encode([window for parts in windows for window in parts], n_jobs))
        return [_pooled(parts, [next(vectors) for _ in parts], n_opening) for parts in windows]

    cache = VectorCache("text", model, reader.recipe)
    vectors = cached_vectors(cache, keys, embed, _TEXTS_A_BATCH, progress)[:-1]
    if not n_opening:
        return EmbeddedTexts(vectors)
    return EmbeddedTexts(vectors[:, :-n_opening].copy(), vectors[:, -n_opening:].copy())


def _pooled(windows: list[str], vectors: list["Array"], n_opening: int) -> "Array":
    """The mean of the windows' vectors, and the first one's opening."""
    if len(windows) == 1:
        return vectors[0]
    import numpy as np

    width = len(vectors[0]) - n_opening
    mean = np.average(vectors, axis=0, weights=[len(window) for window in windows])[:width]
    return np.concatenate([mean / np.linalg.norm(mean), vectors[0][width:]])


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
