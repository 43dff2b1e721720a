"""Build a table's structure: choose the landmarks, link them into graphs, and gather them into clusters."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.numerics.arrays import Array, Matrix, Sparse
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks, map_each
from peakspread.stages.sampling import POOL_SIZE
from peakspread.structure.coarsening import between_clusters, find_clusters, membership
from peakspread.structure.design import fit_design
from peakspread.structure.gaps import filled_shares
from peakspread.structure.graph import Graph, affinity_graph, neighbor_count, neighbor_graphs
from peakspread.structure.landmark_index import Anchors, LandmarkIndex, reach_of
from peakspread.structure.landmarks import Landmarks, choose_landmarks, sample_size
from peakspread.structure.near_copies import merge_near_copies
from peakspread.structure.neighbors import FEW_COLUMNS, find_neighbors
from peakspread.structure.neighbors.pairwise import Pairwise, group_identical_rows, typical_distance
from peakspread.structure.space import Space, fit_space, space_sample_size
from peakspread.structure.structure import Structure

N_ANCHORS = 5  # the landmarks whose results a row averages
PAIRWISE = ("precomputed", "affinity")


class _Linked(NamedTuple):
    landmark_index: LandmarkIndex
    landmarks: Landmarks
    graphs: list[Graph]  # between the landmarks. They have the same links, with different weights


def build_structure(
    pool: Features, metric: str = "auto", scale: bool | str = "auto", device: str = "cpu", n_rows: int = 0
) -> Structure:
    """Build all that needs no labels from the `pool`, a bounded sample of a table of `n_rows`.

    `metric` is one that `fit_space` takes, or one of `PAIRWISE`; the pool is then a square matrix.
    """
    if not len(pool) or not pool.width:
        raise InputError("There is nothing to learn from: the table needs at least one row and one column.")
    if metric in PAIRWISE:
        design = None
        points = np.empty((len(pool), 0), np.float32)
        link = _link_by_affinities if metric == "affinity" else _link_by_distances
        index, landmarks, graphs = link(pool.numbers)
    else:
        sample = pool[spread_rows(len(pool), space_sample_size(pool, large=len(pool) >= POOL_SIZE))]
        space = fit_space(sample, metric, scale)
        block_size = 256 + 2**21 // (pool.width + 128)
        points = np.concatenate(map_blocks(lambda block: space.embed(pool[block]), len(pool), block_size))
        design = fit_design(pool, points, space)
        n_landmarks = sample_size(pool, space, points.shape[1])
        index, landmarks, graphs = _link_points(points, n_landmarks, space, device)
        index = replace(index, filled_shares=filled_shares(sample, space.numbers.scaling.limits))

    # Where the landmarks are only a sample, finer clusters would cost time and tell no more.
    holds_most_rows = 2 * len(landmarks.sampled) > len(pool)
    clusters = find_clusters(graphs[-1].links, points.shape[1] if holds_most_rows else 0)
    cluster_graphs = map_each(
        lambda graph: Graph(between_clusters(graph.links, clusters), graph.shift), graphs
    )
    sizes = np.bincount(clusters.of_row, landmarks.counts)
    sums = membership(clusters, landmarks.counts.astype(np.float32)) @ landmarks.points
    return Structure(
        pool=pool,
        n_rows=max(n_rows, len(pool)),
        device=device,
        index=index,
        design=design,
        points=points,
        anchors=_anchor_pool(pool, points, index, landmarks, device),
        landmarks=landmarks,
        walk=_mean_walk(graphs),
        clusters=clusters,
        cluster_graphs=cluster_graphs,
        cluster_sizes=sizes,
        cluster_means=sums / sizes[:, None],
        components=connected_components(cluster_graphs[-1].links, directed=False)[1],
    )


def _link_points(points: Array, n_landmarks: int, space: Space, device: str) -> _Linked:
    """Choose about `n_landmarks` of the pool's `points`, and link each to its nearest others."""
    landmarks = choose_landmarks(points, n_landmarks, device)
    while True:
        # In few dimensions the nearest landmark is close enough to serve alone.
        n_anchors = 1 if points.shape[1] <= FEW_COLUMNS else min(N_ANCHORS, len(landmarks.points))
        index = LandmarkIndex(space, landmarks.points, np.empty(0), n_anchors)
        n_neighbors = neighbor_count(*landmarks.points.shape)
        neighbors = find_neighbors(index.searcher(device), landmarks.points, n_neighbors + 1)
        merged = merge_near_copies(landmarks, neighbors)
        if merged is None:
            break
        landmarks = merged
    index = replace(index, reach=reach_of(neighbors))
    return _Linked(index, landmarks, neighbor_graphs(neighbors, landmarks.counts))


def _link_by_affinities(X: Matrix) -> _Linked:
    """Take a square matrix of link weights as the graph. Every row is a landmark."""
    n_rows = X.shape[0]
    every = np.arange(n_rows)
    landmarks = Landmarks(np.empty((n_rows, 0), np.float32), every, np.ones(n_rows), every, every)
    X = sparse.csr_array(X, dtype=np.result_type(X.dtype, np.float32))
    X = X - sparse.diags_array(X.diagonal())  # self-links, as in 1 / distance, may dwarf the others
    pairwise = Pairwise(True, float(X.max()) or 1.0)
    reach = np.full(n_rows, np.finfo(np.float32).max)
    index = LandmarkIndex(pairwise, landmarks.points, reach, min(N_ANCHORS, n_rows))
    return _Linked(index, landmarks, [affinity_graph(X / pairwise.unit)])


def _link_by_distances(X: Matrix) -> _Linked:
    """Link each row of a square matrix of distances to its nearest others.

    Every distinct row is a landmark.
    """
    every = np.arange(X.shape[0])
    rows, group, counts = group_identical_rows(X)
    landmarks = Landmarks(np.empty((len(rows), 0), np.float32), rows, counts.astype(float), every, group)
    has_copies = len(rows) < len(every)
    if has_copies:
        X = X[np.ix_(rows, rows)]
    pairwise = Pairwise(False, typical_distance(X), rows if has_copies else None)
    most_known = int(np.diff(X.indptr).max()) if sparse.issparse(X) else len(rows)
    neighbors = find_neighbors(pairwise, X, min(neighbor_count(len(rows), 0), most_known) + 1)
    reach = 4 * np.where(np.isinf(neighbors.squared), 0, neighbors.squared).max(axis=1)
    index = LandmarkIndex(pairwise, landmarks.points, reach, min(N_ANCHORS, len(rows)))
    return _Linked(index, landmarks, neighbor_graphs(neighbors, landmarks.counts))


def _anchor_pool(
    pool: Features, points: Array, index: LandmarkIndex, landmarks: Landmarks, device: str
) -> Anchors:
    """A row that lies on a landmark has that one as its only anchor. The others are searched for."""
    if len(landmarks.sampled) < len(pool):
        anchors = index.anchor(pool, device, points)
    else:
        anchors = Anchors(np.empty((len(pool), index.n_anchors), np.int32), np.empty(len(pool), np.float32))
    anchors.landmarks[landmarks.sampled] = landmarks.of_sampled[:, None]
    anchors.trust[landmarks.sampled] = index.completeness(pool[landmarks.sampled])
    return anchors


def _mean_walk(graphs: list[Graph]) -> Sparse:
    """The mean of the graphs' transition matrices: one step of a random walk on a graph picked at random."""
    walk = graphs[0].links.copy()
    n_links = np.diff(walk.indptr)
    ones = np.ones(walk.shape[0], np.float32)
    walk.data[:] = 0
    for graph in graphs:
        totals = len(graphs) * (graph.links @ ones) + np.float32(1e-30)
        walk.data += graph.links.data / np.repeat(totals, n_links)
    return walk
