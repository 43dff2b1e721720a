"""Keep an output from replacing labels that someone typed.

No cell tells a corrected `predicted_label` from one of ours. So the cache keeps a digest of each table that
we write, and a file with any other content counts as someone's work. Where the cache cannot be written, a
hidden folder beside the table keeps the digest.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import xxhash

from peakspread.embedding.cache import cache_folder
from peakspread.errors import InputError

_NO_TABLES = (".html", ".htm", ".npz", ".png", ".svg", ".pdf")  # reports, models and plots
_START_BYTES = 2**16


def remember(draft: Path, name: str) -> None:
    """Record that we wrote `draft`, which becomes the file `name`, so that a later run may replace that."""
    if not _may_hold_labels(draft):
        return
    digest = _digest_of(draft)
    for folder in _record_folders(name):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / digest).touch()
            return


def check_replaceable(name: str) -> None:
    path = Path(name)
    if not _may_hold_labels(path):
        return
    digest = _digest_of(path)
    if not any(os.path.exists(folder / digest) for folder in _record_folders(name)):
        raise InputError(
            f"Writing {name} would replace a file that may hold labels typed or corrected by hand. "
            "Choose another name, or delete the file first."
        )


def _record_folders(name: str) -> list[Path]:
    """Where an empty file that is named by a digest says that we wrote that content."""
    return [cache_folder() / "written", Path(name).parent / ".peakspread"]


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        # xxHash keeps up with the disk. A cryptographic hash would slow the writing of a large table.
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def _may_hold_labels(path: Path) -> bool:
    """Any file may, but for a report, a model, a plot, and text with no row below its first line."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if start.startswith(b"SQLite"):  # a label store, under any name
        return True
    if path.suffix.lower() in _NO_TABLES:
        return False
    is_one_line = re.fullmatch(rb"[ -~]*\s*", start) and len(start) < _START_BYTES
    is_json = b"{" in start  # which needs no second line
    return is_json or not is_one_line
