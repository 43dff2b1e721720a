"""Read a picture from a cell, which holds its path or its bytes, as a person would see it."""

import io
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from PIL.Image import Image

Cell: TypeAlias = str | os.PathLike[str] | bytes
Folder: TypeAlias = str | os.PathLike[str] | None

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".avif", ".heic", ".heif", ".hif"),
)
MAX_BYTES = 100_000_000
MAX_PIXELS = 80_000_000
# Pillow knows more, but some of those run other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF")
_NEARLY_WHITE = 224  # of 255


class UnreadableError(Exception):
    """Says why a cell gives no picture."""


def read_bytes(cell: Cell, folder: Folder) -> bytes:
    """The cell's own bytes, or those of the file that it names, starting from `folder`."""
    if isinstance(cell, bytes):
        _limit(len(cell), MAX_BYTES, "bytes")
        return cell
    path = Path(folder or ".", cell)
    try:
        if not path.is_file():  # the table may have been made on Windows
            path = Path(folder or ".", os.fspath(cell).replace("\\", "/"))
        if not path.is_file():  # a pipe or a device might never end
            raise UnreadableError("there is no such file")
        _limit(path.stat().st_size, MAX_BYTES, "bytes")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(str(error.strerror).lower()) from error


def decode(content: bytes, least_side: int) -> "Image":
    """The picture, upright and in its own mode. A large one may be reduced as far as `least_side` allows."""
    from PIL import Image, UnidentifiedImageError

    try:
        picture = Image.open(io.BytesIO(content), formats=_formats())
        _limit(picture.width * picture.height, MAX_PIXELS, "pixels")
        picture.draft("RGB", (2 * least_side, 2 * least_side))
        picture.load()
    except UnreadableError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableError(f"it has more than {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        hint = "" if "HEIF" in _formats() else "; HEIC needs the `images` extra"
        raise UnreadableError(f"it is none of {', '.join(_formats())}{hint}") from error
    except Exception as error:  # Pillow's decoders meet damage with errors of many types
        raise UnreadableError(f"it is damaged: {error}") from error
    return _upright(picture)


def as_seen(picture: "Image") -> "Image":
    """The picture in RGB, with all that it shows still visible."""
    try:
        if picture.mode.startswith(("I", "F")):
            picture = _stretched(picture)
        if picture.has_transparency_data:
            picture = _on_background(picture.convert("RGBA"))
        return picture.convert("RGB")
    except (TypeError, ValueError) as error:
        raise UnreadableError(f"its colors cannot be read: {error}") from error


def thumbnail(cell: Cell | None, folder: Folder = None, size: int = 160) -> bytes | None:
    """A JPEG of at most `size` pixels a side, with no metadata, or None if the cell gives no picture."""
    try:
        picture = as_seen(decode(read_bytes(cell or b"", folder), size))
    except UnreadableError:
        return None
    picture.thumbnail((size, size))
    picture.info.clear()
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


@cache
def _formats() -> tuple[str, ...]:
    with suppress(ImportError):
        from pillow_heif import register_heif_opener

        register_heif_opener()
        return (*_FORMATS, "HEIF")
    return _FORMATS


def _limit(amount: int, most: int, unit: str) -> None:
    if amount > most:
        raise UnreadableError(f"it has more than {most:,} {unit}")


def _upright(picture: "Image") -> "Image":
    """Pillow's `exif_transpose` also writes the other tags anew, and fails on any that a camera got wrong."""
    from PIL import ExifTags, Image

    turns = {
        2: Image.Transpose.FLIP_LEFT_RIGHT,
        3: Image.Transpose.ROTATE_180,
        4: Image.Transpose.FLIP_TOP_BOTTOM,
        5: Image.Transpose.TRANSPOSE,
        6: Image.Transpose.ROTATE_270,
        7: Image.Transpose.TRANSVERSE,
        8: Image.Transpose.ROTATE_90,
    }
    try:
        turn = turns[picture.getexif()[ExifTags.Base.Orientation]]
    except Exception:  # no orientation, or none that can be read; the pixels are sound all the same
        return picture
    return picture.transpose(turn)


def _stretched(picture: "Image") -> "Image":
    """Gray of more than 8 bits, scaled to 8. The darkest and the brightest 1% are clipped, as outliers."""
    import numpy as np
    from PIL import Image

    values = np.asarray(picture, np.float32)
    finite = values[np.isfinite(values)]
    if not finite.size:
        return Image.new("L", picture.size)
    low, high = np.percentile(finite, [1, 99], method="nearest")
    if low == high and (marks := finite[finite != low]).size:  # a few marks on a flat background
        low, high = sorted([low, np.percentile(marks, 50, method="nearest")])
    shares = (np.nan_to_num(values, nan=low).clip(low, high) - low) / (high - low or 1)
    return Image.fromarray((255 * shares).astype(np.uint8))


def _on_background(picture: "Image") -> "Image":
    """Lay an RGBA picture on white, or on gray if a tenth of what it shows would vanish on white."""
    import numpy as np
    from PIL import Image

    opacity = np.asarray(picture.getchannel("A"))
    is_nearly_white = np.asarray(picture.convert("L")) >= _NEARLY_WHITE
    color = "gray" if opacity[is_nearly_white].sum() > 0.1 * opacity.sum() else "white"
    return Image.alpha_composite(Image.new("RGBA", picture.size, color), picture)
