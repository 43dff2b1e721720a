"""The space of the exact methods: the features as they are."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Matrix


class PlainSpace(NamedTuple):
    """Float64 points with every column kept, as the exact methods need."""

    fill: Array  # stands in for each column's missing values
    spread: Array  # each column is divided by this
    unit_length: bool

    def embed(self, X: Matrix) -> Array:
        points = np.array(X.toarray() if sparse.issparse(X) else X, np.float64, order="C")
        np.copyto(points, self.fill, where=np.isnan(points))
        points /= self.spread
        if self.unit_length:
            lengths = np.linalg.norm(points, axis=1, keepdims=True)
            np.divide(points, lengths, out=points, where=lengths > 0)
        return points


def plain_space(X: Array, metric: str = "euclidean", scale: bool = False) -> PlainSpace:
    """Measure dense `X` as it is or, with `scale`, in standard deviations."""
    known = np.ma.masked_invalid(X[:: 1 + len(X) // 100_000].astype(np.float64))
    spread = known.std(axis=0).filled(0) if scale else np.ones(X.shape[1])
    return PlainSpace(known.mean(axis=0).filled(0), np.where(spread > 0, spread, 1), metric == "cosine")
