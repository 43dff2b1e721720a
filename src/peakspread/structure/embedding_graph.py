"""A table's embeddings in their own principal components, with a plain neighbor graph on them.

The main graph has few components and drops one-way links, which suits tables. Texts do better with neither,
so they get this second graph between the same *landmarks*, the sampled rows that stand for the table.

A text is seen in three *views*. Its *meaning* is its embedding, with the strong axes stressed. Its *context*
is the mean meaning of its neighborhood. Its *opening* is a second, shorter vector that says how it begins.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.features import Features
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors import exact_index, fast_index, find_neighbors

MAX_AXES = 384
CONTEXT_AXES = 128  # the context uses only the strongest axes
SAMPLE_SIZE = 6000  # the landmarks from which the axes are found
EMPHASIS_POWER = 0.25
WHITENING = 0.5  # neighbors should agree in detail, and not only in the broad topic
MAX_EXACT = 25_000  # rows; to compare all pairs of more would take a good part of the time to embed them
N_NEIGHBORS = 10
ROWS_A_NEIGHBOR = 40  # a small table gets fewer neighbors, since ten would span its classes
CONTEXT_STEPS = 6
CONTEXT_REACH = 0.9  # the share that each step takes from the neighbors
BLOCK_SIZE = 4096


def unit_length(vectors: Array) -> Array:
    """Scale each row to length 1, as float32. A row of zeros or of NaN becomes zeros."""
    vectors = np.nan_to_num(np.asarray(vectors, np.float32))
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-30))
    return np.asarray(vectors / lengths[:, None])


def joined(features: Features) -> Array:
    """The rows' embeddings side by side, each of unit length: (n_rows, the embeddings' columns)."""
    return np.hstack([unit_length(vectors) for vectors in features.embeddings])


def openings_of(features: Features) -> Array:
    """The rows' openings at unit length: (n_rows, opening_length). That length is 0 if there are none."""
    if features.openings is None:
        return np.empty((len(features), 0), np.float32)
    return unit_length(features.openings)


class Views(NamedTuple):
    """The three views of some rows. `EmbeddingGraph.meaning` turns the coordinates into the meaning."""

    coordinates: Array  # (n_rows, n_axes) on the principal axes, not centered
    context: Array  # (n_rows, at most CONTEXT_AXES) of unit length
    openings: Array  # (n_rows, opening_length) less the mean opening

    def take(self, rows: slice | Array) -> "Views":
        """The views of only these rows."""
        return Views(*(view[rows] for view in self))


class EmbeddingGraph(NamedTuple):
    """The landmarks' views and links, and what it takes to give other rows the same views."""

    axes: Array  # (the embeddings' columns, n_axes), strongest first
    emphasis: Array  # (n_axes,) each axis's weight in the meaning. Classes mostly differ along strong ones
    mean_opening: Array  # (opening_length,)
    landmarks: Views
    moments: Array  # the mean of x xᵀ over the landmarks, where x is the coordinates and then the opening
    walk: Sparse  # (n_landmarks, n_landmarks): one step of a random walk; each row sums to 1, or is empty

    def meaning(self, coordinates: Array) -> Array:
        """Weigh (n_rows, n_axes) `coordinates` by the emphasis, and scale each row to length 1."""
        return unit_length(coordinates * self.emphasis)

    def of_rows(self, features: Features, nearest_landmarks: Array) -> Views:
        """The views of any rows. Each borrows the context of its nearest landmark."""
        return Views(
            coordinates=joined(features) @ self.axes,
            context=self.landmarks.context[nearest_landmarks],
            openings=openings_of(features) - self.mean_opening,
        )

    def of_names(self, vectors: Array) -> Views:
        """The views of class names, given as (n_names, length) `vectors` of the first embedding.

        A name is its own context, and has no opening.
        """
        n_names, length = vectors.shape
        coordinates = unit_length(vectors) @ self.axes[:length]
        context = unit_length(self.meaning(coordinates)[:, :CONTEXT_AXES])
        return Views(coordinates, context, np.zeros((n_names, len(self.mean_opening)), np.float32))


def build_embedding_graph(pool: Features, rows: Array, device: str) -> EmbeddingGraph:
    """Build the graph between the landmarks, whose positions in the `pool` are `rows`."""
    sample = pool[rows[spread_rows(len(rows), SAMPLE_SIZE)]]
    axes, emphasis = _principal_axes(joined(sample))
    mean_opening = openings_of(sample).mean(axis=0)

    def project(block: slice) -> tuple[Array, Array]:
        """Return the landmarks' coordinates and openings side by side, and their sum of outer products."""
        features = pool[rows[block]]
        projected = np.hstack([joined(features) @ axes, openings_of(features) - mean_opening])
        return projected, projected.T @ projected

    projected_blocks, outer_products = zip(*map_blocks(project, len(rows), BLOCK_SIZE), strict=True)
    coordinates, openings = np.hsplit(np.concatenate(projected_blocks), [len(emphasis)])
    moments = np.sum(outer_products, axis=0) / len(rows)

    walk = _neighbor_walk(coordinates / emphasis**WHITENING, device)
    broad_meaning = unit_length((coordinates * emphasis)[:, :CONTEXT_AXES])
    context = _diffused(broad_meaning, walk)
    return EmbeddingGraph(axes, emphasis, mean_opening, Views(coordinates, context, openings), moments, walk)


def step(walk: Sparse, table: Array) -> Array:
    """Replace each row of the (n_landmarks, n_columns) `table` by the mean of its neighbors' rows."""
    return np.concatenate(map_blocks(lambda block: walk[block] @ table, len(table), BLOCK_SIZE))


def _principal_axes(vectors: Array) -> tuple[Array, Array]:
    """Return the (n_columns, n_axes) principal axes of `vectors`, strongest first, and their emphasis."""
    n_rows, n_columns = vectors.shape
    centered = vectors - vectors.mean(axis=0)
    if n_columns <= 2 * MAX_AXES:
        variances, axes = np.linalg.eigh(centered.T @ centered)
    else:
        # Search a random subspace, turned once toward the strong axes (Halko, Martinsson and Tropp 2011).
        probes = np.random.default_rng(0).standard_normal((n_rows, MAX_AXES), np.float32)
        basis, _ = np.linalg.qr(vectors.T @ (vectors @ (vectors.T @ probes)))
        variances, rotation = np.linalg.eigh((centered @ basis).T @ (centered @ basis))
        axes = basis @ rotation
    mean_variance = np.square(centered).sum() / n_columns + np.float32(1e-30)
    emphasis = (1 + variances.clip(0) / mean_variance) ** EMPHASIS_POWER
    # `eigh` puts the weakest first.
    return np.ascontiguousarray(axes[:, ::-1][:, :MAX_AXES]), emphasis[::-1][:MAX_AXES]


def _neighbor_walk(coordinates: Array, device: str) -> Sparse:
    """Link each row to its nearest by cosine, both ways. Return the (n_rows, n_rows) transition matrix."""
    n_rows = len(coordinates)
    n_neighbors = min(N_NEIGHBORS, n_rows // ROWS_A_NEIGHBOR)
    points = unit_length(coordinates - coordinates.mean(axis=0))
    index = exact_index(points) if n_rows <= MAX_EXACT else fast_index(points, device)
    neighbors = find_neighbors(index, points, n_neighbors + 1)  # each row also finds itself

    is_link = (neighbors.rows != np.arange(n_rows)[:, None]) & np.isfinite(neighbors.squared)
    sources = np.nonzero(is_link)[0]
    targets = neighbors.rows[is_link]
    one_way = sparse.csr_array((np.ones(len(sources), np.float32), (sources, targets)), (n_rows, n_rows))
    links = one_way + one_way.T
    degrees = links.sum(axis=1).clip(1)
    return sparse.csr_array(sparse.diags_array(1 / degrees) @ links, dtype=np.float32)


def _diffused(start: Array, walk: Sparse) -> Array:
    """Smooth the rows of `start` by a random walk with restarts, and scale them to length 1."""
    table = start
    for _ in range(CONTEXT_STEPS):
        table = (1 - CONTEXT_REACH) * start + CONTEXT_REACH * step(walk, table)
    return unit_length(table)
