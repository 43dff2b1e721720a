"""Find each row's anchors: the landmarks that lie nearest to it.

Fitting and prediction both go through here.
"""

import threading
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from peakspread.features import Features
from peakspread.numerics.arrays import Array, Matrix, require_columns
from peakspread.numerics.compiled import kernel
from peakspread.numerics.threads import map_blocks
from peakspread.structure.gaps import completeness
from peakspread.structure.neighbors import (
    FEW_COLUMNS,
    Index,
    Neighbors,
    exact_index,
    fast_index,
    find_neighbors,
    near_enough,
)
from peakspread.structure.neighbors.pairwise import Pairwise
from peakspread.structure.space import PlainSpace, Space

_building = threading.Lock()  # the first caller builds a search index for all threads


class Anchors(NamedTuple):
    """Each row's nearest landmarks, and how far their results can be trusted to hold for it."""

    landmarks: Array  # (n_rows, n_anchors) int32, nearest first; one may be repeated
    trust: Array  # (n_rows,) float32: 1 for an ordinary row, falling to 0 for a distant or an empty one

    @property
    def nearest(self) -> Array:
        return self.landmarks[:, 0]

    def take(self, rows: Array | slice) -> "Anchors":
        return Anchors(self.landmarks[rows], self.trust[rows])


@dataclass(frozen=True, eq=False)
class LandmarkIndex:
    """The landmarks, which are sampled rows that stand for the table, and how to measure a row by them."""

    space: Space | PlainSpace | Pairwise
    points: Array  # (n_landmarks, n_components); with `Pairwise` they have no columns
    reach: Array  # (n_landmarks,) the squared distance within which a row fully trusts each landmark
    n_anchors: int
    filled_shares: Array | None = None  # (n_columns,) the share of the rows that have a value in each column
    searchers: dict[str, Index] = field(default_factory=dict)  # by device, built on first use

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"searchers": {}}

    def searcher(self, device: str) -> Index:
        """The nearest-neighbor index of the landmarks."""
        if isinstance(self.space, Pairwise):
            return self.space
        with _building:
            if device not in self.searchers:
                is_exact = isinstance(self.space, PlainSpace)
                self.searchers[device] = (
                    exact_index(self.points) if is_exact else fast_index(self.points, device)
                )
        return self.searchers[device]

    def embed(self, features: Features) -> Matrix:
        """Return the rows' points.

        With `Pairwise`, these are their distances or affinities to the landmarks.
        """
        if isinstance(self.space, Space):
            return self.space.embed(features)
        return self.space.embed(features.dense())

    def anchor(self, features: Features, device: str = "cpu", points: Matrix | None = None) -> Anchors:
        """Search for the rows' anchors. Pass their `points` if those are at hand."""
        n_rows = len(features)
        searcher = self.searcher(device)
        anchors = Anchors(np.empty((n_rows, self.n_anchors), np.int32), np.ones(n_rows, np.float32))
        close_enough = self.reach * _close_share(self.points.shape[1])

        def search(block: slice) -> None:
            queries = self.embed(features[block]) if points is None else points[block]
            require_columns(queries, self.points.shape[1] or len(self.points))
            if isinstance(self.space, Space):
                # Results vary smoothly between these landmarks, so any close one will do.
                neighbors = near_enough(searcher, queries, self.n_anchors, close_enough)
            else:
                neighbors = searcher.search(queries, self.n_anchors)
            _choose_anchors(*neighbors, self.reach, anchors.landmarks[block], anchors.trust[block])

        map_blocks(search, n_rows, searcher.block_size, "Labeling rows")
        np.multiply(anchors.trust, self.completeness(features), out=anchors.trust)
        return anchors

    def completeness(self, features: Features) -> Array:
        """For each row, from 1 if it has the usual number of values down to 0 if it has none."""
        if self.filled_shares is not None and isinstance(self.space, Space):
            return completeness(features, self.filled_shares, self.space.numbers.scaling.limits)
        has_values = np.ones(len(features), np.float32)
        has_values[features.blank_rows()] = 0
        return has_values

    def nearest(self, features: Features, among: Features, k: int) -> Array:
        """Each row's `k` nearest rows of `among`, by an exact search, as (n_rows, k) positions."""
        if not k:
            return np.empty((len(features), 0), np.int32)
        if isinstance(self.space, Pairwise):
            # Only distances to landmarks are known, so each row of `among` is replaced by its nearest one.
            to_among = self.embed(features)[:, self.anchor(among).nearest]
            return self.space.search(to_among, k).rows
        return find_neighbors(exact_index(self.embed(among)), self.embed(features), k).rows


def reach_of(neighbors: Neighbors) -> Array:
    """Twice the radius of each landmark's neighborhood, squared."""
    return np.asarray(4 * neighbors.squared[:, -1])


def _close_share(n_columns: int) -> float:
    """The share of the reach that counts as close. The more columns, the more alike all distances are."""
    return 0.1 if n_columns <= FEW_COLUMNS else float(min(0.35, n_columns**-0.5))


@kernel
def _choose_anchors(neighbors: Array, squared: Array, reach: Array, landmarks: Array, trust: Array) -> None:
    """Fill `landmarks` and `trust` from each row's sorted `neighbors` and their `squared` distances."""
    for row in range(len(neighbors)):
        nearest = neighbors[row, 0]
        least = squared[row, 0]
        trust[row] = 1 if least <= reach[nearest] else reach[nearest] / least
        for i in range(neighbors.shape[1]):
            # A much nearer landmark replaces the others, so a row that is a landmark gets its own result.
            landmarks[row, i] = neighbors[row, i] if squared[row, i] <= 2 * least else nearest
