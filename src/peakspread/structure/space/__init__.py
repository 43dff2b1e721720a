"""Turn encoded rows into the points between which distances are measured."""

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

CHUNK_CELLS = 2**17  # rows pass through all the steps in chunks that stay in the processor's cache
FEW_LEVELS = 256  # with more, looking up each level's point is faster than a product with its indicators
# An embedding weighs as much as all ordinary columns together, and as this many at the least. Its variance
# is spread over many directions, so at equal weight a single number would decide who is whose neighbor.
EMBEDDING_COLUMNS = 8


class Space(NamedTuple):
    """Float32 points with a bounded number of columns: weighted parts side by side, then projected."""

    numbers: Block
    level_weight: float = 1.0  # the value of a category's indicator
    embeddings: tuple[Block, ...] = ()
    basis: Array | None = None  # (the parts' columns, n_components)
    offset: Array | None = None
    sphere: float = 0.0  # points nearer the origin than this move onto the unit sphere
    categories: Array | None = None  # the positions of those that count; None for all

    def embed(self, features: Features) -> Array:
        """Return the rows' points, of shape (n, n_components)."""
        n_rows = max(len(features), 1)
        step = 64 + CHUNK_CELLS // features.width if self.numbers.columns is None else n_rows
        chunks = [self._project(self.parts(features[at : at + step])) for at in range(0, n_rows, step)]
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)

    def parts(self, features: Features) -> list[Matrix]:
        """The weighted numbers, indicators and embeddings, before the projection."""
        blocks = zip(self.embeddings, features.embeddings, strict=True)
        return [
            self.numbers.apply(features.numbers),
            *_indicators(features, self.categories, self.level_weight),
            *(block.apply(values) for block, values in blocks),
        ]

    def _project(self, parts: list[Matrix]) -> Array:
        if self.basis is None:
            rows = _side_by_side(parts)
            return np.asarray(rows.toarray() if sparse.issparse(rows) else rows)
        require_columns(self.basis.T, sum(part.shape[1] for part in parts))
        points, start = -np.asarray(self.offset), 0
        for part in parts:
            if part.shape[1]:
                points = product(part, self.basis[start : start + part.shape[1]]) + points
            start += part.shape[1]
        if self.sphere:
            points /= np.clip(lengths(points), 1e-6 * self.sphere, self.sphere)[:, None]
        return np.asarray(points)


def space_sample_size(features: Features, large: bool) -> int:
    """How many rows `fit_space` gets. More rows tell weaker components from noise."""
    if sparse.issparse(features.numbers):
        return 20_000  # each shows few of the columns
    if large and features.width >= WIDE:
        return int(
            np.clip(8_000_000 // features.width, 3_000, 20_000)
        )  # little, beside labeling such a table
    return int(np.clip(200_000 // features.width, 3_000, 10_000))


def fit_space(sample: Features, metric: str, scale: bool | str) -> Space:
    """Choose the scaling, the weights and the components from a sample of rows.

    `metric` is "euclidean", "cosine" or "auto", which compares only the embeddings by cosine.
    """
    space, parts = _weighted_parts(sample, metric, scale)
    rows = _side_by_side(parts)
    mean = np.asarray(rows.mean(axis=0), np.float32)
    # The variance of word counts is spread thinly, over more components than that of other data.
    components = fit_components(rows, mean, MAX_COMPONENTS * (2 if sparse.issparse(parts[0]) else 1))
    if components is None:
        return space
    basis = np.asarray(
        components.basis, np.float32, "C" if sparse.issparse(rows) else "F"
    )  # as `product` reads it
    space = space._replace(basis=basis, offset=mean @ basis)
    if components.many_factors:
        # Among many factors, direction tells more than length. Rows far outside the data stay far.
        space = space._replace(sphere=2 * float(lengths(space._project([rows[::4]])).max()))
    return space


def _weighted_parts(sample: Features, metric: str, scale: bool | str) -> tuple[Space, list[Matrix]]:
    """Weigh a category like a typical number column, whatever its levels, and an embedding as one block."""
    numbers, rows = fit_block(sample.numbers, metric == "cosine", scale)
    if not (sample.n_levels or sample.embeddings):
        return Space(numbers), [rows]
    variances = _variances(rows)
    n_varying = np.count_nonzero(variances)
    typical = float(variances.sum() / n_varying) if n_varying else 1.0
    kept = None
    if sample.categories is not None and sample.n_levels and not sparse.issparse(rows):
        others = [rows, *(np.nan_to_num(values[:, :WIDE]) for values in sample.embeddings)]
        kept = related_categories(sample.categories, np.hstack(others))
    parts = [rows, *_indicators(sample, kept, typical**0.5)]
    ordinary = sum(float(_variances(part).sum()) for part in parts)
    embeddings = []
    for values in sample.embeddings:
        block, rows = fit_block(values, metric != "euclidean", scale is True)
        if sample.n_columns > 1 and (variance := float(_variances(rows).sum())):
            block = block._replace(weight=(max(ordinary, EMBEDDING_COLUMNS * typical) / variance) ** 0.5)
        embeddings.append(block)
        parts.append(rows * np.float32(block.weight))
    return Space(numbers, typical**0.5, tuple(embeddings), categories=kept), parts


def _indicators(features: Features, kept: Array | None, weight: float) -> list[Matrix]:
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
    parts = [part for part in parts if part.shape[1]]
    if len(parts) == 1:
        return parts[0]
    if any(map(sparse.issparse, parts)):
        return sparse.hstack([sparse.csr_array(part) for part in parts], "csr")
    return np.hstack(parts)


def _variances(rows: Matrix) -> Array:
    if sparse.issparse(rows):
        return np.asarray(np.maximum((rows * rows).mean(axis=0) - rows.mean(axis=0) ** 2, 0))
    return np.asarray((rows - rows[0]).var(axis=0, dtype=np.float64))  # exactly 0 for a constant column
