"""The structure of a table: all that can be known of it without a label.

The *pool* is the bounded sample of rows that fitting sees. The *landmarks* are the pool's rows that the
graphs link. A *cluster* is a density peak, its *center*, with the landmarks that follow it. Summing the links
between clusters gives the small *cluster graphs* on which labels spread.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from peakspread.features import Embedding, Features
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.threads import map_each
from peakspread.structure.clusters import Clusters
from peakspread.structure.design import Design
from peakspread.structure.embedding_graph import EmbeddingGraph, build_embedding_graph
from peakspread.structure.graph import Graph, ties
from peakspread.structure.landmark_index import Anchors, LandmarkIndex
from peakspread.structure.landmarks import Landmarks
from peakspread.structure.neighbors import FEW_COLUMNS
from peakspread.structure.placed_rows import PlacedRows
from peakspread.structure.space import Space

MAX_TIED_CLUSTERS = 2500


@dataclass(frozen=True, eq=False)
class Structure:
    """Labels attach later, so one structure serves any labeling of the same rows."""

    pool: Features
    n_rows: int  # of the table that the pool stands for
    device: str
    index: LandmarkIndex
    design: Design | None  # None for a matrix of distances or affinities
    points: Array  # (n_pool, n_components)
    anchors: Anchors  # of the pool
    landmarks: Landmarks
    walk: Sparse  # (n_landmarks, n_landmarks): one step of a random walk; each row sums to 1, or is empty
    clusters: Clusters  # of the landmarks
    cluster_graphs: list[Graph]
    cluster_sizes: Array  # (n_clusters,) in sampled rows
    cluster_means: Array  # (n_clusters, n_components)
    components: Array  # (n_clusters,) the connected component of the graph that holds each cluster
    _embedding_graphs: dict[int, EmbeddingGraph] = field(default_factory=dict)

    @property
    def centers(self) -> Array:
        """The pool position of each cluster's density peak."""
        return np.asarray(self.landmarks.rows[self.clusters.centers])

    @property
    def is_low_dimensional(self) -> bool:
        """Whether the landmarks fill their space so densely that gaps between classes are plain to see."""
        return bool(0 < self.points.shape[1] <= FEW_COLUMNS)

    @property
    def is_scaled(self) -> bool:
        """Whether the number columns had to be brought to one scale."""
        space = self.index.space
        return isinstance(space, Space) and space.numbers.scaling.compress

    @property
    def has_one_unit(self) -> bool:
        """Whether all columns are numbers that needed no scaling, as coordinates and pixels are."""
        return len(self.pool.blocks) == 1 and not self.is_scaled

    @cached_property
    def ties(self) -> tuple[Array, Array]:
        """The largest clusters, and a square table of how well a label in each would reach the others."""
        largest = np.sort(np.argsort(-self.cluster_sizes, stable=True)[:MAX_TIED_CLUSTERS])
        by_graph = map_each(lambda graph: ties(graph.links, largest), self.cluster_graphs)
        return largest, np.sum(by_graph, axis=0)

    @cached_property
    def cluster_scatter(self) -> Array:
        """The mean squared distance of each cluster's rows from its mean."""
        points = self.landmarks.points
        squared_lengths = np.einsum("ij,ij->i", points, points, dtype=float)
        sums = np.bincount(self.clusters.of_row, self.landmarks.counts * squared_lengths)
        return np.asarray(sums / self.cluster_sizes - np.square(self.cluster_means).sum(axis=1))

    def embedding_graph(self, column: int) -> EmbeddingGraph:
        """The graph of the block at this position among the pool's embeddings. It is built once."""
        if column not in self._embedding_graphs:
            landmarks = self.pool.blocks_of(Embedding)[column][self.landmarks.rows]
            self._embedding_graphs[column] = build_embedding_graph(landmarks, self.device)
        return self._embedding_graphs[column]

    def pool_rows(self, places: Array | slice = slice(None)) -> PlacedRows:
        """The pool's rows at these positions; by default all of them."""
        anchors = self.anchors.take(places)
        return PlacedRows(
            self.pool[places], self.index, self.design, self.device, self.points[places], anchors
        )

    def place(self, features: Features) -> PlacedRows:
        """Any rows that have the pool's columns."""
        return PlacedRows(features, self.index, self.design, self.device)

    def nearest_landmarks(self, features: Features, places: Array) -> Array:
        """Each row's nearest landmark. `places` are the rows' positions in the pool, or −1 outside it."""
        nearest = self.anchors.nearest[places]
        outside = np.flatnonzero(places < 0)
        if len(outside):
            nearest[outside] = self.place(features[outside]).anchors.nearest
        return np.asarray(nearest)

    def reached_from(self, clusters: Array) -> Array:
        """Mark the clusters that have a path to one of these `clusters`."""
        is_reached = np.zeros(len(self.components), bool)
        is_reached[self.components[clusters]] = True
        return np.asarray(is_reached[self.components])
