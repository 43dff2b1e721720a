"""Bring columns to a common origin and, where their units differ, to a common scale."""

from typing import NamedTuple

import numpy as np

from peakspread.numerics.arrays import Array, require_columns
from peakspread.numerics.compiled import kernel
from peakspread.structure.space.missing_codes import doubtful_limits

LARGEST = 1e15  # its square still fits a float32
LONG_TAILS = 25.5  # a range of this many mean deviations; a Gaussian's is about 9
SENTINEL = 1000  # a value this many times the width of its column's bulk outside it is no measurement
FEWEST_IN_BULK = 28  # values, to judge its width by
WIDE = 48  # from this many columns on, a table may be pixels or an embedding


class Scaling(NamedTuple):
    """Each value becomes (value − origin) / spread; with `compress`, the inverse sinh of that."""

    fill: Array  # stands in for missing values
    origin: Array
    spread: Array
    compress: bool
    limits: Array | None = None  # (2, p): a value at or past one of these is a code for "missing"

    def apply(self, X: Array) -> Array:
        require_columns(X, len(self.fill))
        X = blanked(X, self.limits)
        # Float32 is read as it is. All else goes through float64, so that a large offset costs no digits.
        X = np.require(X, np.float32 if X.dtype == np.float32 else np.float64, ["C", "W"])
        points = np.empty(X.shape, np.float32)
        factor = 1 / np.maximum(self.spread, 1e-308)  # an infinite one would make NaN of a zero
        _standardize(np.asarray(X), self.fill, self.origin, factor, points)
        if not self.compress:
            return points
        size = np.abs(points)
        size += np.sqrt(size * size + 1)  # NumPy's logarithm is vectorized and its arcsinh is not
        return np.asarray(np.copysign(np.log(size, out=size), points, out=points))


def blanked(X: Array, limits: Array | None) -> Array:
    """Put NaN in place of the values that are not between their column's limits."""
    return X if limits is None else np.where((limits[0] < X) & (limits[1] > X), X, np.nan)


@kernel
def _standardize(X: Array, fill: Array, origin: Array, factor: Array, points: Array) -> None:
    for row in range(X.shape[0]):
        for column in range(X.shape[1]):
            value = np.float64(X[row, column])
            value = ((value if value == value else fill[column]) - origin[column]) * factor[column]
            points[row, column] = min(max(value, -LARGEST), LARGEST)


def without_sentinels(sample: Array) -> Array:
    """Put the median in place of far values, beside which the rest of a column would all look the same.

    A scale that is fitted to the result suits that rest. Return `sample` itself if it has no far values.
    """
    doubtful = doubtful_limits(sample)
    near = blanked(sample, doubtful)
    low, high = _bulk_limits(near)
    is_far = (np.fmin.reduce(near) < low) | (np.fmax.reduce(near) > high)
    if doubtful is None and not is_far.any():
        return sample
    near = np.where((near < low) | (near > high), np.nan, near)
    (median,) = _quantiles(near, [0.5])
    return np.where(np.isnan(near) & ~np.isnan(sample), median, sample)


def _bulk_limits(sample: Array) -> tuple[Array, Array]:
    """For each column, the bounds that lie `SENTINEL` times the width of its bulk outside that bulk."""
    some = sample[:: 1 + len(sample) // 200].astype(np.float64)
    # A code is at an end of its column, and may fill any share of the rows.
    is_inner = (some > np.fmin.reduce(some)) & (some < np.fmax.reduce(some))
    low, lower, upper, high = _quantiles(np.where(is_inner, some, np.nan), [0.03, 0.25, 0.75, 0.97])
    has_width = (upper > lower) & (is_inner.sum(axis=0) >= FEWEST_IN_BULK)
    with np.errstate(over="ignore", invalid="ignore"):
        margin = SENTINEL * (high - low)
        return np.where(has_width, low - margin, -np.inf), np.where(has_width, high + margin, np.inf)


def _quantiles(sample: Array, shares: list[float]) -> Array:
    """Of each column's known values, with shape (len(shares), n_columns)."""
    ordered = np.sort(sample, axis=0)
    last_known = np.count_nonzero(~np.isnan(ordered), axis=0) - 1
    positions = np.rint(np.outer(shares, last_known)).astype(int)
    return np.take_along_axis(ordered, positions, axis=0)


def fit_scaling(sample: Array, scale: bool | str, keep_origin: bool) -> Scaling:
    """Fit to a sample of rows. `scale` is True, False or "auto"; `keep_origin` preserves angles."""
    # With each column in a row of its own, the reductions below are fast however few the columns.
    columns = sample.T if sample.shape[1] >= WIDE else np.ascontiguousarray(sample.T)
    columns = columns if columns.dtype in (np.float32, np.float64) else columns.astype(np.float64)
    fill = columns.mean(axis=1, dtype=np.float64)
    if np.isnan(fill).any():
        missing = np.isnan(columns)
        is_empty = missing.all(axis=1, keepdims=True)
        fill = np.nanmedian(np.where(is_empty, 0, columns), axis=1).astype(np.float64)
        columns = np.where(missing, fill[:, None], columns)
    ranges = columns.max(axis=1).astype(np.float64) - columns.min(axis=1)
    if scale is True or (scale == "auto" and not keep_origin and _needs_scaling(columns, fill, ranges)):
        return _robust_scaling(np.sort(columns.astype(np.float64), axis=1))
    # A median origin keeps float32 precise for the bulk of the rows, however far the outliers lie.
    origin = fill if len(columns) >= WIDE else np.median(columns[:, ::7], axis=1).astype(np.float64)
    spread = np.full(len(fill), ranges.max() or np.abs(fill).max() or 1.0)
    return Scaling(fill, origin * (not keep_origin), spread, compress=False)


def _needs_scaling(columns: Array, means: Array, ranges: Array) -> bool:
    if _far_apart(ranges) and _far_apart(ranges - _gaps(np.sort(columns, axis=1))):
        return True
    if len(columns) >= WIDE:
        return False
    # Long tails, in most columns, would decide the distances as unlike units do.
    deviations = np.abs(columns - means[:, None]).mean(axis=1)
    return bool(np.mean(ranges > LONG_TAILS * deviations) > 0.5)


def _far_apart(ranges: Array) -> bool:
    """Tell mixed units by their ranges. Pixels and embeddings have some idle columns but no giants."""
    varying = ranges[ranges > 0]
    if len(varying) < 2:
        return False
    # The limits lie between whole numbers, so that rounding decides no tie.
    if len(ranges) >= WIDE:
        return bool(varying.max() > 8.5 * np.median(varying))
    return bool(varying.max() > 4.5 * varying.min())


def _gaps(ordered: Array) -> Array:
    """How much of each continuous column's range is empty space between groups, which no unit explains."""
    steps = np.diff(ordered, axis=1)
    tail = max(3, ordered.shape[1] // 100)
    inner = steps[:, tail:-tail]
    gaps = inner.sum(axis=1, where=inner > 0.1 * steps.sum(axis=1, keepdims=True))
    return np.asarray(gaps * (np.mean(steps == 0, axis=1) < 0.01))


def _robust_scaling(ordered: Array) -> Scaling:
    """Measure each column from its median in mean deviations, and compress its tails.

    The unit is never less than the column's smallest step. Otherwise a rare flag or a coarse count
    would outweigh all the other columns and cut the data into pieces.
    """
    median = ordered[:, ordered.shape[1] // 2]
    steps = np.diff(ordered, axis=1)
    step = steps.min(axis=1, initial=np.inf, where=steps > 0)
    deviation = np.abs(ordered - median[:, None]).mean(axis=1)
    spread = np.where(deviation > 0, np.maximum(deviation, step), np.maximum(np.abs(median), 1))
    return Scaling(median.copy(), median.copy(), spread, compress=True)
