"""Turn pictures into vectors with DINOv2."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from peakspread.embedding.cache import VectorCache, cached_vectors, key_of
from peakspread.embedding.pictures import Cell, Folder, UnreadableError, as_seen, decode, read_bytes
from peakspread.embedding.runtime import (
    download,
    loading,
    map_alone,
    needing_extra,
    reading_download,
    torch_threads,
)
from peakspread.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

    from peakspread.numerics.arrays import Array

DEFAULT_IMAGE_MODEL = "facebook/dinov2-small"
SIDE = 224  # pixels, of the squares that the model was trained on

# Saved models hold vectors of these very files. A fixed revision also spares a call to the hub on each run.
_REVISIONS = {DEFAULT_IMAGE_MODEL: "ed25f3a31f01632728cabb09d1542f84ab7b0056"}
_FILES = ("config.json", "model.safetensors")
_PATCH = 14  # the model reads a picture in squares of so many pixels a side
_MOST_PATCHES = 512  # as in two squares, which bounds the time that a long strip takes
# Of red, green and blue in ImageNet. The model expects its pixels standardized by them.
_MEAN = (0.485, 0.456, 0.406)
_STD = (0.229, 0.224, 0.225)
_PICTURES_A_BATCH = 64
_ONE_PIXEL = b"P5 1 1 255 \0"

Result = TypeVar("Result")


class EmbeddedImages(NamedTuple):
    vectors: "Array"  # a float32 row of unit length for each cell, or NaN if it is empty or unreadable
    unreadable: dict[int, str]  # position of the cell -> why, as in "there is no such file"


class Preparation(NamedTuple):
    """How a decoded picture becomes the model's input."""

    name: str  # of its vectors in the cache, so a change to `apply` needs a new one
    apply: Callable[["Image"], "Image"]


def _whole(picture: "Image") -> "Image":
    """All of the picture in RGB and in its proportions. The shorter side is `SIDE`, or less in a strip."""
    usual_scale = SIDE / _PATCH / min(picture.size)  # in patches a pixel
    largest_scale = math.sqrt(_MOST_PATCHES / (picture.width * picture.height))
    scale = min(usual_scale, largest_scale)
    across, down = (min(max(round(scale * side), 1), _MOST_PATCHES) for side in picture.size)
    return as_seen(picture).resize((across * _PATCH, down * _PATCH))


WHOLE = Preparation("whole picture", _whole)


def embed_images(
    cells: Sequence[Cell | None],
    folder: Folder = None,
    model: str = DEFAULT_IMAGE_MODEL,
    *,
    preparation: Preparation = WHOLE,
    device: str = "cpu",
    n_jobs: int | None = None,
    progress: bool = False,
) -> EmbeddedImages:
    """Embed the pictures that `cells` hold as bytes, or name by paths that start from `folder`.

    The cache knows a picture by its content. The model is loaded only if one is not there.
    """
    unreadable: dict[int, str] = {}
    # The pixel at the end tells the number of columns, even if no other picture can be read.
    cells = [*cells, _ONE_PIXEL]

    def attempt(use: Callable[[bytes], Result], position: int) -> Result | None:
        cell = cells[position]
        try:
            return use(read_bytes(cell, folder)) if cell else None
        except UnreadableError as error:
            unreadable[position] = str(error)
            return None

    def prepare(content: bytes) -> "Image":
        return preparation.apply(decode(content, SIDE))

    def embed(positions: list[int]) -> list["Array | None"]:
        pictures = map_alone(lambda position: attempt(prepare, position), positions, n_jobs)
        if not any(pictures):
            return [None] * len(pictures)
        encoder = _load_model(model, device, progress)
        with torch_threads(1):
            return map_alone(lambda picture: encoder.encode(picture) if picture else None, pictures, n_jobs)

    keys = map_alone(lambda position: attempt(key_of, position), range(len(cells)), n_jobs)
    cache = VectorCache("image", model, preparation.name)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # what matters of them is in `unreadable`
        vectors = cached_vectors(cache, keys, embed, _PICTURES_A_BATCH, progress)

    # Of several cells with the same content, only one was decoded.
    reason_of_key = {keys[position]: why for position, why in unreadable.items() if keys[position]}
    unreadable |= {position: reason_of_key[key] for position, key in enumerate(keys) if key in reason_of_key}
    return EmbeddedImages(vectors[:-1], dict(sorted(unreadable.items())))


class _VisionModel:
    def __init__(self, model: str, device: str, progress: bool) -> None:
        with needing_extra("images", "Embedding pictures"):
            import torch
            from transformers import Dinov2Model
            from transformers.utils.logging import disable_progress_bar
        if model not in _REVISIONS:
            raise InputError(f"This release of peakspread does not have the picture model {model!r}.")
        if not progress:
            disable_progress_bar()
        folder = download("picture", model, _REVISIONS[model], _FILES)
        with reading_download("picture", model, folder):
            network = Dinov2Model.from_pretrained(folder, dtype=torch.float32)
        with loading("picture", model, device):
            self._network = network.to(device).eval()

    def encode(self, picture: "Image") -> "Array":
        """The state of the class token, at unit length."""
        import numpy as np
        import torch

        pixels = ((np.asarray(picture) / 255 - _MEAN) / _STD).astype(np.float32)
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(self._network.device)
        with torch.inference_mode():
            vector = self._network(pixel_values=batch).last_hidden_state[0, 0].cpu().numpy()
        return np.asarray(vector / np.linalg.norm(vector))


_load_model = lru_cache(maxsize=1)(_VisionModel)
