"""Say how much each column has to do with the classes."""

import numpy as np
from scipy import sparse

from peakspread.model.students import imitate
from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.trees import column_gains
from peakspread.structure.design import Design, Rows
from peakspread.structure.space import Space


def column_importances(space: Space, design: Design, rows: Rows, codes: Array) -> Array:
    """Each column's share of the error that trees remove as they learn to give `rows` these classes."""
    features, codes = rows.features, np.unique(codes, return_inverse=True)[1]
    trees = imitate(rows.design, np.eye(codes.max() + 1, dtype=np.float32)[codes])
    gains = column_gains(trees, rows.design.shape[1])
    sources = design.sources(features.numbers.shape[1])
    shares = np.bincount(sources, gains[: len(sources)], features.n_columns).astype(np.float64)
    if design.point_weight:
        behind = _behind_points(space, rows, codes)
        shares += gains[len(sources) :].sum() * behind / (behind.sum() or 1)
    return shares / shares.sum() if shares.any() else np.full(len(shares), 1 / len(shares))


def _behind_points(space: Space, rows: Rows, codes: Array) -> Array:
    """The variance between the classes in each number column and embedding, as `space` weighs it."""
    sizes, features = np.bincount(codes), rows.features
    members = sparse.csr_array((1 / sizes[codes], (codes, np.arange(len(codes)))))

    def between(part: Matrix) -> Array:
        means = members @ part
        means = means.toarray() if sparse.issparse(means) else means
        return np.asarray(sizes @ (means - sizes @ means / len(codes)) ** 2)

    shares, columns = np.zeros(features.n_columns), space.numbers.columns
    numbers = between(space.numbers.apply(features.numbers))
    shares[np.arange(len(numbers)) if columns is None else columns] = numbers
    blocks = zip(space.embeddings, features.embeddings, strict=True)
    shares[len(shares) - len(space.embeddings) :] = [
        between(block.apply(part)).sum() for block, part in blocks
    ]
    return shares
