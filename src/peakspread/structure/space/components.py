"""Find the directions worth measuring: principal components, less the ones that are only noise.

The components' variances show one of three cases.

- A few components stand above a flat *noise floor*. Each is then weighed by its share of signal.
- There is no floor and the table has `WIDE` or more columns. The components that hold most of the variance
  are kept.
- There is no floor and the table is narrow. Its columns serve as they are.

A projection keeps at least `WIDE` components, if there are so many.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.threads import map_blocks
from peakspread.structure.space.scaling import WIDE

MAX_COMPONENTS = 128  # a table with more columns than this is always projected
MIN_COLUMNS = 6  # with fewer columns, or fewer rows, noise cannot be told from signal
MIN_ROWS = 30
KEPT_VARIANCE = 0.85
NOISE_COMPONENTS = 8  # kept beyond those above the floor
EDGE_TOLERANCE = 1.1  # a sample's noise may reach a little past its theoretical edge
MANY_FACTORS = 8  # the variance counts as spread out if it is worth more equally strong components than this
WHITENING_POWER = -1 / 8  # of a component's variance; −1/2 would make all equal
OVERSAMPLING = 16  # more directions than are wanted make the wanted ones more exact


class Components(NamedTuple):
    """The directions onto which centered rows are projected."""

    basis: Array  # (n_columns, n_components), each component times its weight
    many_factors: bool  # the variance is spread over many components, as in images and text


def fit_components(sample: Matrix, mean: Array, max_components: int) -> Components | None:
    """Return the weighted directions to measure along, or None if the columns serve as they are.

    `sample` is float32, dense or sparse, of shape (n_rows, n_columns). `mean` is its mean row. At most
    `max_components` directions are sought.
    """
    n_rows, n_columns = sample.shape
    must_reduce = n_columns > MAX_COMPONENTS  # later steps take time cubic in the columns
    if n_columns < MIN_COLUMNS or (n_rows < MIN_ROWS and not must_reduce):
        return None
    variances, basis, total = _principal_components(sample, mean, max_components)
    if total <= 0:  # the sample shows no direction, but other rows may differ in any
        random_basis = np.random.default_rng(0).standard_normal((n_columns, WIDE)) / np.sqrt(WIDE)
        return Components(random_basis, many_factors=False) if must_reduce else None
    if n_rows < MIN_ROWS:  # too few to tell noise by, so every distance between them is kept
        return Components(basis, many_factors=False)

    # If the search reached its limit, or the rows allow no more, the table may vary in further directions.
    may_have_more = len(variances) in (max_components, n_rows - 1)
    rank = n_columns if may_have_more else len(variances)
    if floor := _noise_floor(variances, total, n_rows, rank):
        return _denoised(variances, basis, floor)
    if n_columns < WIDE:
        return None
    return _leading(variances, basis, total, may_whiten=not sparse.issparse(sample))


def _denoised(variances: Array, basis: Array, floor: float) -> Components:
    """Weigh each component by the share of its variance that lies above the `floor` (Wiener's rule)."""
    n_signal = int(np.sum(variances > floor))
    n_kept = min(len(variances), max(WIDE, n_signal + NOISE_COMPONENTS))
    # Noise keeps some weight, the more the fewer components there are: classes can differ in a direction
    # without adding variance to it. The least share is a half up to five components, and under 1% at `WIDE`.
    least_share = min(0.5, 16 / n_kept**2)
    shares = np.maximum(1 - floor / variances[:n_kept], least_share)
    return Components(basis[:, :n_kept] * np.sqrt(shares), many_factors=False)


def _leading(variances: Array, basis: Array, total: float, may_whiten: bool) -> Components:
    """Keep the components that hold most of the `total` variance."""
    n_kept = max(WIDE, int(np.searchsorted(np.cumsum(variances), KEPT_VARIANCE * total)))
    # With m equally strong components, the squared total is m times the sum of the squared variances.
    many_factors = bool(total**2 > MANY_FACTORS * np.square(variances, dtype=np.float64).sum())
    # Mild whitening keeps a few broad factors, such as brightness or topic, from deciding every distance.
    power = WHITENING_POWER if many_factors and may_whiten else 0
    weights = (variances[:n_kept] / variances[0]) ** power
    return Components(basis[:, :n_kept] * weights, many_factors)


def _principal_components(sample: Matrix, mean: Array, max_components: int) -> tuple[Array, Array, float]:
    """Return the n largest non-zero variances, their (n_columns, n) directions, and the total variance."""
    n_rows, n_columns = sample.shape
    if sparse.issparse(sample):  # centering would make it dense, so the mean is taken out of each product
        total = float(np.square(sample.data, dtype=np.float64).sum() / n_rows - mean @ mean)
    else:
        sample = sample - mean
        mean = np.zeros_like(mean)
        total = float(np.einsum("ij,ij->i", sample, sample).mean(dtype=np.float64))

    def covariance_times(basis: Array) -> Array:
        """Multiply the covariance matrix by `basis`, without forming it."""
        quarter = math.ceil(n_rows / 4)
        parts = map_blocks(lambda rows: sample[rows].T @ (sample[rows] @ basis), n_rows, quarter)
        product = parts.pop(0)
        while parts:  # in place: with a large vocabulary, each part is as large as the basis
            product += parts.pop(0)
        product /= n_rows
        return np.asarray(product - np.outer(mean, mean @ basis))

    n_directions = max_components + OVERSAMPLING
    if n_columns <= n_directions:
        basis = np.eye(n_columns, dtype=np.float32)
    else:  # subspace iteration (Halko, Martinsson and Tropp 2011)
        basis = np.random.default_rng(0).standard_normal((n_columns, n_directions), np.float32)
        # For sparse data one step serves better: the looser basis keeps some of every rare column.
        for _ in range(1 if sparse.issparse(sample) else 2):
            basis = linalg.qr(covariance_times(basis), mode="economic", check_finite=False)[0]
    variances, rotation = np.linalg.eigh(basis.T @ covariance_times(basis))  # the smallest first
    non_zero = np.flatnonzero(variances > 1e-6 * variances[-1])
    leading = non_zero[::-1][:max_components]
    return variances[leading], basis @ rotation[:, leading], total if len(leading) else 0.0


def _noise_floor(variances: Array, total: float, n_rows: int, rank: int) -> float:
    """Return the largest variance that noise explains, or 0 unless signal stands above a flat floor.

    Equal noise in `rank` directions gives variances up to (1 + √(rank / n_rows))² times their mean
    (Marchenko and Pastur). The floor starts at the first component that stays under that edge.
    """
    tested = variances[: min(rank // 2 + 1, n_rows // 8)]  # later ones leave too little to judge by
    # Suppose, for each in turn, that it and all weaker components are noise.
    noise_totals = total - np.cumsum(tested) + tested
    noise_means = noise_totals / (rank - np.arange(len(tested)))
    edges = noise_means * (1 + np.sqrt(rank / n_rows)) ** 2
    under_edge = np.flatnonzero(tested <= EDGE_TOLERANCE * edges)
    if not len(under_edge) or under_edge[0] == 0:  # all is signal, or all is noise
        return 0.0
    return float(edges[under_edge[0]])
