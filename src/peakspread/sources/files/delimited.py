"""CSV and TSV. Every cell is read as text, so that it can be written back as it came."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from peakspread.errors import InputError
from peakspread.sources.files.formulas import guarded_table
from peakspread.sources.files.header import HEAD_ROWS, find_header
from peakspread.sources.files.rows import Rows
from peakspread.sources.files.text_file import TextFile, split_suffix, writing_bytes
from peakspread.sources.names import numbered_names
from peakspread.sources.table import Dialect, Parts, ReadOptions, Table, check_width, flat, read_ahead

BLOCK_CHARACTERS = 2**23
_LONGEST_CELL = 2**24


class DelimitedTable(Table):
    dialect: Dialect

    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        self._file = TextFile(name, path, options)
        self._keeps_last_lines = options.keep_empty_rows
        with self._file.open() as stream:
            text = "".join(islice(stream, HEAD_ROWS)).removeprefix("\ufeff")
        self._line_end = _usual_line_end(text)
        data = self._as_bytes(text)
        separator = _separator(data, options)
        head = Rows(data, separator).with_stray_quotes_escaped()
        check_width(name, int(head.widths.max()))
        cells = head.cells(numbered_names(head.widths.max())).fill_null("").rows()
        rows = [row[:width] for row, width in zip(cells, head.widths, strict=True)]
        header = find_header(name, rows, options.header_row)
        lines_above = [head[at].count(b"\n") for at in range(header.n_rows)]
        lines = re.split(r"(?<=\r)" if self._line_end == "\r" else r"(?<=\n)", text)
        self.title = "".join(lines[: sum(lines_above[:-1])])
        self._above = "".join(lines[: sum(lines_above)])
        self.dialect = Dialect(separator, self._line_end[-2:], self._file.encoding)
        super().__init__(name, header.names, self._file.notes + header.notes)

    def _as_bytes(self, text: str) -> bytes:
        """Whole lines, which end as Polars expects."""
        data = (text if self._line_end in ("\n", "\r\n") else text.replace(self._line_end, "\n")).encode()
        return data if data.endswith(b"\n") else data + b"\n"

    def _read(self) -> Iterator[pl.DataFrame]:
        n_rows = 0
        for rows in read_ahead(self._blocks()):
            if misfits := rows.misfits(len(self.columns)):
                raise InputError(
                    f"Cannot read row {n_rows + misfits[0] + 1:,} of {self.name}: the header has "
                    f"{len(self.columns)} cells and this row has {rows.widths[misfits[0]]}. "
                    "Mend the row and its quotes, unless the separator or the header was mistaken.",
                    "separator",
                    "header-row N",
                )
            n_rows += len(rows.ends)
            yield _with_blank_rows_null(rows.cells(self.columns))

    def _blocks(self) -> Iterator[Rows]:
        with self._file.open() as stream:
            if stream.read(len(self._above)) != self._above:
                stream.read(1)  # a byte-order mark came first
            text = _whole_rows(stream)
            while text:
                following = _whole_rows(stream)
                if not following and not self._keeps_last_lines:
                    text = _without_last_blank_lines(text)
                if text:
                    yield Rows(self._as_bytes(text), self.dialect.separator).mended(len(self.columns))
                text = following


read = DelimitedTable


def _usual_line_end(text: str) -> str:
    ends = re.findall(r"\r{0,2}\n|\r", re.sub(r'"[^"]*"', "", text))
    return str(max(ends, key=ends.count, default="\n"))


def _separator(data: bytes, options: ReadOptions) -> str:
    """The stated separator, or else the one that cuts the most rows into equally many cells."""
    separator = options.separator or max("\t;|," + options.like.separator, key=partial(_regularity, data))
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f"{separator!r} cannot part cells. Name one plain character.", "separator")
    return separator


def _regularity(data: bytes, separator: str) -> float:
    """The share of rows that `separator` cuts into equally many cells, give or take the last."""
    rows = Rows(data, separator).with_stray_quotes_escaped()
    widths = Counter(int(width) for at, width in enumerate(rows.widths) if rows[at].strip(b"\r\n"))
    usual = max((width for width in widths if width > 1), key=widths.__getitem__, default=0)
    n_shorter = widths[usual - 1] if usual > 2 else 0
    n_regular = widths[usual] + max(widths[usual + 1], n_shorter)
    share = n_regular / (widths.total() or 1)
    # A single column is a comma-separated file too.
    return share if usual and share > 0.25 else 0.1 * (separator == ",")


def _whole_rows(stream: TextIO) -> str:
    """Read a block to the end of its line, and go on while a quoted cell is open."""
    parts = [stream.read(BLOCK_CHARACTERS), stream.readline()]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    extra = 0
    while quotes % 2 and extra < _LONGEST_CELL and (line := stream.readline()):
        parts.append(line)
        quotes += line.count('"')
        extra += len(line)
    return "".join(parts)


def _without_last_blank_lines(text: str) -> str:
    end = len(text.rstrip("\r\n "))
    return text[:end] + text[end:].splitlines()[0] if 0 < end < len(text) else text[:end]


def _with_blank_rows_null(cells: pl.DataFrame) -> pl.DataFrame:
    if not (cells.to_series() < "!").fill_null(True).any():
        return cells
    return cells.select(pl.when(pl.any_horizontal(pl.all().str.contains(r"\S"))).then(pl.all()).name.keep())


def write(path: Path, name: str, table: Table, parts: Parts) -> None:
    """Write in the input's dialect, but with tabs if `name` says so."""
    dialect = table.dialect or Dialect()
    suffix, _ = split_suffix(name)
    input_suffix, _ = split_suffix(table.name)
    if suffix == ".tsv" or (suffix, input_suffix) == (".csv", ".tsv"):
        dialect = dialect._replace(separator="\t" if suffix == ".tsv" else ",")
    title = table.title if isinstance(table, DelimitedTable) and dialect == table.dialect else ""
    encoder = codecs.getincrementalencoder(dialect.encoding)()
    try:
        with writing_bytes(path, name) as stream:
            stream.write(encoder.encode(title))
            for rows in _with_header(table, parts):
                utf8 = io.BytesIO()
                rows.write_csv(
                    utf8, include_header=False, separator=dialect.separator, line_terminator=dialect.line_end
                )
                is_done = dialect.encoding.startswith("utf-8")
                stream.write(utf8.getbuffer() if is_done else encoder.encode(utf8.getvalue().decode()))
    except UnicodeEncodeError as error:
        raise InputError(
            f"The input's encoding, {dialect.encoding}, cannot hold {error.object[error.start]!r}. "
            "Save the input as UTF-8, or write an .xlsx or .parquet file."
        ) from None


def _with_header(table: Table, parts: Parts) -> Iterator[pl.DataFrame]:
    for number, (cells, added) in enumerate(parts):
        rows = flat(cells).hstack(guarded_table(added))
        if number == 0:
            header = [name or None for name in table.header[: cells.width] + rows.columns[cells.width :]]
            yield pl.DataFrame([header], dict.fromkeys(rows.columns, pl.String), orient="row")
        yield rows
