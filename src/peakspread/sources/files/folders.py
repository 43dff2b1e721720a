"""The files of a folder or a .zip archive."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from peakspread.embedding.pictures import PICTURE_SUFFIXES
from peakspread.errors import InputError
from peakspread.sources.names import counting_order

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
_UTF_8_FLAG = 0x800


def files_in(folder: Path) -> list[Path]:
    """Paths relative to `folder`, without hidden ones, in counting order: part.10 follows part.9.

    A subfolder that cannot be opened is listed as a file, so that it does not vanish unnoticed.
    """
    files = []
    seen = set()

    def list_closed(error: OSError) -> None:
        files.append(Path(error.filename).relative_to(folder))

    for parent, subfolders, names in os.walk(folder, onerror=list_closed, followlinks=True):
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


def is_picture(file: Path) -> bool:
    return file.suffix.lower() in PICTURE_SUFFIXES


def is_parquet_folder(files: Sequence[Path]) -> bool:
    return any(file.suffix.lower() in PARQUET_SUFFIXES for file in files)


def unpack(name: str, path: Path, folder: Path) -> Path:
    """Unpack an archive into `folder`. Return its only file if that is no picture, or else the folder."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            if size > shutil.disk_usage(folder).free:
                raise InputError(
                    f"{name} unpacks to {size / 1e9:,.1f} GB, more than the temporary folder has free."
                )
            for member in members:
                member.filename = _name_of(member)
            archive.extractall(folder, members)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{name} is damaged, cut short or locked: {error}") from None
    files = files_in(folder)
    if len(files) == 1 and not is_picture(files[0]):
        return folder / files[0]
    return folder


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without the flag that says so, and some tools on Windows write backslashes."""
    name = member.filename
    if not member.flag_bits & _UTF_8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/")
