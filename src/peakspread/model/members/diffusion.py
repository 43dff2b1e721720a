"""The members that spread the labels over a graph between clusters.

With link weights W, degrees D and a small shift ε, sources Y give the potentials U that solve
((1 + ε)D − W)U = Y. A cluster's class is the one with the highest potential there. Two choices of Y are used:

- *Diffusion* gives each class one unit of source in all, however many labels it has (Calder et al. 2020).
- *Kernel ridge* finds the sources that reproduce the labels, so a class spreads as far as its labels do.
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

LABEL_NOISE = 0.1  # how loosely kernel ridge follows a label
CONTRAST = 4  # the least power to which potentials are raised to give probabilities
MAX_VERTICES = 6000  # the solve is cubic in them
SOURCE_STEPS = 3
MAX_VALUES_FOR_THREADS = 500_000  # with larger tables, memory matters more than solving two graphs at once
GRAPH_NAMES = ("density", "mutual")


class Vertices(NamedTuple):
    """The clusters that have a path to a label. Only these are solved for."""

    clusters: Array  # (n_vertices,)
    of_cluster: Array  # (n_clusters,) the vertex whose result each cluster takes: its own, or a near one


class GraphMembers(Member):
    """Diffusion and kernel ridge on each cluster graph. The two share the graph's factorization."""

    stage = Stage.GRAPH

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        vertices = _reached_vertices(training.structure, training.clusters)
        sources = _diffusion_sources(training)[vertices.clusters]
        solved = map_each(
            lambda graph: solve_graph(graph, vertices, training, sources),
            training.structure.cluster_graphs,
            threaded=sources.size < MAX_VALUES_FOR_THREADS,
        )
        opinions = {}
        for name, (diffusion, kernel_ridge) in zip(GRAPH_NAMES, solved, strict=False):
            opinions[f"{name} diffusion"] = diffusion
            opinions[f"{name} kernel ridge"] = kernel_ridge
        return opinions


def solve_graph(
    graph: Graph, vertices: Vertices, training: TrainingSet, sources: Array
) -> tuple[Opinion, Opinion]:
    """Return the opinions of diffusion from the (n_vertices, n_classes) `sources`, and of kernel ridge.

    Both have a closed form for leaving one label out, which gives their held-out results.
    """
    labeled, site_of_row = np.unique(vertices.of_cluster[training.clusters], return_inverse=True)
    masses = training.targets.masses_by_group(site_of_row, len(labeled))  # a site is a vertex that has labels
    held_out_sites = site_of_row[training.held_out]
    held_out_masses = training.held_out_masses

    # The Green's function is the potential that a unit source at each site puts on every vertex.
    unit_sources = np.zeros((len(vertices.clusters), len(labeled)))
    unit_sources[labeled, np.arange(len(labeled))] = 1
    factor = laplacian_factor(graph, vertices.clusters)
    potentials = linalg.cho_solve((factor, True), np.hstack([unit_sources, sources]), check_finite=False)
    green, diffused = np.hsplit(potentials, [len(labeled)])
    between_sites = green[labeled]
    on_itself = between_sites.diagonal()

    from_other_labels = (between_sites @ masses)[held_out_sites] - on_itself[
        held_out_sites, None
    ] * held_out_masses
    diffused_without = from_other_labels / np.maximum(training.targets.class_masses - held_out_masses, 1e-9)

    # Kernel ridge regresses each site's mean target. The more mass a site has, the less noise is allowed
    # there.
    site_masses = masses.sum(axis=1)
    site_targets = masses / site_masses[:, None]
    label_noise = LABEL_NOISE * on_itself
    site_noise = label_noise / site_masses
    equilibration = np.outer(on_itself**-0.5, on_itself**-0.5)  # the diagonal spans many orders of magnitude
    inverse = equilibration * np.linalg.inv(equilibration * (between_sites + np.diag(site_noise)))
    ridge_sources = inverse @ site_targets

    # Without one label, its site has the other sites' prediction, which counts as a number of labels, and its
    # rest.
    from_other_sites = site_targets - ridge_sources / inverse.diagonal()[:, None]
    pseudo_counts = label_noise / (1 / inverse.diagonal() - site_noise)
    ridge_without = (pseudo_counts[:, None] * from_other_sites + masses)[held_out_sites] - held_out_masses

    return _opinion(diffused, diffused_without, vertices), _opinion(
        green @ ridge_sources, ridge_without, vertices
    )


def _opinion(potentials: Array, held_out: Array, vertices: Vertices) -> Opinion:
    """Turn potentials into probabilities.

    The closer together they lie, the higher the power that parts them.
    """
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
