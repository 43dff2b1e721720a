"""The files of a folder or a .zip archive."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from peakspread.errors import InputError
from peakspread.sources.names import counting_order

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
PICTURE_SUFFIXES = (
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".jfif",
    ".jpeg",
    ".jpg",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
)


def files_in(folder: Path) -> list[Path]:
    """Paths relative to `folder`, without hidden ones, in counting order: part.10 follows part.9."""
    files, seen = [], set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))  # a link may lead back
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if _is_shown(name) and os.path.realpath(Path(parent, name)) not in seen
        ]
        place = Path(parent).relative_to(folder)
        files += [place / name for name in names if _is_shown(name)]
    return sorted(files, key=lambda file: (counting_order(file.as_posix()), file))


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def is_parquet_folder(files: Sequence[Path]) -> bool:
    return any(file.suffix.lower() in PARQUET_SUFFIXES for file in files)


def unpack(name: str, path: Path, folder: Path) -> Path:
    """Unpack an archive into `folder`. Return its only file, or else the folder."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > shutil.disk_usage(folder).free:
                raise InputError(
                    f"{name} unpacks to {size / 1e9:,.1f} GB, more than the temporary folder has free."
                )
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{name} is damaged, cut short or locked: {error}") from None
    files = files_in(folder)
    return (
        folder / files[0] if len(files) == 1 and files[0].suffix.lower() not in PICTURE_SUFFIXES else folder
    )
