"""The design matrix: rows as the supervised members take them, with each column kept apart.

The graph's points mix the columns. A tree or a regression must instead be able to pick out a single one.
"""

from typing import NamedTuple

import numpy as np

from peakspread.features import Embedding, Features, Numbers
from peakspread.numerics.arrays import Array, require_columns
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.embedding_graph import merits_graph
from peakspread.structure.space import Space
from peakspread.structure.space.components import MAX_COMPONENTS
from peakspread.structure.space.scaling import WIDE, Scaling, blanked, fit_scaling, without_sentinels

MAX_NUMBERS = 2048  # columns; the points stand for any more
MAX_INDICATORS = 512  # for all categories together; rarer levels then share indicators
MIN_INDICATORS = 16  # for one category, however many others there are
MAX_FLAGS = 64  # columns that say where a number is missing
SAMPLE_SIZE = 2000
POINT_WEIGHT = 3  # beside many like columns, whose noise the points have turned down
MIN_VARIANCE_KEPT = 0.7  # by the points, if they are to stand for the columns


class Design(NamedTuple):
    """Builds float32 columns in this order: scaled numbers, flags for their gaps, indicators, and points."""

    scaling: Scaling | None  # None where the points stand for the numbers
    flagged: Array  # the number columns that get a flag for their gaps
    indicator_of_level: tuple[Array, ...]  # for each category, which of its indicators each level sets
    point_weight: float  # 0 where the points would add nothing

    def apply(self, features: Features, points: Array | None) -> Array:
        """Return the design matrix of these rows. Their `points` are needed only if those have a weight."""
        parts = []
        if self.scaling is not None:
            numbers = Numbers(features.numbers).dense()
            parts.append(self.scaling.apply(numbers))
            if len(self.flagged):
                limits = None if self.scaling.limits is None else self.scaling.limits[:, self.flagged]
                parts.append(np.isnan(blanked(numbers[:, self.flagged], limits)))
        if self.indicator_of_level:
            parts.append(self._indicators(features))
        if self.point_weight and points is not None:
            parts.append(points * np.float32(self.point_weight))
        return parts[0] if len(parts) == 1 else np.hstack(parts, dtype=np.float32)

    def width(self, n_components: int) -> int:
        """The number of design columns, where a point has `n_components`."""
        n_numbers = 0 if self.scaling is None else len(self.scaling.fill)
        return len(self.sources(n_numbers)) + n_components * bool(self.point_weight)

    def sources(self, n_numbers: int) -> Array:
        """The table's column behind each design column that comes before the points."""
        numbers = np.arange(0 if self.scaling is None else n_numbers)
        categories = n_numbers + np.arange(len(self.indicator_of_level))
        return np.concatenate([numbers, self.flagged, np.repeat(categories, self._indicator_counts())])

    def _indicator_counts(self) -> Array:
        return np.array([indicators.max() + 1 for indicators in self.indicator_of_level], np.int64)

    def _indicators(self, features: Features) -> Array:
        categories = features.categories
        if categories is None:
            categories = np.empty((len(features), 0), np.int32)
        require_columns(categories, len(self.indicator_of_level))
        counts = self._indicator_counts()
        table = np.zeros((len(categories), counts.sum()), np.float32)
        flat_table = table.reshape(-1)
        row_starts = np.arange(len(table)) * table.shape[1]
        first_columns = np.cumsum(counts) - counts
        for codes, indicators, first in zip(
            categories.T, self.indicator_of_level, first_columns, strict=True
        ):
            columns = (first + indicators).take(codes, mode="clip")
            flat_table[row_starts + columns] = (codes >= 0) & (codes < len(indicators))
        return table


def fit_design(pool: Features, points: Array, space: Space) -> Design:
    """Choose the design from the `pool` of rows, and from their `points` in the graph's `space`."""
    sampled = spread_rows(len(pool), SAMPLE_SIZE)
    n_numbers = pool.numbers.shape[1]
    keeps_numbers = n_numbers > 0 and not _points_replace_numbers(pool, space)
    scaling = None
    flagged = np.empty(0, np.int64)
    if keeps_numbers:
        limits = space.numbers.scaling.limits
        numbers = blanked(Numbers(pool[sampled].numbers).dense(), limits)
        scaling = fit_scaling(without_sentinels(numbers), True, keep_origin=False)._replace(limits=limits)
        flagged = _columns_to_flag(numbers)

    if keeps_numbers and _many_like_columns(n_numbers, space):
        point_weight = POINT_WEIGHT / _typical_deviation(points[sampled] - points[0])
    elif _embeddings_need_points(pool) or (n_numbers and not keeps_numbers):
        point_weight = 1 / _typical_deviation(points[sampled] - points[0])
    else:
        point_weight = 0.0
    return Design(scaling, flagged, _assign_indicators(pool), point_weight)


def _embeddings_need_points(pool: Features) -> bool:
    """A column with a graph of its own is read there, since its many components would drown a few others."""
    blocks = pool.blocks_of(Embedding)
    return len(blocks) == pool.n_columns or not all(map(merits_graph, blocks))


def _typical_deviation(points: Array) -> float:
    return float(np.sqrt(points.var(axis=0, dtype=float).mean())) or 1.0


def _columns_to_flag(numbers: Array) -> Array:
    """The columns whose gaps could tell the most: those that are nearest to half empty."""
    n_missing = np.count_nonzero(np.isnan(numbers), axis=0)
    minority = np.minimum(n_missing, len(numbers) - n_missing)
    n_flags = min(np.count_nonzero(minority), MAX_FLAGS)
    return np.sort(np.argsort(-minority, stable=True)[:n_flags])


def _many_like_columns(n_numbers: int, space: Space) -> bool:
    """Whether the numbers are many and share one unit, as pixels do."""
    return n_numbers >= WIDE and not space.numbers.scaling.compress


def _points_replace_numbers(pool: Features, space: Space) -> bool:
    """Pixels, embeddings and word counts mean little one by one, so their components serve better."""
    block = space.numbers
    n_numbers = pool.numbers.shape[1]
    is_sparse = block.columns is not None
    if is_sparse or block.unit_length or n_numbers > MAX_NUMBERS:
        return True
    if space.basis is None or n_numbers <= MAX_COMPONENTS or not _many_like_columns(n_numbers, space):
        return False
    rows = block.apply(pool[spread_rows(len(pool), 100)].numbers).astype(float)
    rows -= rows.mean(axis=0)
    directions = (space.basis / np.linalg.norm(space.basis, axis=0))[:n_numbers]
    return bool(np.square(rows @ directions).sum() >= MIN_VARIANCE_KEPT * np.square(rows).sum())


def _assign_indicators(pool: Features) -> tuple[Array, ...]:
    """For each category, give each level an indicator. Common levels get their own, and rare ones share."""
    if pool.categories is None or not pool.n_levels:
        return ()
    # Find the largest allowance a category that fits. Categories with few levels leave room to the others.
    allowances = np.arange(MIN_INDICATORS, MAX_INDICATORS + 1)
    totals = np.minimum(allowances[:, None], pool.n_levels).sum(axis=1)
    allowance = allowances[totals <= MAX_INDICATORS].max(initial=MIN_INDICATORS)
    n_own = allowance // 2
    n_shared = allowance - n_own
    assigned = []
    for codes, n_levels in zip(pool.categories.T, pool.n_levels, strict=True):
        counts = np.bincount(codes[(codes >= 0) & (codes < n_levels)], minlength=n_levels)
        rank = np.argsort(np.argsort(-counts, stable=True))
        assigned.append(np.where(rank < n_own, rank, n_own + (rank - n_own) % n_shared))
    return tuple(assigned)
