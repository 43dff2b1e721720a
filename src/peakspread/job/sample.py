"""Gather the bounded set of rows that a model is fitted on: the pool, and the labeled rows."""

from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.encoder import Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.reading import make_encoder
from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.features.text import TEXT_POOL_SIZE
from peakspread.job.classes import has_vectors, listed_classes
from peakspread.job.settings import Settings
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows, take_rows
from peakspread.sources.source import Cells, Source
from peakspread.sources.table import is_empty


class EncodedRows(NamedTuple):
    """Some rows of the table, encoded."""

    rows: Array  # their ascending numbers in the table
    features: Features

    def places(self, rows: Array) -> Array:
        """Each row's position here, or -1."""
        if not len(self.rows):
            return np.full(len(rows), -1)
        places = np.searchsorted(self.rows, rows)
        return np.where(self.rows.take(places, mode="clip") == rows, places, -1)


class Sample(NamedTuple):
    """The rows of the table that a job holds in memory, and how they were encoded."""

    encoder: Encoder | MatrixEncoder
    left_out: dict[str, str]  # each column that is no feature, and why
    cells: Cells  # of the pool
    pool: EncodedRows
    others: EncodedRows  # rows outside the pool that were needed before

    def holding(self, rows: Array, table: Source, settings: Settings) -> "Sample":
        """The sample with these ascending `rows` too. Only new ones are read."""
        new = rows[(self.pool.places(rows) < 0) & (self.others.places(rows) < 0)]
        if not len(new):
            return self
        features = self.encoder.encode(table.gather(new), new, settings.machine)
        added = EncodedRows(new, features)
        return self._replace(others=_merged(self.others, added))

    def features_of(self, rows: Array) -> Features:
        """The features of ascending rows, all of which the sample must hold."""
        parts = []
        for held in (self.pool, self.others):
            places = held.places(rows)
            is_held = places >= 0
            parts.append(EncodedRows(rows[is_held], held.features[places[is_held]]))
        return _merged(*parts).features


def gather_sample(
    table: Source, n_rows: int, pool: Array, labeled: Array, settings: Settings, may_narrow: bool
) -> Sample:
    """Read the `pool` and the `labeled` rows in one pass, and choose the columns.

    With `may_narrow`, a pool of many texts that need a model is cut to `TEXT_POOL_SIZE` rows.
    """
    others = labeled[pool.take(np.searchsorted(pool, labeled), mode="clip") != labeled]
    slots = np.searchsorted(pool, others)
    gathered = np.insert(pool, slots, others)
    cells = table.gather(gathered)
    in_pool = np.insert(np.ones(len(pool), bool), slots, False)
    pool_cells = _where(cells, in_pool)
    other_cells = _where(cells, ~in_pool)
    encoder: Encoder | MatrixEncoder
    if isinstance(cells, pl.DataFrame):
        filled = ~is_empty(pool_cells)
        pool = pool[filled]
        pool_cells = _where(pool_cells, filled)
        if not len(pool):
            raise InputError(f"Every row of {table.name} is empty.")
        # The pool alone decides, so that new labels do not change the features.
        encoder, left_out = make_encoder(
            table,
            pool_cells.drop(settings.label_column or []),
            pool,
            n_rows,
            settings.label_column,
            settings.overrides,
            settings.notation,
            settings.text_model,
            listed_classes(settings.classes),
        )
        is_data = ~np.isin(pool, encoder.summaries)
        pool = pool[is_data]
        pool_cells = _where(pool_cells, is_data)
        if may_narrow and encoder.embeds_texts and len(pool) > 2 * TEXT_POOL_SIZE:
            kept = spread_rows(len(pool), TEXT_POOL_SIZE)
            pool = pool[kept]
            pool_cells = pool_cells[kept]
            others = np.setdiff1d(labeled, pool)
            other_cells = cells[np.searchsorted(gathered, others)]
    else:
        encoder = MatrixEncoder(cells.shape[1], has_vectors(settings.classes))
        left_out = {}
    features = encoder.encode(pool_cells, pool, settings.machine)
    _refuse_lost_pictures(encoder, features, pool_cells, pool, settings)
    other_features = encoder.encode(other_cells, others, settings.machine) if len(others) else features[:0]
    return Sample(
        encoder, left_out, pool_cells, EncodedRows(pool, features), EncodedRows(others, other_features)
    )


def _refuse_lost_pictures(
    encoder: Encoder | MatrixEncoder, features: Features, cells: Cells, rows: Array, settings: Settings
) -> None:
    """A few unreadable pictures are left out, but where none can be read, the paths are wrong."""
    if isinstance(encoder, Encoder) and any(np.isnan(vectors[:, 0]).all() for vectors in features.embeddings):
        for why in encoder.rows_left_out(cells, rows, settings.machine).values():
            raise InputError(f"Starting from the folder {str(encoder.folder)!r}, {why}, nor can any other.")


def _where(cells: Cells, chosen: Array) -> Cells:
    if isinstance(cells, pl.DataFrame):
        return cells if chosen.all() else cells.filter(chosen)
    return take_rows(cells, np.flatnonzero(chosen))


def _merged(first: EncodedRows, second: EncodedRows) -> EncodedRows:
    if not (len(first.rows) and len(second.rows)):
        return first if len(first.rows) else second
    rows = np.concatenate([first.rows, second.rows])
    order = np.argsort(rows)
    return EncodedRows(rows[order], Features.concatenate([first.features, second.features])[order])
