"""Tell the rows that are mostly empty. Once filled in, they would pass for typical rows."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from peakspread.features import Features, Numbers
from peakspread.numerics.arrays import Array, require_columns
from peakspread.structure.space.scaling import blanked

ENOUGH = 0.6  # of the usual number of values; a row with fewer is trusted less


def filled_shares(sample: Features, limits: Array | None) -> Array:
    """The share of the rows that have a value in each column, of shape (n_columns,).

    A number at or past its column's `limits` is a code for "missing".
    """
    shares = np.ones(sample.n_columns, np.float32)
    for columns, missing in _missing_cells(sample, limits):
        shares[columns] = 1 - missing.mean(axis=0)
    return shares


def completeness(features: Features, shares: Array, limits: Array | None) -> Array:
    """For each row, from 1 if it has enough values down to 0 if it has none.

    Each value counts by its column's filled share, so a gap counts for less in a column that has many.
    """
    require_columns(shares[None], features.n_columns)
    gaps = list(_missing_cells(features, limits))
    if not gaps:
        return np.ones(len(features), np.float32)
    lost = np.zeros(len(features), np.float32)
    for columns, missing in gaps:
        lost += np.einsum("ij,j->i", missing, shares[columns])
    of_full_row = shares.sum() * np.float32(1 - 1e-5)  # rounding must leave a blank row at 0
    of_usual_row = shares @ shares
    held = np.maximum(of_full_row - lost, 0)
    return np.asarray(np.minimum(held / (ENOUGH * of_usual_row + np.float32(1e-30)), 1) ** 2)


def _missing_cells(features: Features, limits: Array | None) -> Iterator[tuple[slice, Array]]:
    """For each block with empty cells, yield its columns and an (n_rows, n_columns) mask of those cells."""
    start = 0
    for block in features.blocks:
        if isinstance(block, Numbers) and not sparse.issparse(block.values):
            block = Numbers(blanked(block.values, limits))
        missing = block.missing()
        if missing is not None:
            yield slice(start, start + block.n_columns), missing
        start += block.n_columns
