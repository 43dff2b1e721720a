"""Stack the members, each weighted by how well it predicts the labels and how cleanly it cuts the graph.

The few constants here were fitted together, on 41 data sets of many kinds. See docs/method.md.
"""

from collections.abc import Sequence

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.compiled import kernel
from peakspread.stages.examples import Seeds
from peakspread.stages.members import PRIORS
from peakspread.stages.members.member import Prediction
from peakspread.stages.probabilities import softmax
from peakspread.stages.sampling import spread_rows
from peakspread.stages.structure import Structure

MAX_CHECKED = 2000  # more labels than this would not change the verdict
LIKELIHOOD, AGREEMENT, BREADTH = 5.2, 3.6, 4.4
CONDUCTANCE = (0.8, 2.2)  # on the density-weighted graph and on the mutual-neighbor graph


def checked_labels(seeds: Seeds) -> Array:
    """The labels to hold out."""
    possible = seeds.checkable()
    return np.asarray(possible[spread_rows(len(possible), MAX_CHECKED)])


def stack(members: dict[str, Prediction], structure: Structure, seeds: Seeds) -> Prediction:
    """Return the members' weighted mean."""
    weights = _weights(list(members.values()), [PRIORS[name] for name in members], structure, seeds)
    weighted = list(zip(weights, members.values(), strict=True))
    return Prediction(
        np.sum([weight * member.of_cells for weight, member in weighted], axis=0),
        lambda which: np.sum([weight * member.held_out(which) for weight, member in weighted], axis=0),
    )


def _weights(members: list[Prediction], priors: Sequence[float], structure: Structure, seeds: Seeds) -> Array:
    """Return weights that sum to 1. The more labels, the more they count and the less the cuts do."""
    n_classes, checked = len(seeds.class_counts), checked_labels(seeds)
    per_class = len(seeds.codes) / n_classes
    scores = [
        np.sqrt(min(per_class, MAX_CHECKED)) * _label_score(member, structure, seeds, checked)
        + _cut_score(member.of_cells.argmax(axis=1), structure, n_classes) / per_class
        for member in members
    ]
    return np.asarray(softmax(np.add(scores, priors)[None])[0])


def _label_score(member: Prediction, structure: Structure, seeds: Seeds, checked: Array) -> float:
    # The 0.1 limits what one wrong label can cost.
    held_out = member.held_out(checked)[np.arange(len(checked)), seeds.codes[checked]]
    likelihood = np.log(held_out + 0.1).sum() / max(np.sqrt(len(checked) * len(seeds.codes)), 1)
    agreement = np.log(member.of_cells[seeds.cells, seeds.codes] + 0.1).mean()
    # Giving a class most of the table is a cheap way to predict its labels.
    shares = structure.cell_sizes @ member.of_cells / structure.cell_sizes.sum()
    breadth = np.log(shares + 0.1 / len(shares)) @ seeds.class_counts / len(seeds.codes)
    return float(LIKELIHOOD * likelihood + AGREEMENT * agreement - BREADTH * breadth)


def _cut_score(class_of_cell: Array, structure: Structure, n_classes: int) -> float:
    score = 0.0
    for weight, (links, shift) in zip(CONDUCTANCE[::-1], structure.center_graphs[::-1], strict=False):
        conductance = _conductance(links.indptr, links.indices, links.data, class_of_cell, n_classes)
        score -= weight * np.log(conductance + shift / 3).mean()  # a cut far below ε is as good as none
    return score


@kernel
def _conductance(
    starts: Array, targets: Array, weights: Array, class_of_cell: Array, n_classes: int
) -> Array:
    """The share of each class's link weight that leads to another class; 1 for a class with none."""
    cut, whole = np.empty(n_classes), np.empty(n_classes)
    cut[:], whole[:] = 1e-20, 1e-20
    for cell in range(len(class_of_cell)):
        for link in range(starts[cell], starts[cell + 1]):
            source, target = class_of_cell[cell], class_of_cell[targets[link]]
            whole[source] += weights[link]
            whole[target] += weights[link]
            if source != target:
                cut[source] += weights[link]
                cut[target] += weights[link]
    for code in range(n_classes):
        cut[code] /= whole[code]
    return cut
