"""Find the directions worth measuring: principal components, less the ones that are only noise."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.threads import map_blocks
from peakspread.structure.space.scaling import WIDE

MAX_COMPONENTS = 128
KEPT_VARIANCE = 0.85
NOISE_COMPONENTS = 8
MANY_FACTORS = 8  # equally strong components; fewer than this is a shape, not a spread of topics


class Components(NamedTuple):
    basis: Array  # (n_columns, n_components), each component times its weight
    many_factors: bool  # the variance is spread over many components, as in images and text


def fit_components(sample: Matrix, mean: Array, most: int) -> Components | None:
    """Return up to `most` weighted directions for float32 rows, or None if the columns serve as they are."""
    n_rows, n_columns = sample.shape
    too_wide = n_columns > MAX_COMPONENTS  # later steps take time cubic in the columns
    if n_columns < 6 or (n_rows < 30 and not too_wide):
        return None
    variances, basis, total = _principal_components(sample, mean, most)
    if total <= 0:  # the sample shows no direction, but other rows may differ in any
        any_basis = np.random.default_rng(0).standard_normal((n_columns, WIDE)) / np.sqrt(WIDE)
        return Components(any_basis, many_factors=False) if too_wide else None
    if n_rows < 30:  # too few to tell noise by, so every distance between them is kept
        return Components(basis, many_factors=False)
    floor = _noise_floor(
        variances, total, n_rows, n_columns if len(variances) in (most, n_rows - 1) else len(variances)
    )
    if floor:
        # Wiener's rule weighs a component by its share of signal. The strongest noise components keep
        # some weight, the more the fewer they are: classes can differ in a direction without adding variance.
        kept = min(len(variances), max(WIDE, int(np.sum(variances > floor)) + NOISE_COMPONENTS))
        share = np.maximum(1 - floor / variances[:kept], min(0.5, 16 / kept**2))
        return Components(basis[:, :kept] * np.sqrt(share), many_factors=False)
    if n_columns < WIDE:
        return None
    kept = max(WIDE, int(np.searchsorted(np.cumsum(variances), KEPT_VARIANCE * total)))
    many_factors = bool(total**2 > MANY_FACTORS * np.square(variances, dtype=np.float64).sum())
    # Mild whitening keeps a few broad factors, such as brightness or topic, from deciding every distance.
    weights = (variances[:kept] / variances[0]) ** (
        -1 / 8 if many_factors and not sparse.issparse(sample) else 0
    )
    return Components(basis[:, :kept] * weights, many_factors)


def _principal_components(sample: Matrix, mean: Array, most: int) -> tuple[Array, Array, float]:
    """Return the leading non-zero variances, their directions and the total variance."""
    n_rows, n_columns = sample.shape
    if sparse.issparse(sample):
        total = float(np.square(sample.data, dtype=np.float64).sum() / n_rows - mean @ mean)
    else:
        sample, mean = sample - mean, np.zeros_like(mean)
        total = float(np.einsum("ij,ij->i", sample, sample).mean(dtype=np.float64))

    def covariance_times(basis: Array) -> Array:
        parts = map_blocks(lambda rows: sample[rows].T @ (sample[rows] @ basis), n_rows, -(-n_rows // 4))
        product = parts.pop(0)
        while parts:  # in place: with a large vocabulary, each part is as large as the basis
            product += parts.pop(0)
        product /= n_rows
        return np.asarray(product - np.outer(mean, mean @ basis))

    width = most + 16
    if n_columns <= width:
        basis = np.eye(n_columns, dtype=np.float32)
    else:  # subspace iteration (Halko, Martinsson and Tropp 2011), which never forms the covariance
        basis = np.random.default_rng(0).standard_normal((n_columns, width), np.float32)
        # For sparse data one step serves better: the looser basis keeps some of every rare column.
        for _ in range(1 if sparse.issparse(sample) else 2):
            basis = linalg.qr(covariance_times(basis), mode="economic", check_finite=False)[0]
    variances, rotation = np.linalg.eigh(basis.T @ covariance_times(basis))
    leading = np.flatnonzero(variances > 1e-6 * variances[-1])[::-1][:most]
    return variances[leading], basis @ rotation[:, leading], total if len(leading) else 0.0


def _noise_floor(variances: Array, total: float, n_rows: int, rank: int) -> float:
    """Return the largest variance that noise explains, or 0 unless signal stands above a flat floor.

    Equal noise in every direction gives variances up to (1 + √(columns / rows))² times their mean
    (Marchenko and Pastur). The floor starts at the first component that stays under that edge.
    """
    tested = variances[: min(rank // 2 + 1, n_rows // 8)]
    rest = (total - np.cumsum(tested) + tested) / (rank - np.arange(len(tested)))
    edges = rest * (1 + np.sqrt(rank / n_rows)) ** 2
    under = np.flatnonzero(tested <= 1.1 * edges)
    return float(edges[under[0]]) if len(under) and under[0] > 0 else 0.0
