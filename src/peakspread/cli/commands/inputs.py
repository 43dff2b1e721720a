"""From a table and the options to the bounded set of rows that a model is fitted on."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from tqdm import tqdm

from peakspread.columns.choice import Wishes, choose_features
from peakspread.columns.features import Encoder, Feature
from peakspread.columns.values import Notation, find_notation, plain_words
from peakspread.labels.given import GivenLabels
from peakspread.sources.files import Batch, ReadOptions, Sample, Table, open_table
from peakspread.sources.names import listed
from peakspread.stages.arrays import Array
from peakspread.stages.sampling import pool_rows
from peakspread.stages.thinning import kept_labels


class Gathered(NamedTuple):
    sample: Sample
    X: Array
    y: Array
    pool: Array  # positions in the sample
    encoder: Encoder
    left_out: dict[str, str]


def open_input(options: Namespace) -> AbstractContextManager[Table]:
    return open_table(
        options.input, ReadOptions(options.encoding, options.separator, options.header_row, options.sheet)
    )


def require_labels(table: Table, given: GivenLabels) -> None:
    if given.column is None and not given.files:
        raise ValueError(
            f"{table.name} has no column named label, class or target, only {listed(table.columns)}. "
            "Pass --label-column or --labels, or --header-row if those are not its columns."
        )
    if not given.classes.names:
        raise ValueError(
            "No row is labeled. Label a few rows of each class; `peakspread suggest` tells which."
        )


def notation_of(table: Table, cells: pl.DataFrame, features: list[Feature], options: Namespace) -> Notation:
    """Find how `table` writes numbers and dates, and keep its decimal mark for the writers."""
    stated = Notation({"point": ".", "comma": ","}.get(options.decimal), options.date_order)
    scalars = [cells[feature.name] for feature in features if feature.kind in ("number", "date")]
    notation = find_notation(scalars, stated, table.dialect.separator if table.dialect else None)
    table.dialect = table.dialect and table.dialect._replace(decimal=notation.decimal)
    return notation


def gather(table: Table, given: GivenLabels, options: Namespace, every_row: bool = False) -> Gathered:
    """Collect and encode the pool and the labeled rows, in one pass."""
    wishes = Wishes(options.features, options.ignore, options.categorical, options.text_column).among(
        table.columns
    )
    if given.column in (*wishes.features, *wishes.categorical, *wishes.text_column):
        raise ValueError(f"Column {given.column!r} holds the labels, so it cannot be a feature.")
    pool = np.arange(given.n_rows) if every_row else pool_rows(given.n_rows)
    sample, y = _collect(
        with_progress(table.batches(), "Sampling", given.n_rows, options), given, pool, table.in_memory
    )
    unlabeled = sample.cells.drop(given.column or [])
    for file in given.files:
        file.verify(Sample(sample.rows, unlabeled), table.name)
    positions = np.searchsorted(sample.rows, pool)
    # The pool alone decides, so that new labels do not change the features.
    features, left_out = choose_features(unlabeled[positions], given.n_rows, wishes, options.text_model)
    encoder = Encoder(
        features, notation_of(table, unlabeled, features, options), options.device, options.progress
    )
    return Gathered(sample, encoder.encode(unlabeled, sample.rows), y, positions, encoder, left_out)


def _collect(
    batches: Iterable[Batch], given: GivenLabels, pool: Array, in_memory: bool
) -> tuple[Sample, Array]:
    n_earlier = 0
    rows, cells, y = [], [], []
    for batch in batches:
        codes = given.codes(batch)
        labeled = np.flatnonzero(codes >= 0)
        kept = labeled[kept_labels(codes[labeled], given.classes.counts, n_earlier)]
        n_earlier += len(labeled)
        first, last = np.searchsorted(pool, [batch.start, batch.start + len(codes)])
        wanted = np.zeros(len(codes), bool)
        wanted[pool[first:last] - batch.start] = wanted[kept] = True
        chosen = np.flatnonzero(wanted)
        rows.append(batch.start + chosen)
        cells.append(batch.cells[chosen] if in_memory else _copy_rows(batch.cells, chosen))
        y.append(codes[chosen])
    _refuse_totals(batch)
    return Sample(np.concatenate(rows), pl.concat(cells, rechunk=True)), np.concatenate(y)


def _refuse_totals(last: Batch) -> None:
    """A spreadsheet's row of sums would pass for a far outlier."""
    first_cells = plain_words(last.cells.to_series().tail(1_000))
    is_total = first_cells.str.contains(r"^((grand )?totals?|sum):?$")
    if is_total[-1] and is_total.sum() == 1:
        raise ValueError(f"The last row ({last.rows[-1] + 1:,}) holds totals, not data. Remove it.")


def _copy_rows(cells: pl.DataFrame, positions: Array) -> pl.DataFrame:
    """Selected text cells point into their batch and would keep all of it in memory."""
    return pl.DataFrame(cells[positions].to_arrow())


def model_options(options: Namespace, encoder: Encoder) -> dict[str, Any]:
    """What every estimator and `suggest` take."""
    embedded = all(feature.kind in ("text", "embedding") for feature in encoder.features)
    return {
        "metric": options.metric or ("cosine" if embedded else "euclidean"),
        "scale": {"auto": "auto", "yes": True, "no": False}[options.scale],
        "device": options.device,
        "n_jobs": options.jobs,
        "verbose": options.progress,
    }


def with_progress(
    batches: Iterable[Batch], task: str, n_rows: int | None, options: Namespace
) -> Iterator[Batch]:
    hidden = not options.progress
    with tqdm(desc=task, total=n_rows, unit=" rows", unit_scale=True, leave=False, disable=hidden) as bar:
        for batch in batches:
            yield batch
            bar.update(batch.cells.height)
