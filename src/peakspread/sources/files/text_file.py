"""A file of text, which may be compressed and in any of the usual encodings."""

import codecs
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import chardet
from xopen import xopen

from peakspread.errors import InputError
from peakspread.sources.table import ReadOptions

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# With every encoding allowed, the few accented words of a table are too little to tell them apart.
_LEGACY = ("cp1252", "gb18030")


class TextFile:
    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        self._name = name
        self._path = path
        try:
            self.encoding = codecs.lookup(options.encoding or self._detect(options.like.encoding)).name
        except LookupError:
            raise InputError(f"There is no encoding named {options.encoding}.", "encoding") from None
        self.notes = [] if self.encoding.startswith("utf-8") else [f"Read as {self.encoding}."]

    def _detect(self, related: str) -> str:
        with reading_bytes(self._name, self._path) as stream:
            blocks = iter(lambda: stream.read(2**16) + stream.readline(2**16), b"")
            sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        candidates = _UNICODE + (_LEGACY if related.startswith("utf") else (related,))
        if not (encoding := chardet.detect(sample, include_encodings=candidates)["encoding"]):
            raise unsupported(self._name)
        return encoding

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with reading_bytes(self._name, self._path) as stream:
                yield io.TextIOWrapper(stream, self.encoding, newline="")
        except UnicodeError as error:
            raise InputError(
                f"{self._name} is not valid {self.encoding}{_place(error)}.", "encoding"
            ) from None


def _place(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    around = error.object[max(error.start - 30, 0) : error.end + 10]
    return f" near {around.decode(error.encoding, 'replace')!r}"


def unsupported(name: str) -> InputError:
    return InputError(
        f"The format of {name} is not supported. Use CSV, TSV, JSON, Parquet, Excel (.xlsx), NumPy (.npy), "
        "SQLite, AnnData (.h5ad) or a folder of pictures."
    )


def split_suffix(name: str) -> tuple[str, str]:
    """The format and compression that a file name states: (".csv", ".gz") for `a.CSV.gz`."""
    path = Path(name.lower())
    return (Path(path.stem).suffix, path.suffix) if path.suffix in _COMPRESSIONS else (path.suffix, "")


class _Unpacked(io.RawIOBase):
    """Each decompressor reports damage with errors of its own."""

    def __init__(self, name: str, stream: Any) -> None:
        self._name = name
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except Exception as error:
            raise InputError(f"{self._name} is damaged or cut short: {error}") from None


@contextmanager
def reading_bytes(name: str, path: Path) -> Iterator[io.BufferedReader]:
    with xopen(path, "rb", threads=0) as stream:
        yield io.BufferedReader(_Unpacked(name, stream))


@contextmanager
def writing_bytes(path: Path, name: str) -> Iterator[Any]:
    """Compress into `path` as its final `name` says."""
    compression: Any = split_suffix(name)[1][1:]
    if compression == "zip":
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(Path(name).stem, "w", force_zip64=True) as member,
        ):
            yield member
    else:
        with xopen(path, "wb", threads=0, format=compression) if compression else path.open("wb") as stream:
            yield stream
