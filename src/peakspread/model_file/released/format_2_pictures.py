"""Pictures as release 0.2 showed them to the model. Its models know only the vectors of such squares."""

from typing import TYPE_CHECKING

import numpy as np

from peakspread.columns.kinds import ImageColumn
from peakspread.embedding.images import SIDE, Preparation
from peakspread.embedding.pictures import UnreadableError

if TYPE_CHECKING:
    from PIL.Image import Image


def _middle_square(picture: "Image") -> "Image":
    """Deep gray is scaled from its lowest value to its highest, and what is transparent lies on white."""
    from PIL import Image, ImageOps

    try:
        if picture.mode.startswith(("I", "F")):
            values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
            levels = 255 * (values - values.min()) / (np.ptp(values) or 1)
            picture = Image.fromarray(levels.astype(np.uint8))
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        return ImageOps.fit(picture.convert("RGB"), (SIDE, SIDE))
    except (TypeError, ValueError) as error:
        raise UnreadableError(f"it is damaged: {error}") from error


class SquareImageColumn(ImageColumn):
    preparation = Preparation("square", _middle_square)
