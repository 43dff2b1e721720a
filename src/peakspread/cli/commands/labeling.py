"""Label a table batch by batch, here or on a cluster, and write it with the results."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from peakspread.cli.commands.cluster import map_batches
from peakspread.cli.commands.inputs import with_progress
from peakspread.cli.commands.tally import Tally
from peakspread.columns.choice import RESULT_COLUMNS
from peakspread.columns.features import Encoder
from peakspread.sources.files import Batch, Table, format_of, write_table
from peakspread.sources.names import free_names
from peakspread.sources.table import batch_rows, read_ahead
from peakspread.stages.arrays import Array
from peakspread.stages.assignment import Labeling

_STATUSES = pl.Series(["inferred", "isolated", "given"])


@dataclass
class BatchLabeler:
    """All that it takes to label a batch. A cluster's workers each get a copy."""

    model: Any
    encoder: Encoder
    classes: Sequence[Any]  # the name of each of the model's `classes_`

    def __call__(self, batch: Batch) -> Labeling:
        # Categories and texts take many more numbers than cells.
        size, rows = batch_rows(self.model.n_features_in_ // 4), batch.rows
        parts = [
            self.model.predict_with_confidence(
                self.encoder.encode(batch.cells[at : at + size], rows[at : at + size])
            )
            for at in range(0, len(rows), size)
        ]
        labels, confidence, isolated = map(np.concatenate, zip(*parts, strict=True))
        return Labeling(np.searchsorted(self.model.classes_, labels), confidence, isolated)


def write_labeled(
    path: Path,
    table: Table,
    labeler: BatchLabeler,
    options: Namespace,
    client: Any,
    n_rows: int | None = None,
    given_codes: Callable[[Batch], Array] | None = None,
) -> Tally:
    """Write every row with its label, confidence and status, and count what was written."""
    tally = Tally(len(labeler.classes), options.min_confidence)
    names = free_names(RESULT_COLUMNS, table.columns)
    table.notes += [
        f"The table has a column {usual!r}, so the new one is {name!r}."
        for usual, name in zip(RESULT_COLUMNS, names, strict=True)
        if name != usual
    ]
    classes = pl.Series([*labeler.classes, None])
    # A spreadsheet that expects decimal commas would take 0.125 for 125.
    decimal_comma = labeler.encoder.notation.decimal == "," and format_of(options.output) == "delimited"

    def parts() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        batches = with_progress(table.batches(), "Labeling", n_rows, options)
        for batch, (codes, confidence, isolated) in _labeled(batches, labeler, client, options.jobs):
            given = given_codes(batch) if given_codes else np.full(len(codes), -1)
            is_given = given >= 0
            codes = np.where(is_given, given, codes)
            confidence = np.where(is_given, 1.0, confidence.astype(np.float64).round(4))
            tally.add(batch, Labeling(codes, confidence, isolated & ~is_given), is_given)
            shown = pl.Series(confidence)
            columns = (
                classes.gather(np.where(confidence < options.min_confidence, len(classes) - 1, codes)),
                shown.cast(pl.String).str.replace(".", ",", literal=True) if decimal_comma else shown,
                _STATUSES.gather(np.where(is_given, 2, isolated)),
            )
            yield batch.cells, pl.DataFrame(dict(zip(names, columns, strict=True)))

    # A cluster needs no second thread to stay busy, and a wait for it must yield to Ctrl-C.
    write_table(path, options.output, table, parts() if client else read_ahead(parts()))
    return tally


def _labeled(
    batches: Iterator[Batch], labeler: BatchLabeler, client: Any, n_jobs: int | None
) -> Iterator[tuple[Batch, Labeling]]:
    # One bar counts the rows of the whole table.
    labeler = BatchLabeler(copy(labeler.model), labeler.encoder._replace(progress=False), labeler.classes)
    labeler.model.verbose = False
    if client is None:
        return ((batch, labeler(batch)) for batch in batches)
    labeler.model.n_jobs = n_jobs or 1  # a worker runs one batch on each of its threads
    return map_batches(client, labeler, batches, [feature.name for feature in labeler.encoder.features])
