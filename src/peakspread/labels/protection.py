"""Keep an output from replacing labels that someone typed.

No cell tells a corrected `predicted_label` from one of ours. So the cache keeps a digest of each table that
we write, and a file with any other content counts as someone's work.
"""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

import xxhash

from peakspread.embedding.cache import cache_folder
from peakspread.errors import InputError

_NO_TABLES = (".html", ".htm", ".npz", ".png", ".svg", ".pdf")  # reports, models and plots
_START_BYTES = 2**16


def remember(path: Path) -> None:
    """Record that we wrote this file, so that a later run may replace it or any copy of it."""
    if not _may_hold_labels(path):
        return
    with suppress(OSError):  # the file then counts as someone's work
        record = _record_of(path)
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record.touch()


def check_replaceable(name: str) -> None:
    path = Path(name)
    if _may_hold_labels(path) and not _record_of(path).exists():
        raise InputError(
            f"Writing {name} would replace a file that may hold labels typed or corrected by hand. "
            "Choose another name, or delete the file first."
        )


def _record_of(path: Path) -> Path:
    """The empty file whose presence says that we wrote this content."""
    with path.open("rb") as file:
        # xxHash keeps up with the disk. A cryptographic hash would slow the writing of a large table.
        digest = hashlib.file_digest(file, xxhash.xxh3_128)
    return cache_folder() / "written" / digest.hexdigest()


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
