"""Open a file through its compression."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

MAGIC = {
    ".gz": b"\x1f\x8b",
    ".bz2": b"BZh9",
    ".xz": b"\xfd7zXZ",
    ".zst": b"\x28\xb5\x2f\xfd",
    ".zip": b"PK\3\4",
}
DAMAGE = (EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def split_suffix(name: str) -> tuple[str, str]:
    """The format and compression that a file name states: (".csv", ".gz") for `a.CSV.gz`."""
    path = Path(name.lower())
    return (Path(path.stem).suffix, path.suffix) if path.suffix in MAGIC else (path.suffix, "")


@contextmanager
def reading(path: Path, compression: str) -> Iterator[Any]:
    try:
        yield from _unpacked(path, compression)
    except OSError as error:
        # Decompressors report damage as an OSError with no error number.
        raise error if error.errno else EOFError(error) from None


def _unpacked(path: Path, compression: str) -> Iterator[Any]:
    if compression == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX")]
            if len(names) != 1:
                raise ValueError(f"The archive holds {len(names)} files. Unpack it and pass one.")
            with archive.open(names[0]) as stream:
                yield stream
    elif compression == ".zst":
        import pyarrow as pa

        with BufferedReader(pa.input_stream(path, "zstd")) as unpacked:
            yield unpacked
    else:
        openers: Any = {"": open, ".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
        with openers[compression](path, "rb") as stream:
            yield stream


@contextmanager
def writing(file: Any, name: str) -> Iterator[Any]:
    """Compress into `file` as its final `name` says."""
    compression = split_suffix(name)[1]
    inner_name = Path(name).stem
    if compression == ".zip":
        with (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(inner_name, "w", force_zip64=True) as stream,
        ):
            yield stream
    elif compression == ".zst":
        import pyarrow as pa

        with pa.output_stream(file, "zstd") as stream:
            yield stream
    elif compression == ".gz":
        with gzip.GzipFile(inner_name, "wb", compresslevel=4, fileobj=file) as packed:
            yield packed
    elif compression:
        with (bz2.BZ2File if compression == ".bz2" else lzma.LZMAFile)(file, "wb") as packer:
            yield packer
    else:
        yield file
