"""Label a table batch by batch, here or on a cluster, and write it with the results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from tqdm import tqdm

from peakspread.columns.choice import EXPLANATION_COLUMNS, RESULT_COLUMNS
from peakspread.job.job import Job
from peakspread.job.tally import Tally
from peakspread.labels.labels import Labels
from peakspread.machine import Machine
from peakspread.model.assignment import Labeling
from peakspread.numerics.arrays import Array
from peakspread.predictor import Predictor
from peakspread.sources.cluster import map_batches
from peakspread.sources.files import format_of, write_table
from peakspread.sources.files.formats import is_folder
from peakspread.sources.names import free_names
from peakspread.sources.source import Batch, Source
from peakspread.sources.table import Table, is_empty, read_ahead

_STATUSES = pl.Series(["inferred", "isolated", "given", "empty"])


@dataclass
class Output:
    """A table's results, as they are written. `job` is None where a saved model gives them."""

    table: Source
    predictor: Predictor
    machine: Machine
    job: Job | None = None
    given: Labels = field(default_factory=Labels)
    min_confidence: float = 0
    explain: bool = False  # add the runner-up class and the nearest labeled row
    client: Any = None  # of a Dask cluster
    identifiers: pl.DataFrame = field(default_factory=pl.DataFrame)  # of every row, where the table has none
    tally: Tally = field(init=False)

    @classmethod
    def of(cls, job: Job, **options: Any) -> "Output":
        return cls(job.table, job.predictor, job.settings.machine, job, job.labels, **options)

    def count(self) -> Tally:
        """Label every row, and write nothing."""
        for _ in self._results():
            pass
        return self.tally

    def write(self, path: Path, name: str) -> Tally:
        """Write every row with its results to `path`, in the format of its final `name`."""
        if is_folder(name):
            from peakspread.job.parts import write_parts

            return write_parts(self, path)
        table = self.table
        assert isinstance(table, Table)
        usual = (*self.identifiers.columns, *RESULT_COLUMNS) + EXPLANATION_COLUMNS * self.explain
        names = free_names(usual, table.columns)
        table.notes += [
            f"The table has a column {taken!r}, so the new one is {new!r}."
            for taken, new in zip(usual, names, strict=True)
            if new != taken
        ]
        # A spreadsheet that expects decimal commas would take 0.125 for 125.
        comma = bool(table.dialect and table.dialect.decimal == ",") and format_of(name) == "delimited"
        parts = (
            (
                result[0].cells,
                pl.DataFrame(
                    dict(
                        zip(
                            names,
                            [
                                *self.identifiers[result[0].start : result[0].stop],
                                *self._columns(*result, comma),
                            ],
                            strict=True,
                        )
                    )
                ),
            )
            for result in self._results()
        )
        # A cluster needs no second thread to stay busy, and a wait for it must yield to Ctrl-C.
        write_table(path, name, table, parts if self.client else read_ahead(parts))
        return self.tally

    def _results(self) -> Iterator[tuple[Batch, Labeling, Array, Array]]:
        """Each batch with its labeling, its labeled rows and the mask of those that hold no data."""
        self.tally = Tally(len(self.predictor.classes), self.min_confidence)
        n_rows, hidden = self.job.n_rows if self.job else None, not self.machine.progress
        quiet = self.machine._replace(progress=False)
        with tqdm(
            desc="Labeling", total=n_rows, unit=" rows", unit_scale=True, leave=False, disable=hidden
        ) as bar:
            for batch, labeling in self._labeled():
                given = self.given.between(batch.start, batch.stop)
                labeling = labeling._replace(confidence=labeling.confidence.astype(np.float64).round(4))
                given.overrule(labeling)
                empty = is_empty(batch.cells)
                left_out = self.predictor.encoder.rows_left_out(batch.cells, batch.rows, quiet)
                empty[[row - batch.start for row in left_out]] = True
                empty[given.rows] = False
                self.tally.leave_out({row: why for row, why in left_out.items() if empty[row - batch.start]})
                self.tally.add(batch.start, labeling, given.rows, empty)
                yield batch, labeling, given.rows, empty
                bar.update(len(empty))

    def _labeled(self) -> Iterator[tuple[Batch, Labeling]]:
        machine = self.machine._replace(progress=False)  # one bar counts the rows of the whole table
        if self.client:
            work = partial(self.predictor.label, machine=machine.for_worker())
            return map_batches(self.client, work, self.table.batches(), self.predictor.encoder.names)
        label: Callable[[Batch, Machine], Labeling] = (self.job or self.predictor).label
        return ((batch, label(batch, machine)) for batch in self.table.batches())

    def _columns(
        self, batch: Batch, labeling: Labeling, given: Array, empty: Array, comma: bool
    ) -> list[pl.Series]:
        codes, confidence, isolated = labeling
        classes = pl.Series([*self.predictor.classes.tolist(), None])
        status = isolated.astype(np.uint32)
        status[given], status[empty] = 2, 3
        shown = pl.Series(confidence)
        columns = [
            classes.gather(np.where(confidence < self.min_confidence, len(classes) - 1, codes)),
            shown.cast(pl.String).str.replace(".", ",", literal=True) if comma else shown,
            *(self._explanations(batch, codes) if self.explain else []),
        ]
        columns = (
            [column.scatter(np.flatnonzero(empty), None) for column in columns] if empty.any() else columns
        )
        return [*columns[:2], _STATUSES.gather(status), *columns[2:]]

    def _explanations(self, batch: Batch, codes: Array) -> list[pl.Series]:
        assert self.job
        classes, machine = self.predictor.classes, self.machine._replace(progress=False)
        parts = [self.job.explain_features(part, k=1) for part in self.predictor.encode(batch, machine)]
        best, second, nearest = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("labels", "runner_up", "nearest_rows")
        )
        # Where a given label overrules the model, the model's own class is the runner-up.
        runner_up = pl.Series(np.where(best == classes[codes], second, best).tolist())
        return [
            runner_up,
            pl.Series(nearest[:, 0] + 1 if nearest.size else [None] * len(codes), dtype=pl.Int64),
        ]
