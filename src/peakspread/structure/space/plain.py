"""Measure distances on the columns as they are, with no weights and no projection.

The paper's methods are defined on such distances. Maps and comparisons with other methods use them too.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Matrix

SAMPLE_SIZE = 100_000  # the most rows from which the means and spreads are taken


class PlainSpace(NamedTuple):
    """Turns rows of numbers into points, between which distance is Euclidean."""

    fill: Array  # (n_columns,) stands in for each column's missing values
    spread: Array  # (n_columns,) each column is divided by this
    unit_length: bool  # whether each point is then scaled to length 1, for the cosine metric

    def embed(self, X: Matrix) -> Array:
        """Return dense float64 points of the same shape as `X`, (n_rows, n_columns)."""
        points = np.array(X.toarray() if sparse.issparse(X) else X, np.float64, order="C")
        np.copyto(points, self.fill, where=np.isnan(points))
        points /= self.spread
        if self.unit_length:
            lengths = np.linalg.norm(points, axis=1, keepdims=True)
            np.divide(points, lengths, out=points, where=lengths > 0)
        return points


def plain_space(X: Array, metric: str = "euclidean", scale: bool = False) -> PlainSpace:
    """Fit the space to dense `X`. Gaps take their column's mean, and `scale` divides by its spread."""
    known = np.ma.masked_invalid(X[:: 1 + len(X) // SAMPLE_SIZE].astype(np.float64))
    spread = known.std(axis=0).filled(0) if scale else np.ones(X.shape[1])
    means = known.mean(axis=0).filled(0)
    return PlainSpace(fill=means, spread=np.where(spread > 0, spread, 1), unit_length=metric == "cosine")
