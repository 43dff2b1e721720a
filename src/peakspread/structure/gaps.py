"""Tell the rows that are mostly empty. Filled in, they would pass for typical rows."""

import numpy as np
from scipy import sparse

from peakspread.features import EMPTY, Features
from peakspread.numerics.arrays import Array, require_columns
from peakspread.structure.space.scaling import blanked

ENOUGH = 0.6  # of the usual number of values; a row with fewer is trusted less


def usual_values(sample: Features, limits: Array | None) -> Array:
    """The share of the rows that have a value in each column, of shape (n_columns,)."""
    usual = np.ones(sample.n_columns, np.float32)
    for columns, missing in _gaps(sample, limits):
        usual[columns] = 1 - missing.mean(axis=0)
    return usual


def completeness(features: Features, usual: Array, limits: Array | None) -> Array:
    """From 1 down to 0. A gap counts for less in a column that has many."""
    require_columns(usual[None], features.n_columns)
    lost = np.zeros(len(features), np.float32)
    if not (gaps := _gaps(features, limits)):
        return lost + 1
    for columns, missing in gaps:
        lost += np.einsum("ij,j->i", missing, usual[columns])
    held = np.maximum(usual.sum() * np.float32(1 - 1e-5) - lost, 0)  # rounding must leave a blank row at 0
    return np.asarray(np.minimum(held / (ENOUGH * (usual @ usual) + np.float32(1e-30)), 1) ** 2)


def _gaps(features: Features, limits: Array | None) -> list[tuple[slice, Array]]:
    """Runs of columns that have gaps, and where."""
    numbers, found = features.numbers, []
    start, stop = numbers.shape[1], numbers.shape[1] + len(features.n_levels)
    if not sparse.issparse(numbers) and np.isnan((numbers := blanked(numbers, limits)).min(initial=0)):
        found.append((slice(start), np.isnan(numbers)))
    if features.categories is not None:
        found.append((slice(start, stop), features.categories == EMPTY))
    if features.embeddings:
        found.append((slice(stop, None), np.isnan([values[:, 0] for values in features.embeddings]).T))
    return [(columns, missing) for columns, missing in found if missing.any()]
