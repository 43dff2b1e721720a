"""Rows in each of the forms that a model may read."""

from dataclasses import dataclass

from peakspread.features import Features
from peakspread.numerics.arrays import Array, Matrix
from peakspread.structure.design import Design
from peakspread.structure.landmark_index import Anchors, LandmarkIndex


@dataclass(eq=False)
class PlacedRows:
    """Some rows, with their place in a structure.

    Each form is worked out when it is first read, so a model that needs no landmarks causes no search for
    them. (`functools.cached_property` would let only one thread work at a time in Python 3.11.)
    """

    features: Features
    index: LandmarkIndex
    design: Design | None  # None where the rows have no columns, but only distances or affinities
    device: str = "cpu"
    _points: Matrix | None = None
    _anchors: Anchors | None = None
    _design_matrix: Array | None = None

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Array | slice) -> "PlacedRows":
        """Some of the rows, with the forms that are already worked out."""
        return PlacedRows(
            self.features[rows],
            self.index,
            self.design,
            self.device,
            None if self._points is None else self._points[rows],
            None if self._anchors is None else self._anchors.take(rows),
            None if self._design_matrix is None else self._design_matrix[rows],
        )

    @property
    def points(self) -> Matrix:
        """The coordinates in which the graph measures distances, of shape (n_rows, n_components)."""
        if self._points is None:
            self._points = self.index.embed(self.features)
        return self._points

    @property
    def anchors(self) -> Anchors:
        """Each row's nearest landmarks."""
        if self._anchors is None:
            self._anchors = self.index.anchor(self.features, self.device, self.points)
        return self._anchors

    @property
    def design_matrix(self) -> Array:
        """The float32 columns that the supervised models read, of shape (n_rows, n_design)."""
        if self._design_matrix is None:
            assert self.design is not None
            points = self.points if self.design.point_weight else None
            self._design_matrix = self.design.apply(self.features, points)
        return self._design_matrix
