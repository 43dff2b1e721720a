"""The classifier for ensembles whose members score each row itself, and not its landmarks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peakspread.assessment.calibration import Calibration
from peakspread.features import Features
from peakspread.model.assignment import Anchors, Labeling
from peakspread.model.classifier import Classifier
from peakspread.model.ensemble import Ensemble
from peakspread.model.shortcut import Shortcut
from peakspread.model.students import Prototypes
from peakspread.numerics.arrays import Array
from peakspread.numerics.threads import map_blocks
from peakspread.structure.design import Design, Rows
from peakspread.structure.landmark_index import Found
from peakspread.structure.neighbors import exact_index, find_neighbors


@dataclass(frozen=True, eq=False)
class DirectClassifier(Classifier):
    """Its `posterior` holds only the share of the members that have no model."""

    design: Design
    ensemble: Ensemble
    calibration: Calibration
    relevance: Array  # each design column's weight in the learned metric
    shortcut: Shortcut | None = None

    def label(self, features: Features, device: str = "cpu", found: Found | None = None) -> Labeling:
        def label(block: slice) -> Labeling:
            table, isolated = self.score(features[block], device, found and found.part(block))
            best = table.argmax(axis=1)
            return Labeling(self.known[best], table[np.arange(len(best)), best], isolated)

        parts = map_blocks(label, len(features), self._block_size(), "Labeling rows")
        return Labeling(*map(np.concatenate, zip(*parts, strict=True))) if parts else super().label(features)

    def probabilities(self, features: Features, device: str = "cpu") -> Array:
        table = np.zeros((len(features), self.n_classes))

        def fill(block: slice) -> None:
            some = self.score(features[block], device)[0].astype(np.float64)
            table[block, self.known] = some / some.sum(axis=1, keepdims=True)

        map_blocks(fill, len(features), self._block_size(), "Labeling rows")
        return table

    def nearest(self, features: Features, among: Features, k: int) -> Array:
        def place(rows: Features) -> Array:
            return np.asarray(self.design.apply(rows, self.index.embed(rows)) * self.relevance)

        if not (k := min(k, len(among))):
            return super().nearest(features, among, k)
        return find_neighbors(exact_index(place(among)), place(features), k).rows

    def score(self, features: Features, device: str, found: Found | None = None) -> tuple[Array, Array]:
        """Return the rows' probabilities for the known classes, and which rows are isolated."""
        if self.shortcut is None:
            return self._by_ensemble(features, device, found)
        if isinstance(self.shortcut.student, Prototypes):
            table, lead = self.shortcut.guess(found.points if found else self.index.embed(features))
        else:
            table, lead = self.shortcut.guess(self.design.apply(features, None))
        isolated, unusual = np.zeros(len(table), bool), (lead < 0) | (self.index.completeness(features) < 1)
        doubtful = (lead < self.shortcut.least_lead) & ~unusual
        for rows, search in (
            (np.flatnonzero(doubtful), self._reads_landmarks),
            (np.flatnonzero(unusual), True),
        ):
            if len(rows):
                table[rows], isolated[rows] = self._by_ensemble(
                    features[rows], device, found and found.part(rows), search
                )
        return table, isolated

    @cached_property
    def _reads_landmarks(self) -> bool:
        return bool(self.posterior.probabilities.any())

    @cached_property
    def _may_hurry(self) -> bool:
        """Landmarks that hold what a model misses cannot do without that model."""
        return self.shortcut is not None and bool(self.posterior.probabilities.min() >= 0)

    def _by_ensemble(
        self, features: Features, device: str, found: Found | None, search: bool = True
    ) -> tuple[Array, Array]:
        """Without a `search` for their landmarks, the rows count as near one that the labels vouch for."""
        points = self.index.embed(features) if found is None else found.points
        if search:
            anchors = self.index.anchor(features, device, points=points) if found is None else found.anchors
        else:
            anchors = Anchors(
                np.full((len(points), 1), self.calibration.support.argmax()), np.ones(len(points))
            )
        rows, nearest = Rows(features, points, self.design), anchors.landmarks[:, 0]
        raw = self.ensemble.probabilities(self.posterior.probabilities, rows, anchors, self._may_hurry)
        table = _faded(self.calibration.apply(raw, nearest), anchors.trust)
        return table, np.asarray(self.posterior.isolated[nearest] | (anchors.trust == 0))

    def _block_size(self) -> int:
        """A multiple of eight, which trees take without padding."""
        size = 2**20 // (64 + len(self.relevance) + 4 * len(self.known))
        return 256 + 8 * (size // 32 if self.shortcut is None else size // 4)


def _faded(table: Array, trust: Array) -> Array:
    """Fade to even odds as trust falls, but keep the best guess ahead."""
    doubted = np.flatnonzero(trust < 1)
    trust = np.maximum(trust[doubted, None], np.float32(1e-4))
    table[doubted] = trust * table[doubted] + (1 - trust) / table.shape[1]
    return table
