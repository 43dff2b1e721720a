"""The design matrix: rows as the supervised members take them, with each column kept apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.features import Features
from peakspread.numerics.arrays import Array, require_columns
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.space import Space
from peakspread.structure.space.components import MAX_COMPONENTS
from peakspread.structure.space.scaling import WIDE, Scaling, blanked, fit_scaling, without_sentinels

MAX_NUMBERS = 2048  # more are taken by their components
MAX_INDICATORS, LEAST_INDICATORS = 512, 16  # in all, and for a category; rarer levels then share indicators
MAX_FLAGS = 64
SAMPLE_SIZE = 2000
POINT_WEIGHT = 3  # beside many like columns, whose noise the components have turned down
FAITHFUL = 0.7  # the share of the variance that components must hold to stand for their columns


class Design(NamedTuple):
    """Float32 columns: the numbers on one scale, flags for their gaps, indicators, and weighted points."""

    scaling: Scaling | None  # None where the points stand for the numbers
    flagged: Array  # the number columns that have gaps
    slots: tuple[Array, ...]  # for each category, each level's indicator
    point_weight: float  # 0 where the points would add nothing

    def apply(self, features: Features, points: Array | None) -> Array:
        parts = []
        if self.scaling is not None:
            numbers = features.numbers.toarray() if sparse.issparse(features.numbers) else features.numbers
            parts.append(self.scaling.apply(numbers))
            if len(self.flagged):
                limits = None if self.scaling.limits is None else self.scaling.limits[:, self.flagged]
                parts.append(np.isnan(blanked(numbers[:, self.flagged], limits)))
        if self.slots:
            codes = (
                np.empty((len(features), 0), np.int32) if features.categories is None else features.categories
            )
            require_columns(codes, len(self.slots))
            parts.append(self._indicators(codes))
        if self.point_weight and points is not None:
            parts.append(points * np.float32(self.point_weight))
        return parts[0] if len(parts) == 1 else np.hstack(parts, dtype=np.float32)

    def width(self, n_components: int) -> int:
        n_numbers = 0 if self.scaling is None else len(self.scaling.fill)
        return len(self.sources(n_numbers)) + n_components * bool(self.point_weight)

    def sources(self, n_numbers: int) -> Array:
        """The table's column behind each design column that comes before the points."""
        numbers = np.arange(0 if self.scaling is None else n_numbers)
        categories = np.repeat(n_numbers + np.arange(len(self.slots)), self._widths())
        return np.concatenate([numbers, self.flagged, categories])

    def _widths(self) -> Array:
        return np.array([slots.max() + 1 for slots in self.slots], np.int64)

    def _indicators(self, categories: Array) -> Array:
        widths = self._widths()
        table = np.zeros((len(categories), widths.sum()), np.float32)
        cells, firsts = table.reshape(-1), np.arange(len(table)) * table.shape[1]
        for codes, slots, start in zip(categories.T, self.slots, np.cumsum(widths) - widths, strict=True):
            cells[firsts + (slots + start).take(codes, mode="clip")] = (codes >= 0) & (codes < len(slots))
        return table


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows, in each form that a member may read."""

    features: Features
    points: Array  # in the graph's space
    recipe: Design | None

    def __getitem__(self, rows: Array) -> "Rows":
        some = Rows(self.features[rows], self.points[rows], self.recipe)
        if "design" in vars(self):
            vars(some)["design"] = self.design[rows]
        return some

    @cached_property
    def design(self) -> Array:
        return self.points if self.recipe is None else self.recipe.apply(self.features, self.points)


def fit_design(pool: Features, points: Array, space: Space) -> Design:
    """Pixels, embeddings and word counts mean little one by one, so the pool's `points` stand for them."""
    some, n_numbers = spread_rows(len(pool), SAMPLE_SIZE), pool.numbers.shape[1]
    scaling, flagged = None, np.empty(0, np.int64)
    if n_numbers and not _only_points(pool, space):
        numbers, limits = pool[some].numbers, space.numbers.scaling.limits
        numbers = blanked(numbers.toarray() if sparse.issparse(numbers) else numbers, limits)
        scaling = fit_scaling(without_sentinels(numbers), True, keep_origin=False)._replace(limits=limits)
        gaps = np.minimum(missing := np.count_nonzero(np.isnan(numbers), axis=0), len(numbers) - missing)
        flagged = np.sort(np.argsort(-gaps, stable=True)[: min(np.count_nonzero(gaps), MAX_FLAGS)])
    point_weight = 0.0
    if pool.embeddings or (n_numbers and scaling is None) or _many_alike(n_numbers, space):
        point_weight = (POINT_WEIGHT if scaling is not None and _many_alike(n_numbers, space) else 1) / (
            float(np.sqrt((points[some] - points[0]).var(axis=0, dtype=float).mean())) or 1
        )
    return Design(scaling, flagged, _slots(pool), point_weight)


def _many_alike(n_numbers: int, space: Space) -> bool:
    return n_numbers >= WIDE and not space.numbers.scaling.compress


def _only_points(pool: Features, space: Space) -> bool:
    block, n_numbers = space.numbers, pool.numbers.shape[1]
    if block.columns is not None or block.unit_length or n_numbers > MAX_NUMBERS:
        return True
    if space.basis is None or n_numbers <= MAX_COMPONENTS or not _many_alike(n_numbers, space):
        return False
    rows = block.apply(pool[spread_rows(len(pool), 100)].numbers).astype(float)
    rows -= rows.mean(axis=0)
    directions = (space.basis / np.linalg.norm(space.basis, axis=0))[:n_numbers]
    return bool(np.square(rows @ directions).sum() >= FAITHFUL * np.square(rows).sum())


def _slots(sample: Features) -> tuple[Array, ...]:
    if sample.categories is None or not sample.n_levels:
        return ()
    # Categories with few levels leave their room to the others.
    widths = np.arange(LEAST_INDICATORS, MAX_INDICATORS + 1)
    fitting = np.minimum(widths[:, None], sample.n_levels).sum(axis=1) <= MAX_INDICATORS
    width, found = widths[fitting].max(initial=LEAST_INDICATORS), []
    for codes, n_levels in zip(sample.categories.T, sample.n_levels, strict=True):
        counts = np.bincount(codes[(codes >= 0) & (codes < n_levels)], minlength=n_levels)
        rank = np.argsort(np.argsort(-counts, stable=True))
        half = width // 2  # the commonest levels share with none
        found.append(np.where(rank < half, rank, half + (rank - half) % (width - half)))
    return tuple(found)
