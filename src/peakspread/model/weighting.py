"""Give each member's opinion a weight in the ensemble's average.

An opinion's log weight is its member's prior plus two kinds of evidence: how well it predicts held-out
labels, and how cleanly it cuts the graph. The first grows with the number of labels and the second fades.
`python -m benchmarks.tuning` fits the coefficients, and writes them to `constants.py`.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from peakspread.model import constants
from peakspread.model.members.member import Opinion, Prior
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.numerics.probabilities import softmax
from peakspread.structure.graph import Graph
from peakspread.structure.neighbors import FEW_COLUMNS

USUAL_LABELS = 50  # a prior's base is its value at this number of labels
MANY_LABELS = 1000  # past this, the priors stay as they are
FLOOR = 0.1  # added to a probability before its logarithm, which limits what one wrong label can cost
MIN_WEIGHT = 0.04  # an opinion with less would hardly change a result, and would cost time for every row
MIN_ROUTE = 0.1


class Coefficients(NamedTuple):
    """`log_weight` shows what each does."""

    likelihood: float = 0
    breadth: float = 0
    label_power: float = 0
    singleton_fit: float = 0
    density_cut: float = 0
    mutual_cut: float = 0
    cut_power: float = 0
    skill_power: float = 0
    uneven_power: float = 0
    uneven_in_plane: float = 0
    graph_in_plane: float = 0


class Situation(NamedTuple):
    """What all opinions on one set of labels have in common."""

    n_labels: float
    n_classes: float
    singleton_share: float  # of the classes have only one label
    unevenness: float  # the mean of the classes' label counts over their harmonic mean; 1 if they are equal
    graph_skill: float  # how well the graph predicts held-out labels, from 0 at chance to 1
    in_plane: float  # 1 if the points have so few dimensions that the graph misses nothing, else 0


class Performance(NamedTuple):
    """What one opinion shows of itself."""

    likelihood: float  # the mean log probability that it gives the held-out labels
    breadth: float  # the mean log share of the table that it gives to a label's class
    agreement: float  # the mean log probability that it gives the labels that it has seen
    density_cut: float  # how little link weight joins its classes, in the density-weighted graph
    mutual_cut: float  # and in the mutual-neighbor graph
    uses_graph: float  # 1 if it comes from the graph alone, else 0


def weigh(
    opinions: Mapping[str, Opinion], priors: Mapping[str, Prior], training: TrainingSet
) -> dict[str, float]:
    """Return, by name, the weights of the opinions that deserve any. They sum to 1."""
    if len(opinions) == 1:
        return dict.fromkeys(opinions, 1.0)
    coefficients = Coefficients(**constants.WEIGHTING)
    situation = describe_situation(opinions, training)
    log_weights = [
        log_weight(priors[name], measure_performance(opinion, training), situation, coefficients)
        for name, opinion in opinions.items()
    ]
    weights = softmax(np.array([log_weights]))[0].astype(np.float64)
    weights[weights < min(MIN_WEIGHT, weights.max())] = 0
    direct = np.array([opinion.model is not None for opinion in opinions.values()])
    for route in direct, ~direct:
        weights[route] *= weights[route].sum() >= MIN_ROUTE * weights.sum()
    weights /= weights.sum()
    return {name: float(weight) for name, weight in zip(opinions, weights, strict=True) if weight}


def log_weight(prior: Prior, performance: Performance, situation: Situation, fitted: Coefficients) -> Array:
    """One opinion's log weight. Any of the values may be arrays, which is how the tuning script calls it."""
    labels_a_class = situation.n_labels / situation.n_classes
    log_labels = np.log(np.minimum(situation.n_labels, MANY_LABELS) / USUAL_LABELS)
    from_prior = prior.base + prior.growth * log_labels + prior.singletons * situation.singleton_share
    from_prior = from_prior + fitted.graph_in_plane * situation.in_plane * performance.uses_graph

    # Giving a class most of the table is a cheap way to predict its labels, so breadth counts against an
    # opinion.
    skill = fitted.likelihood * performance.likelihood - fitted.breadth * performance.breadth
    from_labels = skill * labels_a_class**fitted.label_power / np.sqrt(situation.n_classes)
    # A class's only label cannot be held out, so agreement with it has to do.
    fit_of_singletons = situation.singleton_share * (performance.agreement - performance.breadth)
    from_singletons = fitted.singleton_fit * fit_of_singletons

    # Clusters need not be classes: they may be sites or subjects. A clean cut then says nothing, and the
    # graph's skill shows it. Uneven classes seldom part cleanly either.
    cut = fitted.density_cut * performance.density_cut + fitted.mutual_cut * performance.mutual_cut
    uneven_power = fitted.uneven_power + fitted.uneven_in_plane * situation.in_plane
    trust_in_cuts = situation.graph_skill**fitted.skill_power / situation.unevenness**uneven_power
    from_cuts = cut * trust_in_cuts / labels_a_class**fitted.cut_power
    return np.asarray(from_prior + from_labels + from_singletons + from_cuts)


def describe_situation(opinions: Mapping[str, Opinion], training: TrainingSet) -> Situation:
    masses = training.targets.class_masses
    counts = np.maximum(masses, 1)
    return Situation(
        n_labels=masses.sum(),
        n_classes=training.n_classes,
        singleton_share=float(np.mean(training.targets.class_counts <= 1)),
        unevenness=counts.mean() * (1 / counts).mean(),
        graph_skill=_graph_skill(opinions, training),
        in_plane=0 < training.structure.points.shape[1] <= FEW_COLUMNS,
    )


def measure_performance(opinion: Opinion, training: TrainingSet) -> Performance:
    structure = training.structure
    total_mass = training.targets.class_masses.sum()

    held_out_masses = training.held_out_masses
    log_likelihood = np.vdot(held_out_masses, np.log(opinion.held_out + FLOOR))
    # The fewer of the labels that can be held out, the less their mean counts.
    likelihood = log_likelihood / max(np.sqrt(held_out_masses.sum() * total_mass), 1)

    table_shares = structure.cluster_sizes @ opinion.of_clusters / structure.cluster_sizes.sum()
    breadth = np.log(table_shares + FLOOR / training.n_classes) @ training.targets.class_masses / total_mass

    # Clusters that mix the classes cannot even give the labels back. A model of the rows themselves always
    # can.
    uses_graph = opinion.model is None
    agreement = 0.0
    if uses_graph:
        rows, classes, masses = training.targets.entries
        agreement = (
            masses @ np.log(opinion.of_clusters[training.clusters[rows], classes] + FLOOR) / total_mass
        )

    class_of_cluster = opinion.of_clusters.argmax(axis=1)
    cuts = [_cut_cleanness(graph, class_of_cluster, training.n_classes) for graph in structure.cluster_graphs]
    density_cut = cuts[0] if len(cuts) > 1 else 0.0  # a matrix of affinities gives only one graph
    return Performance(likelihood, breadth, agreement, density_cut, cuts[-1], uses_graph)


def _graph_skill(opinions: Mapping[str, Opinion], training: TrainingSet) -> float:
    """The best graph opinion's share of right held-out labels beyond chance, with one such label assumed."""
    shares = training.targets.class_masses / training.targets.class_masses.sum()
    chance = np.square(shares).sum()
    masses = training.held_out_masses
    hits = [
        masses[np.arange(len(masses)), opinion.held_out.argmax(axis=1)].sum()
        for opinion in opinions.values()
        if opinion.model is None
    ]
    beyond_chance = max((max(hits, default=0) - chance * masses.sum()) / (1 - chance), 0)
    return float((beyond_chance + 1) / (masses.sum() + 1))


def _cut_cleanness(graph: Graph, class_of_cluster: Array, n_classes: int) -> float:
    """The classes' mean negative log conductance. A cut far below the graph's shift is as good as none."""
    links = graph.links
    conductances = _conductances(links.indptr, links.indices, links.data, class_of_cluster, n_classes)
    return -float(np.log(conductances + graph.shift / 3).mean())


@kernel
def _conductances(
    starts: Array, ends: Array, weights: Array, class_of_cluster: Array, n_classes: int
) -> Array:
    """The share of each class's link weight that leads to another class, or 1 for a class with none.

    The first three arguments are the parts of a CSR matrix of links.
    """
    cut = np.empty(n_classes)
    whole = np.empty(n_classes)
    cut[:] = 1e-20
    whole[:] = 1e-20
    for cluster in range(len(class_of_cluster)):
        for link in range(starts[cluster], starts[cluster + 1]):
            one = class_of_cluster[cluster]
            other = class_of_cluster[ends[link]]
            whole[one] += weights[link]
            whole[other] += weights[link]
            if one != other:
                cut[one] += weights[link]
                cut[other] += weights[link]
    for one in range(n_classes):
        cut[one] /= whole[one]
    return cut
