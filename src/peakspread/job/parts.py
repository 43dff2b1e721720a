"""Write the result of a Parquet table as a folder, a part for each of its files.

The parts are independent, so a cluster's workers read and write them themselves.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from peakspread.atomic import atomic_path
from peakspread.errors import InputError
from peakspread.job.output import Output
from peakspread.job.tally import Tally
from peakspread.labels.labels import Labels
from peakspread.sources.cluster import map_on_workers
from peakspread.sources.files.parquet import ParquetTable
from peakspread.sources.source import Source


class _Part(NamedTuple):
    table: ParquetTable
    given: Labels
    path: Path


def write_parts(output: Output, folder: Path) -> Tally:
    if not isinstance(output.table, ParquetTable):
        raise InputError("Only a Parquet table can be written as a folder. Name one output file.")
    parts = [
        _Part(
            table,
            output.given.of_rows(table.first_row, table.first_row + table.count_rows()),
            folder / f"part-{at:05}.parquet",
        )
        for at, table in enumerate(output.table.split())
    ]
    if output.client and not output.explain:  # explanations need the labeled rows, which stay here
        shared = replace(
            output, table=Source(), job=None, given=Labels(), client=None, machine=output.machine.for_worker()
        )
        tallies = map_on_workers(output.client, _write_part, shared, parts)
    else:
        tallies = [_write_part(replace(output, client=None), part) for part in parts]
    return sum(tallies[1:], tallies[0])


def _write_part(output: Output, part: _Part) -> Tally:
    if not (part.path.parent.is_dir() and part.table.pieces[0].file.is_file()):
        raise InputError(
            f"A worker cannot reach {part.table.name} or the output folder. Name one output file."
        )
    with atomic_path(part.path) as temporary:  # a task may run twice
        return replace(output, table=part.table, given=part.given).write(temporary, part.path.name)
