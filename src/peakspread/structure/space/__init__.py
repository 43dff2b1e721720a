"""Turn encoded rows into *points*, between which distance is Euclidean.

A row has up to three kinds of *part*: its scaled numbers, the indicators of its categories (a column for each
*level*, or distinct value), and each of its embeddings. The parts are weighted and put side by side. Where
that leaves many columns, or noisy ones, they are projected onto principal components.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.features import Categories, Features
from peakspread.numerics.arrays import Array, Matrix, require_columns
from peakspread.numerics.products import product
from peakspread.structure.space.blocks import Block, fit_block, lengths
from peakspread.structure.space.categories import related_categories
from peakspread.structure.space.components import MAX_COMPONENTS, fit_components
from peakspread.structure.space.plain import PlainSpace, plain_space
from peakspread.structure.space.scaling import WIDE

__all__ = ["PlainSpace", "Space", "fit_space", "plain_space", "space_sample_size"]

CHUNK_VALUES = 2**17  # rows pass through all the steps in chunks that stay in the processor's cache
FEW_LEVELS = 256  # with more, looking up each level's point is faster than a product with its indicators
# An embedding weighs as much as all ordinary columns together, and as this many at the least. Its variance
# is spread over many directions, so at equal weight a single number would decide who is whose neighbor.
EMBEDDING_COLUMNS = 8
SPHERE_MARGIN = 2  # times the length of the sample's longest point
MIN_SAMPLE = 3_000
MAX_SAMPLE = 20_000


class Space(NamedTuple):
    """The fitted steps from a row's features to its point."""

    numbers: Block  # scales the number columns
    level_weight: float = 1.0  # the value of a category's indicator
    embeddings: tuple[Block, ...] = ()  # each scales and weighs one embedding
    basis: Array | None = None  # (the parts' columns, n_components); None for no projection
    offset: Array | None = None  # (n_components,) the projected mean, which is subtracted
    sphere: float = 0.0  # points nearer the origin than this move onto the unit sphere; 0 for none
    categories: Array | None = None  # the positions of those that count; None for all

    def embed(self, features: Features) -> Array:
        """Return the rows' float32 points, of shape (n_rows, n_components)."""
        n_rows = max(len(features), 1)  # no rows still make one chunk, which has the right width
        stays_sparse = self.numbers.columns is not None
        chunk_size = n_rows if stays_sparse else 64 + CHUNK_VALUES // features.width
        chunks = [
            self._project(self.parts(features[start : start + chunk_size]))
            for start in range(0, n_rows, chunk_size)
        ]
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)

    def parts(self, features: Features) -> list[Matrix]:
        """The weighted numbers, indicators and embeddings, each (n_rows, its own width), dense or sparse."""
        blocks = zip(self.embeddings, features.embeddings, strict=True)
        return [
            self.numbers.apply(features.numbers),
            *_indicators(features, self.categories, self.level_weight),
            *(block.apply(values) for block, values in blocks),
        ]

    def _project(self, parts: list[Matrix]) -> Array:
        """Turn the weighted parts into dense points."""
        if self.basis is None:
            rows = _side_by_side(parts)
            return np.asarray(rows.toarray() if sparse.issparse(rows) else rows)
        require_columns(self.basis.T, sum(part.shape[1] for part in parts))
        # Each part meets its own rows of the basis, so dense and sparse parts need not be joined.
        points = -np.asarray(self.offset)
        start = 0
        for part in parts:
            stop = start + part.shape[1]
            if stop > start:
                points = product(part, self.basis[start:stop]) + points
            start = stop
        if self.sphere:
            points /= np.clip(lengths(points), 1e-6 * self.sphere, self.sphere)[:, None]
        return np.asarray(points)


def space_sample_size(features: Features, large: bool) -> int:
    """How many rows to give `fit_space`. More tell weaker components from noise, and take longer.

    For a wide table that is also `large`, that time is little beside the time to label it.
    """
    if sparse.issparse(features.numbers):
        return MAX_SAMPLE  # each row shows few of the columns
    if large and features.width >= WIDE:
        max_values = 8_000_000
        max_rows = MAX_SAMPLE
    else:
        max_values = 200_000
        max_rows = MAX_SAMPLE // 2
    return int(np.clip(max_values // features.width, MIN_SAMPLE, max_rows))


def fit_space(sample: Features, metric: str, scale: bool | str) -> Space:
    """Choose the scaling, the weights and the components from a sample of rows.

    `metric` is "euclidean", "cosine" or "auto", which compares only the embeddings by cosine. `scale` says
    whether to bring the number columns to one scale; "auto" does so when their ranges are far apart.
    """
    space, parts = _weighted_parts(sample, metric, scale)
    rows = _side_by_side(parts)
    mean = np.asarray(rows.mean(axis=0), np.float32)
    # The variance of word counts is spread thinly, over more components than that of other data.
    has_sparse_numbers = sparse.issparse(parts[0])
    components = fit_components(rows, mean, 2 * MAX_COMPONENTS if has_sparse_numbers else MAX_COMPONENTS)
    if components is None:
        return space
    # This is the memory layout that `product` reads without a copy.
    basis = np.asarray(components.basis, np.float32, order="C" if sparse.issparse(rows) else "F")
    space = space._replace(basis=basis, offset=mean @ basis)
    if components.many_factors:
        # Among many factors, direction tells more than length. Rows far outside the data stay far.
        some_points = space._project([rows[::4]])
        space = space._replace(sphere=SPHERE_MARGIN * float(lengths(some_points).max()))
    return space


def _weighted_parts(sample: Features, metric: str, scale: bool | str) -> tuple[Space, list[Matrix]]:
    """Return a space that has no projection yet, and the sample's parts in it.

    A category weighs like a typical number column, whatever its levels. An embedding is weighed as a whole.
    """
    number_block, numbers = fit_block(sample.numbers, metric == "cosine", scale)
    if not (sample.n_levels or sample.embeddings):
        return Space(number_block), [numbers]
    variances = _variances(numbers)
    n_varying = np.count_nonzero(variances)
    typical_variance = float(variances.sum() / n_varying) if n_varying else 1.0

    level_weight = typical_variance**0.5
    kept_categories = None
    if sample.categories is not None and sample.n_levels and not sparse.issparse(numbers):
        others = [numbers, *(np.nan_to_num(vectors[:, :WIDE]) for vectors in sample.embeddings)]
        kept_categories = related_categories(sample.categories, np.hstack(others))
    parts = [numbers, *_indicators(sample, kept_categories, level_weight)]

    ordinary_variance = sum(float(_variances(part).sum()) for part in parts)
    wanted_variance = max(ordinary_variance, EMBEDDING_COLUMNS * typical_variance)
    embedding_blocks = []
    for vectors in sample.embeddings:
        block, scaled = fit_block(vectors, metric != "euclidean", scale is True)
        if sample.n_columns > 1 and (variance := float(_variances(scaled).sum())):
            block = block._replace(weight=(wanted_variance / variance) ** 0.5)
        embedding_blocks.append(block)
        parts.append(scaled * np.float32(block.weight))
    return Space(number_block, level_weight, tuple(embedding_blocks), categories=kept_categories), parts


def _indicators(features: Features, kept: Array | None, weight: float) -> list[Matrix]:
    """The part for the `kept` categories, (n_rows, their levels), in a list that is empty without any."""
    if features.categories is None:
        return []
    categories = Categories(features.categories, features.n_levels)
    if kept is not None and len(kept) < categories.n_columns:
        n_levels = tuple(categories.n_levels[position] for position in kept)
        categories = Categories(categories.codes[:, kept], n_levels)
    if not categories.n_columns:
        return []
    indicators = categories.indicators() * np.float32(weight)
    return [indicators.toarray() if indicators.shape[1] <= FEW_LEVELS else indicators]


def _side_by_side(parts: list[Matrix]) -> Matrix:
    """Join the parts' columns. The result is sparse if any part is."""
    parts = [part for part in parts if part.shape[1]]
    if len(parts) == 1:
        return parts[0]
    if any(map(sparse.issparse, parts)):
        return sparse.hstack([sparse.csr_array(part) for part in parts], "csr")
    return np.hstack(parts)


def _variances(rows: Matrix) -> Array:
    """The variance of each column, of shape (n_columns,)."""
    if sparse.issparse(rows):
        return np.asarray(np.maximum((rows * rows).mean(axis=0) - rows.mean(axis=0) ** 2, 0))
    return np.asarray((rows - rows[0]).var(axis=0, dtype=np.float64))  # exactly 0 for a constant column
