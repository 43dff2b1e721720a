"""Make delimited text safe for Polars, which neither notices a short row nor takes a stray quote."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from peakspread.stages.arrays import Array

_QUOTE, _LINE_END = b'"\n'
# A sentence or two may hold as many commas as a row by chance, but hardly as many tabs.
_SEPARATORS_BY_CHANCE = {",": 2, ";": 2}


class Rows:
    """Whole lines in UTF-8, measured as standard CSV (RFC 4180)."""

    def __init__(self, data: bytes, separator: str) -> None:
        self.data, self.separator = data, separator
        self._bytes = np.frombuffer(data, np.uint8)
        self._quotes = np.flatnonzero(self._bytes == _QUOTE) if _QUOTE in data else np.empty(0, np.intp)
        self._line_ends = np.flatnonzero(self._bytes == _LINE_END)

    @cached_property
    def ends(self) -> Array:
        """Where each row ends: at a line end that has an even number of quotes before it."""
        return np.compress(np.searchsorted(self._quotes, self._line_ends) % 2 == 0, self._line_ends + 1)

    @cached_property
    def _separators(self) -> Array:
        """True at each byte that parts two cells."""
        found: Array = self._bytes == ord(self.separator)
        if len(self._quotes):
            stretches = np.diff(self._quotes, prepend=0, append=len(found))
            found &= np.repeat(np.arange(len(stretches)) % 2 == 0, stretches)
        return found

    @cached_property
    def widths(self) -> Array:
        """The number of cells in each row."""
        return self._count_by_row(self._separators) + 1

    def _count_by_row(self, flags: Array) -> Array:
        """How many of each row's bytes are flagged, counted 64 at a time."""
        packed = np.packbits(flags, bitorder="little")
        words = np.pad(packed, (0, 8 - len(packed) % 8)).view("<u8")
        at, bit = self.ends >> 6, (self.ends & 63).astype(np.uint64)
        before = np.cumsum(np.bitwise_count(words), dtype=np.intp)[at] - np.bitwise_count(words[at] >> bit)
        return np.asarray(np.diff(before, prepend=0))

    def __getitem__(self, at: int) -> bytes:
        return self.data[self.ends[at - 1] if at else 0 : self.ends[at]]

    def misfits(self, width: int, may_lack: int = 1) -> list[int]:
        """The rows that are not blank and have cells beyond `width`, or lack too many.

        Spreadsheets and people leave out a last cell that is empty, and add empty ones.
        """
        doubtful = np.flatnonzero((self.widths > width) | (self.widths < width - may_lack)).tolist()
        return [at for at in doubtful if not self._is_padded(at, width)]

    def _is_padded(self, at: int, width: int) -> bool:
        row, separator = self[at], self.separator.encode()
        content = row.rstrip(separator + b" \t\r\n")
        return not content or 0 < self.widths[at] - width <= row.count(separator, len(content))

    def cells(self, names: list[str]) -> pl.DataFrame:
        """Each cell's text. Cells beyond the `names` are dropped."""
        # The first line sets the width.
        return pl.read_csv(
            self.separator.encode() * (len(names) - 1) + b"\n" + self.data,
            has_header=False,
            schema=dict.fromkeys(names, pl.String),
            separator=self.separator,
            truncate_ragged_lines=True,
        )[1:]

    def with_stray_quotes_escaped(self) -> "Rows":
        """Standard CSV, in which a quote that does not enclose a whole cell has become part of its text."""
        opening, closing = self._quotes[::2], self._quotes[1::2]
        borders = list(self.separator.encode() + b'"\n')
        after = self._bytes[closing + 1]
        at_crlf = (after == ord("\r")) & (self._bytes.take(closing + 2, mode="clip") == _LINE_END)
        encloses = (
            np.isin(self._bytes[opening - 1], borders).all() and (np.isin(after, borders) | at_crlf).all()
        )
        return self if encloses and len(opening) == len(closing) else self._escaped(rb'[^"]')

    def _escaped(self, quotable: bytes) -> "Rows":
        border = re.escape(self.separator).encode() + rb"\n"
        pad = b"" if self.separator == " " else b" *"
        enclosed = rb'%b("(?:%b++|"")*+")%b' % (pad, quotable, pad)
        bare = rb'[^%b"]*+"[^%b]*?' % (border, border)
        cell = re.compile(rb"(?<![^%b])(?:%b|%b)(?=\r?\n|[%b])" % (border, enclosed, bare, border))
        data = cell.sub(lambda found: found[1] or b'"%b"' % found[0].replace(b'"', b'""'), self.data)
        return Rows(data, self.separator)

    def mended(self, width: int) -> "Rows":
        """Standard CSV, also where two stray quotes look like one cell around the rows between them.

        A cell spans lines only if those lines are not each a row of the table.
        """
        standard = self.with_stray_quotes_escaped()
        if len(standard.ends) == len(self._line_ends):
            return standard
        at, n_swallowed = standard._most_swallowed()
        if n_swallowed <= _SEPARATORS_BY_CHANCE.get(self.separator, 0) and not standard.misfits(width):
            return standard
        may_lack = int(width > 3)  # in a narrower table, any line of prose would pass for a row
        # That one row rules out most text with real line breaks, and quickly.
        for rows in (Rows(standard[at], self.separator), self):
            by_line = rows._escaped(rb'[^"\n]')
            if by_line.misfits(width, may_lack):
                return standard
        return by_line

    def _most_swallowed(self) -> tuple[int, int]:
        """Of the rows that span lines, the one with most separators within its quotes, and their number."""
        spans_lines = np.diff(np.searchsorted(self._line_ends, self.ends), prepend=0) > 1
        quoted = self._count_by_row(self._bytes == ord(self.separator)) - (self.widths - 1)
        at = int(np.where(spans_lines, quoted, -1).argmax())
        return at, int(quoted[at])
