"""Say how much each column has to do with the classes."""

import numpy as np
from scipy import sparse

from peakspread.stages.arrays import Array, Matrix
from peakspread.stages.features import Features
from peakspread.stages.space import Space


def column_importances(space: Space, rows: Features, codes: Array) -> Array:
    """Each column's share of the variance between the classes of these rows, as `space` weighs it."""
    sizes = np.bincount(codes)
    members = sparse.csr_array((1 / sizes[codes], (codes, np.arange(len(codes)))))

    def between(part: Matrix) -> Array:
        means = members @ part
        means = means.toarray() if sparse.issparse(means) else means
        return np.asarray(sizes @ (means - sizes @ means / len(codes)) ** 2)

    numbers, *others = map(between, space.parts(rows))
    shares = np.zeros(rows.n_columns)
    shares[np.arange(len(numbers)) if space.numbers.columns is None else space.numbers.columns] = numbers
    if rows.n_levels:
        others[:1] = np.split(others[0], np.cumsum(rows.n_levels)[:-1])
    shares[rows.numbers.shape[1] :] = [part.sum() for part in others]
    return shares / shares.sum() if shares.any() else np.full(len(shares), 1 / len(shares))
