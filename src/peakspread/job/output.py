"""Label a table batch by batch, here or on a cluster, and write it with the results."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from tqdm import tqdm

from peakspread.atomic import atomic_path
from peakspread.columns.choice import EXPLANATION_COLUMNS, RESULT_COLUMNS
from peakspread.errors import InputError
from peakspread.job.base import BaseJob
from peakspread.job.tally import Tally
from peakspread.labels.labels import Labels
from peakspread.machine import Machine
from peakspread.model.classifier import Labeling
from peakspread.numerics.arrays import Array
from peakspread.predictor import Predictor
from peakspread.sources.cluster import map_batches, map_on_workers
from peakspread.sources.files import format_of, write_table
from peakspread.sources.files.formats import is_folder
from peakspread.sources.names import free_names
from peakspread.sources.source import Batch, Source
from peakspread.sources.table import Table, is_empty, read_ahead

if TYPE_CHECKING:
    from peakspread.job.parts import Part

_STATUSES = pl.Series(["inferred", "isolated", "given", "empty"])
_GIVEN = 2
_EMPTY = 3
_CONFIDENCE_DECIMALS = 4


class _Result(NamedTuple):
    """One batch with its results. Rows count from the start of the batch."""

    batch: Batch
    labeling: Labeling  # with the given labels put back
    given: Array  # the labeled rows
    empty: Array  # bool: the row holds no data, so it gets no label


@dataclass
class Output:
    """A table's results, as they are written. `job` is None where a saved model gives them."""

    table: Source
    predictor: Predictor
    machine: Machine
    job: BaseJob | None = None
    given: Labels = field(default_factory=Labels)
    min_confidence: float = 0
    explain: bool = False  # add the runner-up class and the nearest labeled row
    client: Any = None  # of a Dask cluster
    identifiers: pl.DataFrame = field(default_factory=pl.DataFrame)  # of every row, where the table has none

    @classmethod
    def of(cls, job: BaseJob, **options: Any) -> "Output":
        return cls(job.table, job.predictor, job.settings.machine, job, job.labels, **options)

    def count(self) -> Tally:
        """Label every row, and write nothing."""
        tally = self._new_tally()
        for _ in self._results(tally):
            pass
        return tally

    def write(self, path: Path, name: str) -> Tally:
        """Write every row with its results to `path`, in the format of its final `name`."""
        return self._write_folder(path) if is_folder(name) else self._write_file(path, name)

    def _write_file(self, path: Path, name: str) -> Tally:
        table = self.table
        assert isinstance(table, Table)
        names = self._name_new_columns(table)
        # A spreadsheet that expects decimal commas would take 0.125 for 125.
        decimal_comma = bool(table.dialect and table.dialect.decimal == ",")
        decimal_comma &= format_of(name) == "delimited"
        tally = self._new_tally()

        def old_and_new_columns() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
            for result in self._results(tally):
                columns = self._new_columns(result, decimal_comma)
                yield result.batch.cells, pl.DataFrame(dict(zip(names, columns, strict=True)))

        batches = old_and_new_columns()
        # A cluster needs no second thread to stay busy, and a wait for it must yield to Ctrl-C.
        write_table(path, name, table, batches if self.client else read_ahead(batches))
        return tally

    def _write_folder(self, folder: Path) -> Tally:
        """Write a part for each file of a Parquet table. A cluster's workers read and write their own."""
        from peakspread.job.parts import split_into_parts  # pyarrow is slow to import

        parts = split_into_parts(self.table, self.given, folder)
        local = replace(self, client=None)
        if self.client and not self.explain:  # explanations need the labeled rows, which stay here
            shared = replace(
                local, table=Source(), job=None, given=Labels(), machine=self.machine.for_worker()
            )
            tallies = map_on_workers(self.client, Output._write_part, shared, parts)
        else:
            tallies = [local._write_part(part) for part in parts]
        return sum(tallies[1:], tallies[0])

    def _write_part(self, part: "Part") -> Tally:
        if not part.is_within_reach():
            raise InputError(
                f"A worker cannot reach {part.table.name} or the output folder. Name one output file."
            )
        output = replace(self, table=part.table, given=part.given)
        with atomic_path(part.path) as temporary:  # a task may run twice
            return output._write_file(temporary, part.path.name)

    def _name_new_columns(self, table: Table) -> list[str]:
        """The names of `_new_columns`. The table gets a note for each usual name that it has taken."""
        usual_names = [*self.identifiers.columns, *RESULT_COLUMNS]
        if self.explain:
            usual_names += EXPLANATION_COLUMNS
        names = free_names(usual_names, table.columns)
        for usual, name in zip(usual_names, names, strict=True):
            if name != usual:
                table.notes.append(f"The table has a column {usual!r}, so the new one is {name!r}.")
        return names

    def _new_tally(self) -> Tally:
        return Tally(len(self.predictor.classes), self.min_confidence)

    @property
    def _quiet_machine(self) -> Machine:
        """For the work on one batch, since one bar counts the rows of the whole table."""
        return self.machine._replace(progress=False)

    def _results(self, tally: Tally) -> Iterator[_Result]:
        """Label the table, and count each batch in `tally`."""
        with tqdm(
            desc="Labeling",
            total=self.job.n_rows if self.job else None,
            unit=" rows",
            unit_scale=True,
            leave=False,
            disable=not self.machine.progress,
        ) as bar:
            for batch, labeling in self._predictions():
                given = self.given.between(batch.start, batch.stop)
                confidence = labeling.confidence.astype(np.float64).round(_CONFIDENCE_DECIMALS)
                labeling = given.overrule(labeling._replace(confidence=confidence))

                reasons = self.predictor.encoder.rows_left_out(batch.cells, batch.rows, self._quiet_machine)
                empty = is_empty(batch.cells)
                empty[[row - batch.start for row in reasons]] = True
                empty[given.rows] = False

                tally.leave_out({row: why for row, why in reasons.items() if empty[row - batch.start]})
                tally.add(batch.start, labeling, given.rows, empty)
                yield _Result(batch, labeling, given.rows, empty)
                bar.update(len(empty))

    def _predictions(self) -> Iterator[tuple[Batch, Labeling]]:
        machine = self._quiet_machine
        if self.client:
            work = partial(self.predictor.label, machine=machine.for_worker())
            return map_batches(self.client, work, self.table.batches(), self.predictor.encoder.names)
        labeler = self.job or self.predictor
        return ((batch, labeler.label(batch, machine)) for batch in self.table.batches())

    def _new_columns(self, result: _Result, decimal_comma: bool) -> list[pl.Series]:
        """Any identifiers, then the label, its confidence and its status, then any explanation."""
        batch, labeling, given, empty = result
        classes = pl.Series([*self.predictor.classes.tolist(), None])
        blank = len(classes) - 1
        label = classes.gather(np.where(labeling.confidence < self.min_confidence, blank, labeling.codes))
        confidence = pl.Series(labeling.confidence)
        if decimal_comma:
            confidence = confidence.cast(pl.String).str.replace(".", ",", literal=True)
        explanation = self._explanation(batch, labeling.codes) if self.explain else []
        if empty.any():
            for column in (label, confidence, *explanation):
                column.scatter(np.flatnonzero(empty), None)

        status = labeling.isolated.astype(np.uint32)
        status[given] = _GIVEN
        status[empty] = _EMPTY
        identifiers = self.identifiers[batch.start : batch.stop]
        return [*identifiers, label, confidence, _STATUSES.gather(status), *explanation]

    def _explanation(self, batch: Batch, codes: Array) -> list[pl.Series]:
        """The runner-up class, and the nearest labeled row counted from 1."""
        assert self.job
        encoded = self.predictor.encode(batch, self._quiet_machine)
        parts = [self.job.explain_features(features, k=1) for features in encoded]
        best = np.concatenate([part.labels for part in parts])
        second = np.concatenate([part.runner_up for part in parts])
        nearest = np.concatenate([part.nearest_rows for part in parts])
        # Where a given label overrules the model, the model's own class is the runner-up.
        runner_up = np.where(best == self.predictor.classes[codes], second, best)
        nearest_row = nearest[:, 0] + 1 if nearest.size else [None] * len(codes)
        return [pl.Series(runner_up.tolist()), pl.Series(nearest_row, dtype=pl.Int64)]
