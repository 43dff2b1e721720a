"""Keep an output from replacing labels that someone typed.

No cell tells a corrected `predicted_label` from one of ours. So each file that we write is sealed, by
the last digits of its modification time, and saving it again breaks the seal.
"""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

import polars as pl

from peakspread.errors import InputError
from peakspread.labels.classes import LABEL_NAMES
from peakspread.labels.label_files import CHECK, GUESS, ROW, SKIP, words_of
from peakspread.sources.files import Dialect, ReadOptions, open_table
from peakspread.sources.names import matching
from peakspread.sources.table import as_text

_SEALED_NANOSECONDS = 10**7
_TICK = 100  # nanoseconds, the finest time on Windows
_NO_TABLES = (".html", ".htm", ".npz", ".png", ".svg", ".pdf")  # reports, models and plots


def seal(path: Path) -> None:
    status = path.stat()
    whole = status.st_mtime_ns - status.st_mtime_ns % _SEALED_NANOSECONDS
    with suppress(OSError):  # it then counts as someone's work
        os.utime(path, ns=(status.st_atime_ns, whole + _seal_of(status)))


def check_replaceable(name: str, like: Dialect) -> None:
    """`like` is how a text file there may be written."""
    path = Path(name)
    if not path.is_file() or not (status := path.stat()).st_size:
        return
    if status.st_mtime_ns % _SEALED_NANOSECONDS != _seal_of(status) and _may_hold_labels(path, like):
        raise InputError(
            f"Writing {name} would replace a file that may hold labels typed or corrected by hand. "
            "Choose another name, or delete the file first."
        )


def _seal_of(status: os.stat_result) -> int:
    return _TICK * (1 + zlib.crc32(str(status.st_size).encode()) % (_SEALED_NANOSECONDS // _TICK - 1))


def _may_hold_labels(path: Path, like: Dialect) -> bool:
    with path.open("rb") as file:
        start = file.read(2**16)
    if start.startswith(b"SQLite"):  # a label store, under any name
        return True
    if path.suffix.lower() in _NO_TABLES or (re.fullmatch(rb"[ -~]*\s*", start) and b"{" not in start):
        return False
    try:
        with open_table(path, ReadOptions(like=like)) as table:
            return table.has_more or any(_has_labels(batch.cells) for batch in table.batches())
    except InputError:
        return True  # a form is no less someone's work for being damaged


def _has_labels(cells: pl.DataFrame) -> bool:
    names = cells.columns
    if check := matching([CHECK], names):
        # A form: the labels follow the row numbers, and columns after the check are the user's own.
        # People also type over our guesses.
        own = matching([*LABEL_NAMES, GUESS, SKIP], names)
        typed = [*names[1:2], *own, *names[names.index(check[0]) + 1 :]]
        return any(_filled(cells[name]).len() for name in typed)
    named = [name for name in names if matching([*LABEL_NAMES, "predicted_label"], [name])]
    if words_of(cells, ROW) is not None or cells.width == 1:
        named = [name for name in names if not matching([name], [ROW])]
    return any(len(_filled(cells[name])) for name in named) or any(map(_may_be_classes, cells))


def _may_be_classes(cells: pl.Series) -> bool:
    """Words or whole numbers that repeat, or that fill only some rows."""
    values = _filled(cells[:0] if cells.dtype.is_nested() else cells)
    is_measure = values.str.contains(r"^-?\d+[.,]\d*[1-9]").any()
    return bool(len(values)) and not is_measure and values.n_unique() < len(cells)


def _filled(cells: pl.Series) -> pl.Series:
    text = as_text(cells).str.strip_chars()
    return text.filter(text != "")
