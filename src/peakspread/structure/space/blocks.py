"""Prepare a block of number columns: a table's ordinary ones, or one embedding."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array, Matrix
from peakspread.structure.space.components import MAX_COMPONENTS
from peakspread.structure.space.missing_codes import code_limits
from peakspread.structure.space.scaling import Scaling, blanked, fit_scaling, without_sentinels

SPARSE_LIMIT = 30  # in units of a large value; one wild value would otherwise claim the components


class Block(NamedTuple):
    """Takes (n, p) values to float32 rows. The steps run in the order of the fields."""

    columns: Array | None  # of wide sparse data, the columns in use; such rows stay sparse
    scaling: Scaling
    unit_length: bool
    weight: float = 1.0

    def apply(self, X: Matrix) -> Matrix:
        rows = self._dense(X) if self.columns is None else self._sparse(X)
        return rows if self.weight == 1 else rows * np.float32(self.weight)

    def _dense(self, X: Matrix) -> Array:
        rows = self.scaling.apply(X.toarray() if sparse.issparse(X) else X)
        if self.unit_length:
            rows /= np.maximum(lengths(rows), 1e-20)[:, None]
        return rows

    def _sparse(self, X: Matrix) -> Matrix:
        kept = sparse.csr_array(X)[:, self.columns]
        values = np.nan_to_num(kept.data / self.scaling.spread[kept.indices])
        values = np.clip(values, -SPARSE_LIMIT, SPARSE_LIMIT)
        if self.unit_length:
            row = np.repeat(np.arange(kept.shape[0]), np.diff(kept.indptr))
            values /= np.maximum(np.sqrt(np.bincount(row, values**2)), 1e-20)[row]
        return sparse.csr_array((values.astype(np.float32), kept.indices, kept.indptr), kept.shape)


def fit_block(sample: Matrix, cosine: bool, scale: bool | str) -> tuple[Block, Matrix]:
    """Return the block for a sample of rows, and the sample as it prepares them, less any sentinels."""
    if sparse.issparse(sample) and sample.shape[1] > MAX_COMPONENTS:
        block = _sparse_block(sample, cosine, scale is True)
        return block, block.apply(sample)
    given = sample.toarray() if sparse.issparse(sample) else sample
    if not given.shape[1]:
        nothing = np.empty(0)
        block = Block(None, Scaling(nothing, nothing, nothing, compress=False), unit_length=False)
        return block, given.astype(np.float32)
    limits = code_limits(given)
    given = blanked(given, limits)
    sample = without_sentinels(given)
    if scale == "auto" and not cosine and sample is not given and _widest(given) > 2 * _widest(sample):
        scale = True  # which compresses the far values, so that they do not decide every distance
    scaling = fit_scaling(sample, scale, keep_origin=cosine)
    block = Block(None, scaling._replace(limits=limits), cosine)
    return block, block.apply(sample)


def _widest(values: Array) -> float:
    """The largest range of any column."""
    with np.errstate(over="ignore"):
        ranges = np.fmax.reduce(values).astype(np.float64) - np.fmin.reduce(values)
    return float(np.fmax.reduce(ranges))


def _sparse_block(sample: Matrix, cosine: bool, scale: bool) -> Block:
    """Keep the columns in use and, with `scale`, divide each by its largest value. Zeros stay zeros."""
    columns, column_of_value = np.unique(np.append(sample.indices, 0), return_inverse=True)
    largest = np.zeros(len(columns))
    sizes = np.abs(np.nan_to_num(sample.data.astype(np.float64)))
    np.maximum.at(largest, column_of_value[:-1], sizes)
    spread = largest
    if not scale:
        large = np.quantile(sizes[sizes > 0], 0.999, method="lower") if sizes.any() else 1
        spread = np.full(len(columns), large)
    zeros = np.zeros(len(columns))
    return Block(columns, Scaling(zeros, zeros, np.where(spread > 0, spread, 1), compress=scale), cosine)


def lengths(points: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", points, points)))
