"""Turn pictures into vectors with a vision model from the Hugging Face hub."""

import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from peakspread.embedding.cache import Shelf, cached_vectors, key_of
from peakspread.embedding.pictures import Cell, Folder, UnreadableError, decode, read_bytes
from peakspread.embedding.runtime import loading, map_alone, needing_extra, torch_threads

if TYPE_CHECKING:
    from PIL.Image import Image

    from peakspread.numerics.arrays import Array

DEFAULT_IMAGE_MODEL = "facebook/dinov2-small"

_SIDE = 224
_PICTURES_A_BATCH = 64
_ONE_PIXEL = b"P5 1 1 255 \0"

Result = TypeVar("Result")


class EmbeddedImages(NamedTuple):
    vectors: "Array"  # a float32 line of unit length for each cell, or NaN if it is empty or unreadable
    unreadable: dict[int, str]  # position of the cell -> why, as in "there is no such file"


def embed_images(
    cells: Sequence[Cell | None],
    folder: Folder = None,
    model: str = DEFAULT_IMAGE_MODEL,
    *,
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
        try:
            return use(read_bytes(cell, folder)) if (cell := cells[position]) else None
        except UnreadableError as error:
            unreadable[position] = str(error)
            return None

    def embed(positions: list[int]) -> list["Array | None"]:
        pictures = map_alone(lambda position: attempt(_square, position), positions, n_jobs)
        if not any(pictures):
            return [None] * len(pictures)
        encoder = _load_model(model, device, progress)
        with torch_threads(1):
            return map_alone(lambda picture: encoder.encode(picture) if picture else None, pictures, n_jobs)

    keys = map_alone(lambda position: attempt(key_of, position), range(len(cells)), n_jobs)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # what matters of them is in `unreadable`
        vectors = cached_vectors(Shelf("image", model, "square"), keys, embed, _PICTURES_A_BATCH, progress)
    reasons = {keys[position] or position: why for position, why in unreadable.items()}  # copies share one
    explained = {position: why for position, key in enumerate(keys) if (why := reasons.get(key or position))}
    return EmbeddedImages(vectors[:-1], explained)


def _square(content: bytes) -> "Image":
    """The picture's middle square, at the size that the model reads."""
    from PIL import ImageOps

    return ImageOps.fit(decode(content, _SIDE), (_SIDE, _SIDE))


class _VisionModel:
    def __init__(self, model: str, device: str, progress: bool) -> None:
        with needing_extra("images", "Embedding pictures"):
            import torch
            from transformers import AutoModel, ImageProcessingMixin
            from transformers.utils.logging import disable_progress_bar
        if not progress:
            disable_progress_bar()
        with loading("image", model, device):
            # Only the settings are read: the processors themselves want torchvision.
            settings, _ = ImageProcessingMixin.get_image_processor_dict(model)
            self._network = AutoModel.from_pretrained(model, dtype=torch.float32).to(device).eval()
        self._mean, self._std = settings.get("image_mean", 0.5), settings.get("image_std", 0.5)

    def encode(self, picture: "Image") -> "Array":
        """A transformer's class token, or the mean of a convolutional network's last map."""
        import numpy as np
        import torch

        pixels = ((np.asarray(picture) / 255 - self._mean) / self._std).astype(np.float32)
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(self._network.device)
        with torch.inference_mode():
            states = self._network(pixel_values=batch).last_hidden_state[0].cpu().numpy()
        vector = states[0] if states.ndim == 2 else states.mean(axis=(1, 2))
        return np.asarray(vector / np.linalg.norm(vector))


_load_model = lru_cache(maxsize=1)(_VisionModel)
