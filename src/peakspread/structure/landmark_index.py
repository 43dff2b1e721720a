"""Find the landmarks that a row is anchored to. Fitting and prediction both go through here."""

import threading
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from peakspread.features import Features
from peakspread.model.assignment import Anchors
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


class Found(NamedTuple):
    """Where some rows lie."""

    points: Array
    anchors: Anchors

    def part(self, rows: Array | slice) -> "Found":
        return Found(self.points[rows], Anchors(*(values[rows] for values in self.anchors)))


@dataclass(frozen=True, eq=False)
class LandmarkIndex:
    """The landmarks, and how to measure a row against them."""

    space: Space | PlainSpace | Pairwise
    points: Array  # (n_landmarks, n_components); with `Pairwise` they have no columns
    reach: Array  # the squared distance within which each landmark speaks for a row
    n_anchors: int
    flat_columns: Array | None = None  # if `space` was fitted on one matrix, its columns in `Features.dense`
    usual: Array | None = None  # the share of rows that have a value in each column
    searchers: dict[str, Index] = field(default_factory=dict)  # by device, built on first use

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"searchers": {}}

    def searcher(self, device: str) -> Index:
        if isinstance(self.space, Pairwise):
            return self.space
        with _building:
            if device not in self.searchers:
                exact = isinstance(self.space, PlainSpace)
                self.searchers[device] = (
                    exact_index(self.points) if exact else fast_index(self.points, device)
                )
        return self.searchers[device]

    def embed(self, features: Features) -> Matrix:
        """Return the rows' points; with `Pairwise`, their lines to the landmarks."""
        if self.flat_columns is not None:
            features = Features.of(features.dense()[:, self.flat_columns])
        return (
            self.space.embed(features)
            if isinstance(self.space, Space)
            else self.space.embed(features.dense())
        )

    def anchor(
        self,
        features: Features,
        device: str = "cpu",
        on_landmarks: tuple[Array, Array] | None = None,
        points: Array | None = None,
    ) -> Anchors:
        """`on_landmarks` gives rows known to be landmarks, and which ones. `points` spares `embed`."""
        n_rows, searcher = len(features), self.searcher(device)
        anchors = Anchors(np.empty((n_rows, self.n_anchors), np.int32), np.ones(n_rows, np.float32))
        find = searcher.search
        if isinstance(self.space, Space):
            # Results vary smoothly between these landmarks, so any close one will do.
            find = partial(near_enough, searcher, radii=self.reach * _slack(self.points.shape[1]))

        def search(block: slice) -> None:
            queries = self.embed(features[block]) if points is None else points[block]
            require_columns(queries, self.points.shape[1] or len(self.points))
            found = find(queries, self.n_anchors)
            _settle(*found, self.reach, anchors.landmarks[block], anchors.trust[block])

        if on_landmarks is None or len(on_landmarks[0]) < n_rows:
            map_blocks(search, n_rows, searcher.block_size, "Labeling rows")
        if on_landmarks is not None:
            rows, landmarks = on_landmarks
            anchors.landmarks[rows], anchors.trust[rows] = landmarks[:, None], 1
        np.multiply(anchors.trust, self.completeness(features), out=anchors.trust)
        return anchors

    def completeness(self, features: Features) -> Array:
        """From 1 for a row with the usual number of values down to 0 for one with none."""
        if self.usual is not None and isinstance(self.space, Space):
            return completeness(features, self.usual, self.space.numbers.scaling.limits)
        whole = np.ones(len(features), np.float32)
        whole[features.blank_rows()] = 0
        return whole

    def nearest(self, features: Features, among: Features, k: int) -> Array:
        """Each row's `k` nearest rows of `among`, by an exact search."""
        if not k:
            return np.empty((len(features), 0), np.int32)
        if isinstance(self.space, Pairwise):  # a line leads only to landmarks, which stand for `among`
            return self.space.search(self.embed(features)[:, self.anchor(among).landmarks[:, 0]], k).rows
        return find_neighbors(exact_index(self.embed(among)), self.embed(features), k).rows


def _slack(n_columns: int) -> float:
    """The share of the reach that counts as close. The more columns, the more alike all distances are."""
    return 0.1 if n_columns <= FEW_COLUMNS else float(min(0.35, n_columns**-0.5))


def reach_of(neighbors: Neighbors) -> Array:
    """Twice the radius of each landmark's neighborhood, squared."""
    return np.asarray(4 * neighbors.squared[:, -1])


@kernel
def _settle(rows: Array, squared: Array, reach: Array, landmarks: Array, trust: Array) -> None:
    for row in range(len(rows)):
        nearest, least = rows[row, 0], squared[row, 0]
        trust[row] = 1 if least <= reach[nearest] else reach[nearest] / least
        for i in range(rows.shape[1]):
            # A much nearer landmark speaks alone, so a row that is a landmark gets just its own result.
            landmarks[row, i] = rows[row, i] if squared[row, i] <= 2 * least else nearest
