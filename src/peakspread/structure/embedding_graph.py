"""One column of texts or vectors in its own principal components, with plain neighbor graphs on them.

The main graph has few components and drops one-way links, which suits tables. Texts do better with neither,
so they get graphs of their own between the same *landmarks*, the sampled rows that stand for the table: one
by their meaning, and one by their n-grams. `views.py` explains the terms.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.features import Embedding, Text
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors import exact_index, fast_index, find_neighbors
from peakspread.structure.views import Views, ngrams_of, openings_of, unit_length, vectors_of
from peakspread.structure.vocabulary import Vocabulary, fit_vocabulary

MAX_AXES = 384
CONTEXT_AXES = 128  # the context uses only the strongest axes
N_TOPICS = 128
SAMPLE_SIZE = 6000  # the landmarks from which the axes are found
EMPHASIS_POWER = 0.25
WHITENING = 0.5  # neighbors should agree in detail, and not only in the broad topic
MAX_EXACT = 25_000  # rows; to compare all pairs of more would take a good part of the time to embed them
N_NEIGHBORS = 10
ROWS_A_NEIGHBOR = 40  # a small table gets fewer neighbors, since ten would span its classes
CONTEXT_STEPS = 6
CONTEXT_REACH = 0.9  # the share that each step takes from the neighbors
BLOCK_SIZE = 4096


class EmbeddingGraph(NamedTuple):
    """The landmarks' views and links, and what it takes to give other rows the same views."""

    axes: Array  # (length, n_axes) of the embedding, strongest first
    emphasis: Array  # (n_axes,) each axis's weight in the meaning. Classes mostly differ along strong ones
    mean_opening: Array  # (opening_length,)
    vocabulary: Vocabulary
    topic_axes: Array  # (n_ngrams, n_topics)
    mean_topics: Array  # (n_topics,)
    landmarks: Views
    topics: Array  # (n_landmarks, n_topics) less their mean
    moments: Array  # the mean of x xᵀ over the landmarks, where x is the coordinates, opening and topics
    # (n_landmarks, n_landmarks): one step of a random walk; each row sums to 1, or is empty.
    walk: Sparse
    ngram_walk: Sparse

    def meaning(self, coordinates: Array) -> Array:
        """Weigh (n_rows, n_axes) `coordinates` by the emphasis, and scale each row to length 1."""
        return unit_length(coordinates * self.emphasis)

    def of_rows(self, block: Embedding, nearest_landmarks: Array) -> Views:
        """The views of any rows. Each borrows the contexts of its nearest landmark."""
        return Views(
            coordinates=vectors_of(block) @ self.axes,
            context=self.landmarks.context[nearest_landmarks],
            openings=openings_of(block) - self.mean_opening,
            ngrams=self.vocabulary.weigh(ngrams_of(block)).tfidf,
            ngram_context=self.landmarks.ngram_context[nearest_landmarks],
        )

    def of_names(self, vectors: Array) -> Views:
        """The views of class names, given as (n_names, length) `vectors`.

        A name is its own context, and has neither an opening nor n-grams.
        """
        n_names = len(vectors)
        coordinates = unit_length(vectors) @ self.axes
        return Views(
            coordinates=coordinates,
            context=unit_length(self.meaning(coordinates)[:, :CONTEXT_AXES]),
            openings=np.zeros((n_names, len(self.mean_opening)), np.float32),
            ngrams=sparse.csr_array((n_names, len(self.vocabulary)), dtype=np.float32),
            ngram_context=np.zeros((n_names, len(self.mean_topics)), np.float32),
        )


def merits_graph(block: Embedding) -> bool:
    """Whether the pool's `block` holds texts, or else an encoder's vectors, which all have one length.

    Other lists, such as pixels, are better left to the main graph. So is a large table of ready vectors, on
    which the gain is not worth a second graph.
    """
    if isinstance(block, Text):
        return True
    if len(block) > MAX_EXACT:
        return False
    lengths = np.linalg.norm(block.vectors[spread_rows(len(block), 1000)], axis=1)
    lengths = lengths[lengths > 0]
    return bool(len(lengths) and np.ptp(lengths) < 0.05 * lengths.max())


def build_embedding_graph(landmarks: Embedding, device: str) -> EmbeddingGraph:
    """Build the graphs between the `landmarks`, which are the rows of one column's block."""
    n_landmarks = len(landmarks)
    sample = landmarks[spread_rows(n_landmarks, SAMPLE_SIZE)]
    axes, emphasis = _principal_axes(vectors_of(sample))
    mean_opening = openings_of(sample).mean(axis=0)

    vocabulary = fit_vocabulary(ngrams_of(landmarks))
    ngrams = vocabulary.weigh(ngrams_of(landmarks)).tfidf
    topic_axes = _topic_axes(ngrams)
    mean_topics = np.asarray(ngrams.mean(axis=0), np.float32) @ topic_axes

    def project(block: slice) -> tuple[Array, Array]:
        """Return the landmarks' coordinates, openings and topics side by side, and their outer products."""
        some = landmarks[block]
        parts = [
            vectors_of(some) @ axes,
            openings_of(some) - mean_opening,
            ngrams[block] @ topic_axes - mean_topics,
        ]
        projected = np.hstack(parts)
        return projected, projected.T @ projected

    projected_blocks, outer_products = zip(*map_blocks(project, n_landmarks, BLOCK_SIZE), strict=True)
    ends = np.cumsum([len(emphasis), len(mean_opening)])
    coordinates, openings, topics = np.hsplit(np.concatenate(projected_blocks), ends)

    walk = _neighbor_walk(coordinates / emphasis**WHITENING, device)
    broad_meaning = unit_length((coordinates * emphasis)[:, :CONTEXT_AXES])
    ngram_walk = _neighbor_walk(topics, device)
    views = Views(
        coordinates=coordinates,
        context=_diffused(broad_meaning, walk),
        openings=openings,
        ngrams=ngrams,
        ngram_context=_diffused(unit_length(topics), ngram_walk),
    )
    return EmbeddingGraph(
        axes=axes,
        emphasis=emphasis,
        mean_opening=mean_opening,
        vocabulary=vocabulary,
        topic_axes=topic_axes,
        mean_topics=mean_topics,
        landmarks=views,
        topics=topics,
        moments=np.sum(outer_products, axis=0) / n_landmarks,
        walk=walk,
        ngram_walk=ngram_walk,
    )


def step(walk: Sparse, table: Array) -> Array:
    """Return `walk @ table`, worked out on all threads. Each row gets the mean of its neighbors' rows."""
    return np.concatenate(map_blocks(lambda block: walk[block] @ table, walk.shape[0], BLOCK_SIZE))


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
    mean_variance = np.square(centered).sum() / max(n_columns, 1) + np.float32(1e-30)
    emphasis = (1 + variances.clip(0) / mean_variance) ** EMPHASIS_POWER
    # `eigh` puts the weakest first.
    return np.ascontiguousarray(axes[:, ::-1][:, :MAX_AXES]), emphasis[::-1][:MAX_AXES]


def _topic_axes(ngrams: Sparse) -> Array:
    """The (n_ngrams, n_topics) principal axes of TF-IDF rows, which is latent semantic analysis.

    They are sought in a random subspace of the rows that was turned twice toward the strong axes.
    """
    n_rows, n_ngrams = ngrams.shape
    n_topics = min(N_TOPICS, n_rows - 1, n_ngrams)
    if not n_topics:
        return np.empty((n_ngrams, 0), np.float32)
    by_ngram = sparse.csr_array(ngrams.T)
    basis = np.random.default_rng(0).standard_normal((n_ngrams, n_topics), np.float32)
    for _ in range(2):
        of_rows = step(ngrams, basis)
        basis = step(by_ngram, _orthonormal(of_rows - of_rows.mean(axis=0)))
    return _orthonormal(basis)


def _orthonormal(vectors: Array) -> Array:
    """Orthogonal columns of length 1 that span those of `vectors`, less any that are mere rounding errors."""
    variances, rotation = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    is_real = variances > 1e-5 * variances.max(initial=1e-3)
    return np.asarray(vectors @ (rotation[:, is_real] / np.sqrt(variances[is_real])).astype(np.float32))


def _neighbor_walk(coordinates: Array, device: str) -> Sparse:
    """Link each row to its nearest by cosine, both ways. Return the (n_rows, n_rows) transition matrix."""
    n_rows, n_axes = coordinates.shape
    if not n_axes:
        return sparse.csr_array((n_rows, n_rows), dtype=np.float32)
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
