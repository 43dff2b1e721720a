"""Make delimited text safe for Polars, which neither notices a short row nor takes a stray quote."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from peakspread.numerics.arrays import Array

_QUOTE = ord('"')
_LINE_END = ord("\n")
# A sentence or two may hold as many commas as a row by chance, but hardly as many tabs.
_SEPARATORS_BY_CHANCE = {",": 2, ";": 2}
_NUMBER = re.compile(rb"[-+]?\d[-\d.,:/]*")  # or a date


class Rows:
    """Whole lines in UTF-8, measured as standard CSV (RFC 4180)."""

    def __init__(self, data: bytes, separator: str) -> None:
        self.data = data
        self.separator = separator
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
        word = self.ends >> 6
        bit = (self.ends & 63).astype(np.uint64)
        through_word = np.cumsum(np.bitwise_count(words), dtype=np.intp)[word]
        before = through_word - np.bitwise_count(words[word] >> bit)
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
        row = self[at]
        separator = self.separator.encode()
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
        opening = self._quotes[::2]
        closing = self._quotes[1::2]
        borders = list(self.separator.encode() + b'"\n')
        after = self._bytes[closing + 1]
        at_crlf = (after == ord("\r")) & (self._bytes.take(closing + 2, mode="clip") == _LINE_END)
        start_cells = np.isin(self._bytes[opening - 1], borders).all()
        end_cells = (np.isin(after, borders) | at_crlf).all()
        if start_cells and end_cells and len(opening) == len(closing):
            return self
        return self._escaped(rb'[^"]')

    def _escaped(self, quotable: bytes) -> "Rows":
        """Quote each cell with a stray quote. `quotable` matches a byte that a quoted cell may hold."""
        border = re.escape(self.separator).encode() + rb"\n"
        pad = b"" if self.separator == " " else b" *"
        enclosed = rb'%b("(?:%b++|"")*+")%b' % (pad, quotable, pad)
        bare = rb'[^%b"]*+"[^%b]*?' % (border, border)
        cell = re.compile(rb"(?<![^%b])(?:%b|%b)(?=\r?\n|[%b])" % (border, enclosed, bare, border))
        data = cell.sub(lambda found: found[1] or b'"%b"' % found[0].replace(b'"', b'""'), self.data)
        return Rows(data, self.separator)

    def mended(self, width: int) -> "Rows":
        """Standard CSV, also where two stray quotes look like one cell around the rows between them.

        The lines of such a cell are rows if each has `width` cells, and they are not prose.
        """
        standard = self.with_stray_quotes_escaped()
        if len(standard.ends) == len(self._line_ends):
            return standard
        n_lines = np.diff(np.searchsorted(standard._line_ends, standard.ends), prepend=0)
        n_separators = standard._count_by_row(standard._bytes == ord(self.separator))
        n_quoted = np.where(n_lines > 1, n_separators - (standard.widths - 1), -1)
        # Prose does not have the table's width in line after line, in every cell of a file.
        if n_quoted.max() > _SEPARATORS_BY_CHANCE.get(self.separator, 0) or standard.misfits(width):
            # One row rules out most text with real line breaks, and quickly.
            worst = Rows(standard[int(n_quoted.argmax())], self.separator)
            if worst._by_line(width) and (by_line := self._by_line(width)):
                return by_line
        # Beside real line breaks, each such cell is judged alone.
        is_suspect = (n_quoted > 1) & (n_separators == n_lines * (width - 1))
        freed = {}
        for at in np.flatnonzero(is_suspect).tolist():
            if self._reads_as_data(standard[at]):
                lines = Rows(standard[at], self.separator)._by_line(width)
                freed[at] = lines and lines.data
        if not any(freed.values()):
            return standard
        return Rows(b"".join(freed.get(at) or standard[at] for at in range(len(n_lines))), self.separator)

    def _by_line(self, width: int) -> "Rows | None":
        """Each line as a row, if all then fit."""
        by_line = self._escaped(rb'[^"\n]')
        # In a narrow table, any line of prose would pass for a row that lacks its last cell.
        return None if by_line.misfits(width, may_lack=int(width > 3)) else by_line

    def _reads_as_data(self, row: bytes) -> bool:
        """Whether each of the row's lines has a number for a cell, and no space after a separator."""
        separator = self.separator.encode()
        if separator + b" " in row:
            return False
        return all(any(map(_NUMBER.fullmatch, line.split(separator))) for line in row.splitlines())
