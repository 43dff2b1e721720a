"""Diffusion: the labels spread over a graph between clusters (Calder et al. 2020).

With link weights W, degrees D and a small shift ε, sources Y give the potentials U that solve
((1 + ε)D − W)U = Y. Each class has one unit of source in all, however many labels it has. A cluster's class
is the one with the highest potential there.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from peakspread.errors import InputError
from peakspread.model.members.member import Member, Opinion, Stage
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax, typical_margin
from peakspread.numerics.threads import map_each
from peakspread.structure.graph import Graph, laplacian_factor
from peakspread.structure.structure import Structure

CONTRAST = 4  # the least power to which potentials are raised to give probabilities
MAX_VERTICES = 6000  # the solve is cubic in them
SOURCE_STEPS = 3
MAX_VALUES_FOR_THREADS = 500_000  # with larger tables, memory matters more than solving two graphs at once
NAMES = ("density diffusion", "mutual diffusion")


class Vertices(NamedTuple):
    """The clusters that have a path to a label. Only these are solved for."""

    clusters: Array  # (n_vertices,)
    of_cluster: Array  # (n_clusters,) the vertex whose result each cluster takes: its own, or a near one


class Diffusion(Member):
    """Gives one opinion for each of the structure's graphs."""

    stage = Stage.GRAPH

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        vertices = _reached_vertices(training.structure, training.clusters)
        sources = _diffusion_sources(training)[vertices.clusters]
        opinions = map_each(
            lambda graph: diffuse(graph, vertices, training, sources),
            training.structure.cluster_graphs,
            threaded=sources.size < MAX_VALUES_FOR_THREADS,
        )
        return dict(zip(NAMES, opinions, strict=False))


def diffuse(graph: Graph, vertices: Vertices, training: TrainingSet, sources: Array) -> Opinion:
    """Solve for the potentials of the (n_vertices, n_classes) `sources`, and turn them into probabilities."""
    # A site is a vertex that has labels. One solve also gives what a unit source at each site puts on the
    # others.
    sites, site_of_row = np.unique(vertices.of_cluster[training.clusters], return_inverse=True)
    unit_sources = np.zeros((len(vertices.clusters), len(sites)))
    unit_sources[sites, np.arange(len(sites))] = 1
    factor = laplacian_factor(graph, vertices.clusters)
    solution = linalg.cho_solve((factor, True), np.hstack([unit_sources, sources]), check_finite=False)
    between_sites = solution[sites, : len(sites)]
    potentials = solution[:, len(sites) :]

    # Potentials add up, so a label is held out by subtracting what it puts on its own site.
    own_sites = site_of_row[training.held_out]
    from_all_labels = between_sites @ training.targets.masses_by_group(site_of_row, len(sites))
    from_own_label = between_sites.diagonal()[own_sites, None] * training.held_out_masses
    other_masses = np.maximum(training.targets.class_masses - training.held_out_masses, 1e-9)
    held_out = (from_all_labels[own_sites] - from_own_label) / other_masses

    # The closer together the classes' potentials lie, the higher the power that it takes to part them.
    logs = np.log(np.maximum(potentials, 1e-200))
    held_out_logs = np.log(np.maximum(held_out, 1e-200))
    power = CONTRAST / min(1, typical_margin(logs))
    return Opinion(softmax(power * logs)[vertices.of_cluster], softmax(power * held_out_logs))


def _diffusion_sources(training: TrainingSet) -> Array:
    """Each class's unit of source, with shape (n_clusters, n_classes).

    It first walks a few steps between the landmarks, since a label's own cluster may mix classes.
    """
    structure = training.structure
    cluster_of = structure.clusters.of_row
    n_clusters = len(structure.cluster_sizes)
    rows, classes, masses = training.targets.entries
    places = (classes.astype(np.int32), training.landmarks[rows])
    walked = sparse.csr_array((masses, places), (training.n_classes, len(cluster_of)))
    for _ in range(SOURCE_STEPS):
        walked = walked @ structure.walk
    by_cluster = sparse.csr_array(
        (walked.data, cluster_of[walked.indices], walked.indptr), (training.n_classes, n_clusters)
    )
    # A landmark without links has nowhere to walk, so a trace stays behind.
    sources = by_cluster.toarray().T + 1e-3 * training.targets.masses_by_group(training.clusters, n_clusters)
    return np.asarray(sources / sources.sum(axis=0))


def _reached_vertices(structure: Structure, labeled_clusters: Array) -> Vertices:
    """A cluster with no path to a label takes the nearest reached one or, without points, the largest."""
    is_reached = structure.reached_from(labeled_clusters)
    if is_reached.sum() > MAX_VERTICES:
        raise InputError(
            f"The graph falls into more than {MAX_VERTICES:,} separate labeled groups. "
            "Give it more links, or label its parts one at a time."
        )
    of_cluster = np.cumsum(is_reached) - 1
    means = structure.cluster_means
    if not means.shape[1]:
        of_cluster[~is_reached] = structure.cluster_sizes[is_reached].argmax()
    elif not is_reached.all():
        reached_means = means[is_reached].astype(np.float64)
        distances = np.square(reached_means).sum(axis=1) - 2 * means[~is_reached] @ reached_means.T
        of_cluster[~is_reached] = distances.argmin(axis=1)
    return Vertices(np.flatnonzero(is_reached), of_cluster)
