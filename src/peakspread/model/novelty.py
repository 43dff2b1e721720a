"""Find the parts of the table that no label vouches for. They may be classes that nobody has labeled."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.structure import Structure

GUESS = 0.1  # the least support. It is all that a row with no path to a label has
MIN_LABELS = 10  # fewer show no usual spacing
MAX_LABELS = 2000  # more would not change it
SIGNIFICANT = 2.0  # standard deviations. A smaller lack of labels lowers confidence, but is not reported
SHIFT_FACTOR = (
    3  # on the graph's own shift: labels are diffused less far than by the members, to keep groups apart
)
MIN_GROUP = 0.01  # of the table; smaller groups are outliers
N_TYPICAL = 3


class NewGroup(NamedTuple):
    """Linked rows that no label vouches for."""

    share: float  # of the table
    rows: Array  # the pool positions of typical ones


def cluster_support(training: TrainingSet, deviations: float = 0) -> Array:
    """How far the labels vouch for each cluster, from `GUESS` to 1.

    A cluster is doubted if it is both unusually far from any label and in a part of the graph with few
    labels. Either alone is common: the first at the rim of any class, and the second in a large one. A lack
    of labels is put down to chance up to so many standard `deviations`.
    """
    structure = training.structure
    if training.n_labeled < len(training):  # a class that is known by its name alone may lie anywhere
        return np.ones(len(structure.cluster_sizes))
    is_reached = structure.reached_from(training.clusters)
    doubt = np.zeros(len(is_reached))
    has_coordinates = structure.cluster_means.shape[1] > 0
    if has_coordinates and len(training) >= MIN_LABELS:
        doubt = 1 - _explained_shares(training, is_reached, deviations)
    if doubt.any():
        doubt *= 1 - _label_density(structure, training.clusters).clip(0, 1)
    return np.where(is_reached, np.maximum(1 - doubt, GUESS), GUESS)


def new_groups(structure: Structure, support: Array) -> list[NewGroup]:
    """Join the linked clusters whose `support` is below a half into groups, and return the largest first."""
    doubted = np.flatnonzero(support < 0.5)
    doubted = doubted[np.argsort(-structure.cluster_sizes[doubted], stable=True)]
    links = structure.cluster_graphs[-1].links[doubted][:, doubted]
    links.eliminate_zeros()
    _, group_of = connected_components(links, directed=False)
    shares = np.bincount(group_of, structure.cluster_sizes[doubted]) / structure.cluster_sizes.sum()
    centers = structure.centers[doubted]
    largest_first = np.argsort(-shares, stable=True)[: np.count_nonzero(shares >= MIN_GROUP)]
    return [NewGroup(float(shares[group]), centers[group_of == group][:N_TYPICAL]) for group in largest_first]


def _explained_shares(training: TrainingSet, is_reached: Array, deviations: float) -> Array:
    """For each cluster: of the rows that are at least as remote, the share that known classes account for.

    Were every class labeled, rows would lie no farther from a label than labels do from each other. So this
    is the share of the labels that are so remote over the share of the rows (Blanchard, Lee and Scott 2010).
    """
    of_clusters, of_labels = _remoteness(training)
    remotest_first = np.flatnonzero(is_reached)[np.argsort(-of_clusters[is_reached], stable=True)]
    sizes = training.structure.cluster_sizes[remotest_first]
    share_of_rows = np.cumsum(sizes) / sizes.sum()
    n_labels = len(of_labels) - np.searchsorted(np.sort(of_labels), of_clusters[remotest_first])
    share_of_labels = (n_labels + deviations * np.sqrt(n_labels + 1)) / len(of_labels)
    n_remote = np.argmax(share_of_rows - share_of_labels) + 1  # any nearer, and labels are as common as rows
    ratios = (share_of_labels / share_of_rows)[:n_remote]
    explained = np.ones(len(is_reached))
    # No cluster is better explained than a nearer one.
    explained[remotest_first[:n_remote]] = np.minimum.accumulate(ratios[::-1])[::-1].clip(0, 1)
    return explained


def _remoteness(training: TrainingSet) -> tuple[Array, Array]:
    """The squared distance from each cluster to the nearest label, and from each label to the next."""
    structure = training.structure
    sampled = np.arange(len(training))
    if len(training) > MAX_LABELS:  # a rare class must not lose all its labels
        _, first_of_each_class = np.unique(training.targets.classes, return_index=True)
        sampled = np.union1d(spread_rows(len(training), MAX_LABELS), first_of_each_class)
    points = structure.landmarks.points[training.landmarks[sampled]].astype(np.float64)
    squared = structure.cluster_means @ (-2 * points.T)  # (n_clusters, n_sampled)
    squared += np.square(points).sum(axis=1)
    squared += np.square(structure.cluster_means).sum(axis=1, keepdims=True)
    between_labels = squared[training.clusters[sampled]]
    np.fill_diagonal(between_labels, np.inf)
    return squared.min(axis=1), between_labels.min(axis=1)


def _label_density(structure: Structure, labeled_clusters: Array) -> Array:
    """The share of the labels around each cluster over that of the rows, both diffused over the graph."""
    graph = structure.cluster_graphs[-1]
    sizes = structure.cluster_sizes
    weights = graph.links + graph.links.T
    kept_a_step = 1 / (1 + SHIFT_FACTOR * graph.shift)
    damping = kept_a_step / (weights.sum(axis=1)[:, None] + 1e-12)
    n_labels = np.bincount(labeled_clusters, minlength=len(sizes))
    sources = np.column_stack([n_labels / n_labels.sum(), sizes / sizes.sum()]).astype(np.float32)
    # Jacobi's steps with momentum, which settle in the square root of the steps that plain ones take.
    rate = (1 - kept_a_step**2) ** 0.5
    earlier = diffused = sources
    for _ in range(round(6 / rate)):
        plain_step = sources + weights @ (damping * diffused)
        earlier, diffused = diffused, earlier + 2 / (1 + rate) * (plain_step - earlier)
    return np.asarray(diffused[:, 0] / diffused[:, 1])
