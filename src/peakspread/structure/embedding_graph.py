"""A table's embeddings in their own principal components, with a plain neighbor graph on them.

The main graph has few components and drops one-way links, which suits tables. Texts do better with neither.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.features import Features
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors import exact_index, fast_index, find_neighbors

MAX_AXES, CONTEXT_AXES = 384, 128
SAMPLE_SIZE = 6000
WHITENING = 0.5  # neighbors should agree in detail, and not only in the broad topic
MAX_EXACT = 25_000  # rows; to compare all pairs of more would take a good part of the time to embed them
N_NEIGHBORS, ROWS_A_NEIGHBOR = 10, 40  # in a small table, so many neighbors would span the classes
CONTEXT_STEPS, CONTEXT_REACH = 6, 0.9  # the second is the share that each step takes from the neighbors


def unit_length(vectors: Array) -> Array:
    """Scale each line to length 1, as float32. One of zeros or of NaN becomes zeros."""
    vectors = np.nan_to_num(np.asarray(vectors, np.float32))
    return np.asarray(vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-30))[:, None])


def joined(features: Features) -> Array:
    """The embeddings side by side, each of unit length."""
    return np.hstack([unit_length(part) for part in features.embeddings])


def openings_of(features: Features) -> Array:
    return unit_length(np.empty((len(features), 0)) if features.openings is None else features.openings)


class Views(NamedTuple):
    """Three ways to see some rows."""

    coordinates: Array  # on the principal axes, not centered
    context: Array  # of unit length: the mean meaning of a row's neighborhood
    openings: Array  # centered

    def take(self, rows: slice | Array) -> "Views":
        return Views(*(part[rows] for part in self))


class EmbeddingGraph(NamedTuple):
    axes: Array  # (the embeddings' columns, n_axes), strongest first
    emphasis: Array  # of each axis. Classes mostly differ along the strong ones
    mean_opening: Array
    landmarks: Views
    moments: Array  # the landmarks' mean outer product of coordinates and openings
    walk: Sparse  # one step from a landmark to its neighbors

    def meaning(self, coordinates: Array) -> Array:
        return unit_length(coordinates * self.emphasis)

    def of_rows(self, features: Features, nearest_landmarks: Array) -> Views:
        context = self.landmarks.context[nearest_landmarks]
        return Views(joined(features) @ self.axes, context, openings_of(features) - self.mean_opening)

    def of_names(self, vectors: Array) -> Views:
        """A name is a vector in the first embedding. It is its own context, and has no opening."""
        coordinates = unit_length(vectors) @ self.axes[: vectors.shape[1]]
        context = unit_length(self.meaning(coordinates)[:, :CONTEXT_AXES])
        return Views(coordinates, context, np.zeros((len(vectors), len(self.mean_opening)), np.float32))


def build_embedding_graph(pool: Features, rows: Array, device: str) -> EmbeddingGraph:
    """`rows` are the landmarks' positions in the pool."""
    sample = pool[rows[spread_rows(len(rows), SAMPLE_SIZE)]]
    axes, emphasis = _principal_axes(joined(sample))
    mean_opening = openings_of(sample).mean(axis=0)

    def place(block: slice) -> tuple[Array, Array]:
        features = pool[rows[block]]
        lines = np.hstack([joined(features) @ axes, openings_of(features) - mean_opening])
        return lines, lines.T @ lines

    lines, moments = zip(*map_blocks(place, len(rows), 4096), strict=True)
    coordinates, openings = np.hsplit(np.concatenate(lines), [len(emphasis)])
    walk = _neighbor_walk(coordinates / emphasis**WHITENING, device)
    context = _diffused(unit_length((coordinates * emphasis)[:, :CONTEXT_AXES]), walk)
    views = Views(coordinates, context, openings)
    return EmbeddingGraph(axes, emphasis, mean_opening, views, np.sum(moments, axis=0) / len(rows), walk)


def step(walk: Sparse, table: Array) -> Array:
    """Give each landmark the mean of its neighbors' lines."""
    return np.concatenate(map_blocks(lambda block: walk[block] @ table, len(table), 4096))


def _principal_axes(vectors: Array) -> tuple[Array, Array]:
    centered = vectors - vectors.mean(axis=0)
    if centered.shape[1] <= 2 * MAX_AXES:
        variances, axes = np.linalg.eigh(centered.T @ centered)
    else:  # in a random subspace, turned once toward the strong axes (Halko, Martinsson and Tropp 2011)
        probes = np.random.default_rng(0).standard_normal((len(vectors), MAX_AXES), np.float32)
        basis = np.linalg.qr(vectors.T @ (vectors @ (vectors.T @ probes)))[0]
        variances, rotation = np.linalg.eigh((centered @ basis).T @ (centered @ basis))
        axes = basis @ rotation
    typical = np.square(centered).sum() / centered.shape[1] + np.float32(1e-30)
    emphasis = (1 + variances.clip(0) / typical) ** 0.25
    return np.ascontiguousarray(axes[:, ::-1][:, :MAX_AXES]), emphasis[::-1][:MAX_AXES]


def _neighbor_walk(coordinates: Array, device: str) -> Sparse:
    """Link each row to its nearest by cosine, both ways, and with equal weights."""
    points, n_rows = unit_length(coordinates - coordinates.mean(axis=0)), len(coordinates)
    own, k = np.arange(n_rows)[:, None], min(N_NEIGHBORS, n_rows // ROWS_A_NEIGHBOR)
    index = exact_index(points) if n_rows <= MAX_EXACT else fast_index(points, device)
    found, squared = find_neighbors(index, points, k + 1)
    linked = (found != own) & np.isfinite(squared)
    ends = np.nonzero(linked)[0], found[linked]
    links = sparse.csr_array((np.ones(len(ends[0]), np.float32), ends), (n_rows, n_rows))
    links = links + links.T
    return sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1).clip(1)) @ links, dtype=np.float32)


def _diffused(start: Array, walk: Sparse) -> Array:
    table = start
    for _ in range(CONTEXT_STEPS):
        table = (1 - CONTEXT_REACH) * start + CONTEXT_REACH * step(walk, table)
    return unit_length(table)
