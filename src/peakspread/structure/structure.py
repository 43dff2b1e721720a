"""All that is built from the features alone: landmarks, their graph, its cells and the center graphs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.model.assignment import Anchors
from peakspread.numerics.arrays import Array, Matrix, Sparse
from peakspread.numerics.sampling import POOL_SIZE, spread_rows
from peakspread.numerics.threads import map_blocks, map_each
from peakspread.structure.clusters import Cells
from peakspread.structure.coarsening import between_cells, find_cells, membership
from peakspread.structure.design import Design, Rows, fit_design
from peakspread.structure.embedding_graph import EmbeddingGraph, build_embedding_graph
from peakspread.structure.gaps import usual_values
from peakspread.structure.graph import Graph, affinity_graph, neighbor_count, neighbor_graphs, ties
from peakspread.structure.landmark_index import Found, LandmarkIndex, reach_of
from peakspread.structure.landmarks import Landmarks, choose_landmarks, sample_size
from peakspread.structure.near_copies import merge_near_copies
from peakspread.structure.neighbors import FEW_COLUMNS, find_neighbors
from peakspread.structure.neighbors.pairwise import Pairwise, distinct_lines, typical_distance
from peakspread.structure.space import Space, fit_space, space_sample_size

N_ANCHORS = 5
MAX_TIED = 2500
PAIRWISE = ("precomputed", "affinity")


@dataclass(frozen=True, eq=False)
class Structure:
    """Labels attach later, so one structure serves any labeling of the same rows."""

    pool: Features
    device: str
    index: LandmarkIndex
    design: Design | None  # None for a matrix of distances or affinities
    points: Array  # of the pool
    anchors: Anchors  # of the pool
    landmarks: Landmarks
    walk: Sparse  # one step from a landmark to its neighbors; each line sums to 1, or is empty
    cells: Cells  # of the landmarks
    center_graphs: list[Graph]
    cell_sizes: Array
    cell_means: Array
    parts: Array  # each cell's connected part of the graph

    @cached_property
    def ties(self) -> tuple[Array, Array]:
        """The largest cells, and how well a label in each would reach the others through the graphs."""
        cells, graphs = np.sort(np.argsort(-self.cell_sizes, stable=True)[:MAX_TIED]), self.center_graphs
        return cells, np.sum(map_each(lambda graph: ties(graph.links, cells), graphs), axis=0)

    @cached_property
    def cell_scatter(self) -> Array:
        """The mean squared distance of each cell's rows from its mean."""
        points, counts = self.landmarks.points, self.landmarks.counts
        squares = np.bincount(self.cells.of_row, counts * np.einsum("ij,ij->i", points, points, dtype=float))
        return np.asarray(squares / self.cell_sizes - np.square(self.cell_means).sum(axis=1))

    @property
    def centers(self) -> Array:
        """The pool position of each cell's density peak."""
        return np.asarray(self.landmarks.rows[self.cells.centers])

    @property
    def found(self) -> Found:
        return Found(self.points, self.anchors)

    @cached_property
    def embedding_graph(self) -> EmbeddingGraph:
        """Only for a pool that has embeddings."""
        return build_embedding_graph(self.pool, self.landmarks.rows, self.device)

    def rows(self, places: Array) -> tuple[Rows, Anchors]:
        """The pool's rows at these positions, and their anchors."""
        points, anchors = self.found.part(places)
        return Rows(self.pool[places], points, self.design), anchors

    def locate(self, features: Features, places: Array) -> tuple[Array, Array]:
        """Return each row's nearest landmark, and whether it lies exactly there.

        `places` are the rows' positions in the pool. Only those with −1 are searched for.
        """
        nearest, outside = self.anchors.landmarks[places, 0], np.flatnonzero(places < 0)
        if len(outside):
            nearest[outside] = self.index.anchor(features[outside], self.device).landmarks[:, 0]
        sampled = self.landmarks.sampled
        return nearest, sampled.take(np.searchsorted(sampled, places), mode="clip") == places

    def reached_from(self, cells: Array) -> Array:
        """Mark the cells that have a path to one of `cells`."""
        reached_parts = np.zeros(len(self.parts), bool)
        reached_parts[self.parts[cells]] = True
        return np.asarray(reached_parts[self.parts])


def build_structure(
    pool: Features, metric: str = "auto", scale: bool | str = "auto", device: str = "cpu"
) -> Structure:
    """Build all that needs no labels from a bounded sample of the table.

    `metric` is one that `fit_space` takes, or one of `PAIRWISE`; the pool is then a square matrix.
    """
    if not len(pool) or not pool.width:
        raise InputError("There is nothing to learn from: the table needs at least one row and one column.")
    if metric in PAIRWISE:
        design, points = None, np.empty((len(pool), 0), np.float32)
        index, landmarks, graphs = _link_pairs(pool.numbers, affinities=metric == "affinity")
        anchors = index.anchor(pool, device, (landmarks.sampled, landmarks.of_sampled))
    else:
        sample = pool[spread_rows(len(pool), space_sample_size(pool, large=len(pool) >= POOL_SIZE))]
        space, block_size = fit_space(sample, metric, scale), 256 + 2**21 // (pool.width + 128)
        points = np.concatenate(map_blocks(lambda block: space.embed(pool[block]), len(pool), block_size))
        design = fit_design(pool, points, space)
        index, landmarks, graphs = _link_points(
            points, sample_size(pool, space, points.shape[1]), space, device
        )
        index = replace(index, usual=usual_values(sample, space.numbers.scaling.limits))
        anchors = index.anchor(pool, device, (landmarks.sampled, landmarks.of_sampled), points)
    # Where the landmarks are only a sample, finer cells would cost time and tell no more.
    cells = find_cells(graphs[-1].links, points.shape[1] if 2 * len(landmarks.sampled) > len(pool) else 0)
    center_graphs = map_each(lambda graph: Graph(between_cells(graph.links, cells), graph.shift), graphs)
    sizes = np.bincount(cells.of_row, landmarks.counts)
    return Structure(
        pool,
        device,
        index,
        design,
        points,
        anchors,
        landmarks,
        _walk(graphs),
        cells,
        center_graphs,
        sizes,
        cell_means=membership(cells, landmarks.counts.astype(np.float32)) @ landmarks.points / sizes[:, None],
        parts=connected_components(center_graphs[-1].links, directed=False)[1],
    )


def _link_points(
    points: Array, size: int, space: Space, device: str
) -> tuple[LandmarkIndex, Landmarks, list[Graph]]:
    landmarks = choose_landmarks(points, size, device)
    while True:
        points = landmarks.points
        # In few dimensions the nearest landmark is close enough to speak alone.
        n_anchors = 1 if points.shape[1] <= FEW_COLUMNS else min(N_ANCHORS, len(points))
        index = LandmarkIndex(space, points, np.empty(0), n_anchors)
        neighbors = find_neighbors(index.searcher(device), points, neighbor_count(*points.shape) + 1)
        if (merged := merge_near_copies(landmarks, neighbors)) is None:
            break
        landmarks = merged
    return replace(index, reach=reach_of(neighbors)), landmarks, neighbor_graphs(neighbors, landmarks.counts)


def _link_pairs(X: Matrix, affinities: bool) -> tuple[LandmarkIndex, Landmarks, list[Graph]]:
    """Build from a square matrix of distances or affinities. Every distinct row is a landmark."""
    every = np.arange(X.shape[0])
    rows, group, counts = (every, every, np.ones(len(every))) if affinities else distinct_lines(X)
    landmarks = Landmarks(np.empty((len(rows), 0), np.float32), rows, counts.astype(float), every, group)
    if affinities:
        X = sparse.csr_array(X, dtype=np.result_type(X.dtype, np.float32))
        X = X - sparse.diags_array(X.diagonal())  # self-links, as in 1 / distance, may dwarf the others
        pairwise = Pairwise(True, float(X.max()) or 1.0)
        graphs = [affinity_graph(X / pairwise.unit)]
        reach = np.full(len(rows), np.finfo(np.float32).max)
    else:
        X, columns = (X, None) if len(rows) == len(every) else (X[np.ix_(rows, rows)], rows)
        pairwise = Pairwise(False, typical_distance(X), columns)
        width = int(np.diff(X.indptr).max()) if sparse.issparse(X) else len(rows)
        neighbors = find_neighbors(pairwise, X, min(neighbor_count(len(rows), 0), width) + 1)
        graphs = neighbor_graphs(neighbors, landmarks.counts)
        reach = 4 * np.where(np.isinf(neighbors.squared), 0, neighbors.squared).max(axis=1)
    return LandmarkIndex(pairwise, landmarks.points, reach, min(N_ANCHORS, len(rows))), landmarks, graphs


def _walk(graphs: list[Graph]) -> Sparse:
    """Average the steps on graphs that have the same links with different weights."""
    walk = graphs[0].links.copy()
    ones, lengths = np.ones(walk.shape[0], np.float32), np.diff(walk.indptr)
    walk.data = sum(
        links.data / np.repeat(len(graphs) * (links @ ones) + np.float32(1e-30), lengths)
        for links, _ in graphs
    )
    return walk
