"""Say how much each column has to do with the classes."""

import numpy as np
from scipy import sparse

from peakspread.features import Features
from peakspread.model.student.trees import grow_imitation
from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.trees import column_gains
from peakspread.structure.placed_rows import PlacedRows
from peakspread.structure.space import Space


def column_importances(rows: PlacedRows, classes: Array) -> Array:
    """Each column's share of the error that trees remove as they learn to give the `rows` these `classes`.

    The result has shape (n_columns,) and sums to 1. Where nothing tells the columns apart, the shares are
    equal.
    """
    features = rows.features
    space = rows.index.space
    equal_shares = np.full(features.n_columns, 1 / features.n_columns)
    if rows.design is None or not isinstance(space, Space):
        return equal_shares
    design = rows.design._replace(point_weight=1) if features.embeddings else rows.design
    design_matrix = design.apply(features, rows.points)
    _, classes = np.unique(classes, return_inverse=True)
    one_hot = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    gains = column_gains(grow_imitation(design_matrix, one_hot), design_matrix.shape[1])
    sources = design.sources(features.numbers.shape[1])
    of_columns, of_points = np.split(gains, [len(sources)])
    importances = np.bincount(sources, of_columns, features.n_columns).astype(np.float64)
    if design.point_weight:
        # The points mix the columns, so their gain is shared out by how far each column parts the classes.
        variances = _variances_between_classes(space, features, classes)
        importances += of_points.sum() * variances / (variances.sum() or 1)
    return importances / importances.sum() if importances.any() else equal_shares


def _variances_between_classes(space: Space, features: Features, classes: Array) -> Array:
    """The variance of the classes' means in each number column and embedding, as the `space` weighs it."""
    sizes = np.bincount(classes)
    averaging = sparse.csr_array((1 / sizes[classes], (classes, np.arange(len(classes)))))

    def between_classes(values: Matrix) -> Array:
        means = averaging @ values
        means = means.toarray() if sparse.issparse(means) else means
        overall_mean = sizes @ means / len(classes)
        return np.asarray(sizes @ (means - overall_mean) ** 2)

    variances = np.zeros(features.n_columns)
    of_numbers = between_classes(space.numbers.apply(features.numbers))
    variances[np.arange(len(of_numbers)) if space.numbers.columns is None else space.numbers.columns] = (
        of_numbers
    )
    first_embedding = features.n_columns - len(space.embeddings)
    for position, (block, vectors) in enumerate(zip(space.embeddings, features.embeddings, strict=True)):
        variances[first_embedding + position] = between_classes(block.apply(vectors)).sum()
    return variances
