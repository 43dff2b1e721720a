"""Split a Parquet table into parts that can be labeled and written independently, one for each file."""

from pathlib import Path
from typing import NamedTuple

from peakspread.errors import InputError
from peakspread.labels.labels import Labels
from peakspread.sources.files.parquet import ParquetTable
from peakspread.sources.source import Source


class Part(NamedTuple):
    table: ParquetTable  # one file of the input
    given: Labels  # of its rows, which keep their numbers in the whole table
    path: Path  # where its result goes

    def is_within_reach(self) -> bool:
        """Whether this machine sees both the input and the output folder."""
        return self.path.parent.is_dir() and self.table.pieces[0].file.is_file()


def split_into_parts(table: Source, given: Labels, folder: Path) -> list[Part]:
    if not isinstance(table, ParquetTable):
        raise InputError("Only a Parquet table can be written as a folder. Name one output file.")
    parts = []
    for number, file in enumerate(table.split()):
        labels = given.of_rows(file.first_row, file.first_row + file.count_rows())
        parts.append(Part(file, labels, folder / f"part-{number:05}.parquet"))
    return parts
