"""Give each member's opinion a weight in the ensemble's average.

An opinion's log weight is its member's prior plus two kinds of evidence: how well it predicts held-out
labels, and how cleanly it cuts the graph. The first grows with the number of labels, so the second decides
when they are few. `python -m benchmarks.tuning` fits the coefficients, and writes them to `constants.py`.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from peakspread.model import constants
from peakspread.model.members.member import Opinion
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.numerics.probabilities import softmax
from peakspread.structure.graph import Graph

FLOOR = 0.1  # added to a probability before its logarithm, which limits what one wrong label can cost
MIN_WEIGHT = 0.07  # an opinion with less would hardly change a result, and would cost time for every row


class Coefficients(NamedTuple):
    """`evidence_for` shows what each does."""

    likelihood: float = 0
    likelihood_in_one_unit: float = 0
    label_power: float = 0
    density_cut: float = 0
    mutual_cut: float = 0
    skill_power: float = 0
    column_lead: float = 0


class Situation(NamedTuple):
    """What all opinions on one set of labels have in common."""

    n_classes: float
    labels_a_class: float
    graph_skill: float  # how well the graph predicts held-out labels, from 0 at chance to 1
    has_one_unit: bool  # the columns are numbers in one unit, so distances mean what they say
    n_held_out: float
    median_skill: float  # of the opinions that read all columns


class Performance(NamedTuple):
    """What one opinion shows of itself."""

    likelihood: float  # the mean log probability that it gives the held-out labels
    density_cut: float  # how little link weight joins its classes, in the density-weighted graph
    mutual_cut: float  # and in the mutual-neighbor graph
    skill: float  # its agreement with the held-out labels beyond chance, from 0 to 1
    breadth: float  # the mean log share of the table that it gives to a label's class
    reads_one_column: bool


def weigh(
    opinions: Mapping[str, Opinion], priors: Mapping[str, float], training: TrainingSet
) -> dict[str, float]:
    """Return, by name, the weights of the opinions that deserve any. They sum to 1."""
    if len(opinions) == 1:
        return dict.fromkeys(opinions, 1.0)
    coefficients = Coefficients(**constants.WEIGHTING)
    situation = describe_situation(opinions, training)
    log_weights = [
        priors[name] + evidence_for(measure_performance(opinion, training), situation, coefficients)
        for name, opinion in opinions.items()
    ]
    weights = softmax(np.array([log_weights]))[0].astype(np.float64)
    weights[weights < min(MIN_WEIGHT, weights.max())] = 0
    weights /= weights.sum()
    return {name: float(weight) for name, weight in zip(opinions, weights, strict=True) if weight}


def evidence_for(performance: Performance, situation: Situation, fitted: Coefficients) -> Array:
    """What an opinion adds to its prior log weight.

    The tuning script passes arrays in place of the numbers.
    """
    # Giving a class most of the table is a cheap way to predict its labels. Less the breadth, the likelihood
    # is that of the labeled rows given their classes.
    label_coefficient = fitted.likelihood + fitted.likelihood_in_one_unit * situation.has_one_unit
    trust_in_labels = situation.labels_a_class**fitted.label_power / np.sqrt(situation.n_classes)
    of_labels = trust_in_labels * label_coefficient * (performance.likelihood - performance.breadth)

    # Clusters need not be classes: they may be sites or subjects. A clean cut then says nothing, and the
    # graph's skill shows it.
    trust_in_cuts = situation.graph_skill**fitted.skill_power
    cut = fitted.density_cut * performance.density_cut + fitted.mutual_cut * performance.mutual_cut
    evidence = of_labels + trust_in_cuts * cut

    # Opinions that read all columns differ mostly by chance, so their average is best. One that reads a
    # single column is either much better than they are or of no use, and few labels are enough to tell.
    standard_error = 0.5 / np.sqrt(np.maximum(situation.n_held_out, 1))
    lead = (performance.skill - situation.median_skill) / standard_error
    return np.asarray(evidence + performance.reads_one_column * fitted.column_lead * lead)


def describe_situation(opinions: Mapping[str, Opinion], training: TrainingSet) -> Situation:
    of_graph = [opinion for opinion in opinions.values() if opinion.model is None]
    skills = [_skill(opinion, training) for opinion in opinions.values() if not opinion.reads_one_column]
    n_held_out = float(training.held_out_masses.sum())
    best_skill = max((_skill(opinion, training) for opinion in of_graph), default=0)
    return Situation(
        n_classes=training.n_classes,
        labels_a_class=max(training.targets.class_masses.mean(), 1),
        graph_skill=(n_held_out * best_skill + 1) / (n_held_out + 1),  # one right label is assumed
        has_one_unit=training.structure.has_one_unit,
        n_held_out=n_held_out,
        median_skill=float(np.median(skills)) if skills else 0,
    )


def measure_performance(opinion: Opinion, training: TrainingSet) -> Performance:
    structure = training.structure
    class_of_cluster = opinion.of_clusters.argmax(axis=1)
    # Where the columns have several units, the scaling made the distances.
    mutual_cut = 0.0
    if structure.has_one_unit:
        mutual_cut = _cut_cleanness(structure.cluster_graphs[-1], class_of_cluster, training.n_classes)
    # In more dimensions, valleys of density mislead more often than they help.
    density_cut = 0.0
    if structure.is_low_dimensional:
        density_cut = _cut_cleanness(structure.cluster_graphs[0], class_of_cluster, training.n_classes)
    return Performance(
        likelihood=_likelihood(opinion, training),
        density_cut=density_cut,
        mutual_cut=mutual_cut,
        skill=_skill(opinion, training),
        breadth=_breadth(opinion, training),
        reads_one_column=opinion.reads_one_column,
    )


def _likelihood(opinion: Opinion, training: TrainingSet) -> float:
    masses = training.held_out_masses
    log_likelihood = np.vdot(masses, np.log(opinion.held_out + FLOOR))
    # The fewer of the labels that can be held out, the less their mean counts.
    return float(log_likelihood / max(np.sqrt(masses.sum() * training.targets.class_masses.sum()), 1))


def _breadth(opinion: Opinion, training: TrainingSet) -> float:
    sizes = training.structure.cluster_sizes
    shares = sizes @ opinion.of_clusters / sizes.sum()
    return float(
        np.average(np.log(shares + FLOOR / training.n_classes), weights=training.targets.class_masses)
    )


def _skill(opinion: Opinion, training: TrainingSet) -> float:
    """Cohen's kappa on the held-out labels, kept from falling below 0. To always give one class earns 0."""
    masses = training.held_out_masses
    total = max(masses.sum(), 1e-9)
    predicted = opinion.held_out.argmax(axis=1)
    accuracy = masses[np.arange(len(masses)), predicted].sum() / total
    chance = masses.sum(axis=1) @ masses.sum(axis=0)[predicted] / total**2
    return float(max(accuracy - chance, 0) / max(1 - chance, 1e-9))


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
