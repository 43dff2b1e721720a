"""Read a picture from a cell, which holds its path or its bytes."""

import io
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from PIL.Image import Image

Cell: TypeAlias = str | PathLike[str] | bytes
Folder: TypeAlias = str | PathLike[str] | None

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".avif", ".heic", ".heif", ".hif"),
)
MAX_BYTES = 100_000_000
MAX_PIXELS = 80_000_000
# Pillow knows more, but some of those run other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")


class UnreadableError(Exception):
    """Says why a cell gives no picture."""


def read_bytes(cell: Cell, folder: Folder) -> bytes:
    """The cell's own bytes, or those of the file that it names, starting from `folder`."""
    if isinstance(cell, bytes):
        _limit(len(cell), MAX_BYTES, "bytes")
        return cell
    path = Path(folder or ".", cell)
    try:
        if not path.is_file():  # a pipe or a device might never end
            raise UnreadableError("there is no such file")
        _limit(path.stat().st_size, MAX_BYTES, "bytes")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(str(error.strerror).lower()) from error


def decode(content: bytes, least_side: int) -> "Image":
    """The picture in RGB, turned upright. A large JPEG is decoded only as finely as `least_side` asks."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        picture = Image.open(io.BytesIO(content), formats=_FORMATS)
        _limit(picture.width * picture.height, MAX_PIXELS, "pixels")
        picture.draft("RGB", (2 * least_side, 2 * least_side))
        return _as_rgb(ImageOps.exif_transpose(picture))
    except UnreadableError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableError(f"it has more than {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise UnreadableError(f"it is none of {', '.join(_FORMATS)}") from error
    except Exception as error:  # Pillow's decoders meet damage with errors of many types
        raise UnreadableError(f"it is damaged: {error}") from error


def thumbnail(cell: Cell | None, folder: Folder = None, size: int = 160) -> bytes | None:
    """A JPEG of at most `size` pixels a side, with no metadata, or None if the cell gives no picture."""
    try:
        picture = decode(read_bytes(cell or b"", folder), size)
    except UnreadableError:
        return None
    picture.thumbnail((size, size))
    picture.info.clear()
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def _limit(amount: int, most: int, unit: str) -> None:
    if amount > most:
        raise UnreadableError(f"it has more than {most:,} {unit}")


def _as_rgb(picture: "Image") -> "Image":
    import numpy as np
    from PIL import Image

    if picture.mode.startswith(("I", "F")):  # more than 8 bits of gray, which a plain conversion would clip
        values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
        picture = Image.fromarray((255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")
