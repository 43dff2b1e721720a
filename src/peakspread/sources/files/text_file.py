"""A file of text, which may be compressed and in any of the usual encodings."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from peakspread.sources.files.compression import reading
from peakspread.sources.table import ReadOptions

# With every encoding allowed, the few accented words of a table are too little to tell them apart.
_LEGACY = ("cp1252", "gb18030")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")


class TextFile:
    def __init__(self, path: Path, compression: str, options: ReadOptions) -> None:
        self._path, self._compression = path, compression
        self.encoding = codecs.lookup(
            options.encoding or self._recognize_encoding(options.like.encoding)
        ).name
        self.notes = (
            [] if self.encoding.startswith("utf-8") else [f"Read as {self.encoding} (see --encoding)."]
        )

    def _recognize_encoding(self, likely: str) -> str:
        import chardet

        with reading(self._path, self._compression) as stream:
            # The first accent may come late, and plain ASCII tells nothing.
            while (sample := stream.read(2**16)) and sample.isascii():
                pass
            sample += stream.readline(2**16)
        candidates = _UNICODE + (_LEGACY if likely.startswith("utf") else (likely,))
        return chardet.detect(sample, include_encodings=candidates)["encoding"] or "utf-8"

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Bytes that do not decode become lone surrogates, so that an error can name their row."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with reading(self._path, self._compression) as stream:
            yield io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
