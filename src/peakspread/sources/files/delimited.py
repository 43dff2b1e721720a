"""CSV and TSV. Every cell is read as text, so that it can be written back as it came."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, TextIO

import numpy as np
import polars as pl

from peakspread.sources.files.compression import split_suffix
from peakspread.sources.files.header import HEAD_ROWS, empty_rows_note, find_header
from peakspread.sources.files.text_file import TextFile
from peakspread.sources.table import Dialect, Parts, ReadOptions, Table, flat, read_ahead

BLOCK_CHARACTERS = 2**23
_LONGEST_CELL = 2**24
_OPEN_QUOTE = "a cell that starts with a quote must end with one, and have those inside it doubled"
_UNDECODED = re.compile("[\udc80-\udcff]")


class DelimitedTable(Table):
    dialect: Dialect

    def __init__(self, name: str, file: TextFile, options: ReadOptions) -> None:
        csv.field_size_limit(_LONGEST_CELL)
        self._file, self._keep_empty_rows = file, options.keep_empty_rows
        with file.open() as stream:
            lines = list(islice(stream, HEAD_ROWS))
        if lines and ("\0" in lines[0] or _UNDECODED.search(lines[0])):
            raise ValueError(f"{name} is not text in {file.encoding}. If it is a table, pass its --encoding.")
        separator = options.separator or max(
            "\t;|," + options.like.separator, key=partial(_regularity, lines)
        )
        reader = csv.reader(lines, delimiter=separator)
        rows, line_counts = [], [0]
        for row in reader:
            rows.append(row)
            line_counts.append(reader.line_num)
        header = find_header(name, rows, options.header_row)
        self._lines_above = line_counts[header.n_rows]
        self.title = "".join(lines[: line_counts[max(header.n_rows - 1, 0)]])
        # After a comma and a space, a quote still opens a quoted cell.
        self._padded = len(header.names) > 1 and all(cell.startswith(" ") for cell in header.names[1:])
        if self._padded and '"' in "".join(header.names):
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            header = find_header(name, rows, header.n_rows)
        line_end = re.search(r"\r?\n|\r", lines[max(self._lines_above - 1, 0)])
        self.dialect = Dialect(separator, line_end[0] if line_end else "\n", file.encoding)
        super().__init__(name, header.names, file.notes + header.notes)

    def _read(self) -> Iterator[pl.DataFrame]:
        n_rows = n_empty = 0
        for block, n_separators in read_ahead(self._blocks()):
            parsed = self._parse_regular(block, n_separators)
            if parsed is None:
                parsed = self._parse_row_by_row(block, n_rows)
            cells = self._without_empty_rows(parsed)
            n_rows, n_empty = n_rows + cells.height, n_empty + parsed.height - cells.height
            yield cells
        self.notes += [note for note in empty_rows_note(n_empty) if note not in self.notes]

    def _blocks(self) -> Iterator[tuple[bytes, int]]:
        """Whole rows in UTF-8, under a line of bare separators that sets the width, and their separators."""
        separator = self.dialect.separator
        first_line = separator * (len(self.columns) - 1) + self.dialect.line_end
        with self._file.open() as stream:
            for _ in range(self._lines_above):
                stream.readline()
            while (parts := _whole_rows(stream))[0]:
                block = b"".join(part.encode(errors="surrogateescape") for part in [first_line, *parts])
                yield block, int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(separator)))

    def _parse_regular(self, block: bytes, n_separators: int) -> pl.DataFrame | None:
        """Parse with Polars, which is fast but neither names a bad row nor notices a short one."""
        separator, has_quotes = self.dialect.separator, b'"' in block
        if self._padded and has_quotes:
            return None
        try:
            cells = pl.read_csv(
                block,
                has_header=False,
                schema=dict.fromkeys(self.columns, pl.String),
                separator=separator,
                eol_char=self.dialect.line_end[-1],
            )
        except pl.exceptions.PolarsError:
            return None
        cells = cells[1:]
        if has_quotes:
            in_cells = pl.all().str.count_matches(separator, literal=True).sum()
            n_separators -= sum(cells.select(in_cells).row(0))
        n_filled = self._without_empty_rows(cells).height
        return cells if n_separators >= (1 + n_filled) * (cells.width - 1) else None

    def _parse_row_by_row(self, block: bytes, rows_before: int) -> pl.DataFrame:
        width, rows, number = len(self.columns), [], rows_before + 1
        reader = csv.reader(
            io.StringIO(block.decode(errors="surrogateescape"), newline=""),
            delimiter=self.dialect.separator,
            skipinitialspace=self._padded,
            strict=True,
        )
        try:
            for row in islice(reader, 1, None):
                text = "".join(row)
                if _UNDECODED.search(text):
                    raise csv.Error(f"it is not valid {self.dialect.encoding}. Pass the file's --encoding")
                # Spreadsheets and people leave out a last cell that is empty.
                if text.strip() and (len(row) < width - 1 or "".join(row[width:]).strip()):
                    raise csv.Error(
                        f"the header has {width} cells and this row has {len(row)}. "
                        "Mend the row, or check --separator and --header-row"
                    )
                rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
                number += bool(text.strip())
        except csv.Error as error:
            about_quotes = "expected" in str(error) or "field limit" in str(error)
            problem = _OPEN_QUOTE if about_quotes else error
            raise ValueError(f"Cannot read row {number:,} of {self.name}: {problem}.") from None
        return pl.DataFrame(rows, dict.fromkeys(self.columns, pl.String), orient="row")

    def _without_empty_rows(self, cells: pl.DataFrame) -> pl.DataFrame:
        may_be_empty = (cells.to_series() < "!").fill_null(True)
        if self._keep_empty_rows or not may_be_empty.any():
            return cells
        return cells.filter(pl.any_horizontal(pl.all().str.contains(r"\S")))


def _regularity(lines: list[str], separator: str) -> float:
    """The share of rows that `separator` cuts into equally many cells, give or take the last."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if row)
    usual = max((width for width in widths if width > 1), key=widths.__getitem__, default=0)
    share = (widths[usual] + max(widths[usual + 1], widths[usual - 1] * (usual > 2))) / (widths.total() or 1)
    # A single column is a comma-separated file too.
    return share if usual and share > 0.25 else 0.1 * (separator == ",")


def _whole_rows(stream: TextIO) -> list[str]:
    """Read a block to the end of its line, and go on while a quoted cell is open."""
    parts = [stream.read(BLOCK_CHARACTERS), stream.readline()]
    quotes, extra = sum(part.count('"') for part in parts if '"' in part), 0
    while quotes % 2 and extra < _LONGEST_CELL and (line := stream.readline()):
        parts.append(line)
        quotes, extra = quotes + line.count('"'), extra + len(line)
    return parts


def write(stream: Any, name: str, table: Table, parts: Parts) -> None:
    """Write in the input's dialect, but with tabs if `name` says so."""
    dialect = table.dialect or Dialect()
    suffix, input_suffix = split_suffix(name)[0], split_suffix(table.name)[0]
    if suffix == ".tsv" or (suffix, input_suffix) == (".csv", ".tsv"):
        dialect = dialect._replace(separator="\t" if suffix == ".tsv" else ",")
    encoder = codecs.getincrementalencoder(dialect.encoding)("surrogateescape")
    if isinstance(table, DelimitedTable) and dialect == table.dialect:
        stream.write(encoder.encode(table.title))

    def write_rows(rows: pl.DataFrame) -> None:
        utf8 = io.BytesIO()
        rows.write_csv(
            utf8, include_header=False, separator=dialect.separator, line_terminator=dialect.line_end
        )
        try:
            stream.write(
                utf8.getbuffer() if dialect.encoding == "utf-8" else encoder.encode(utf8.getvalue().decode())
            )
        except UnicodeEncodeError as error:
            characters = error.object[error.start : error.end]
            raise ValueError(
                f"The input's encoding, {dialect.encoding}, cannot hold {characters!r}. "
                "Save the input as UTF-8, or write an .xlsx or .parquet file."
            ) from None

    for number, (cells, added) in enumerate(parts):
        if number == 0:
            header = [name or None for name in table.header + added.columns]
            write_rows(
                pl.DataFrame([header], dict.fromkeys(cells.columns + added.columns, pl.String), orient="row")
            )
        write_rows(flat(cells.hstack(added)))
