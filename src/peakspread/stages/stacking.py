"""Weigh the members by how well they predict held-out labels and how cleanly they cut the graph.

The constants here were fitted together, on data sets of many kinds. See docs/method.md.
"""

from typing import NamedTuple

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.compiled import kernel
from peakspread.stages.members.member import Lesson, Member
from peakspread.stages.probabilities import softmax
from peakspread.stages.structure import Structure


class Prior(NamedTuple):
    """A member's log weight before any evidence. It also offsets how well its kind scores by construction."""

    base: float  # with `USUAL_LABELS`
    growth: float = 0.0  # with the logarithm of the number of labels


PRIORS = {
    "density diffusion": Prior(-0.4, -0.25),
    "density kernel ridge": Prior(-1.2, -0.2),
    "mutual diffusion": Prior(0.1, -0.05),
    "mutual kernel ridge": Prior(-1.0, 0.4),
    "forest": Prior(1.6, 0.15),
    "boosting": Prior(1.6, 0.15),
    "kernel ridge": Prior(1.25, 0.45),
    "logistic": Prior(0.15, 0.3),
    "mixture": Prior(-0.1, -0.25),
    "self-training": Prior(2.5, -0.3),
}
USUAL_LABELS, MANY_LABELS = 50, 1000  # past the second, the priors stay as they are
LIKELIHOOD, AGREEMENT, BREADTH = 3.3, 0.9, 3.0
CONDUCTANCE = (0.6, 2.7)  # on the density-weighted graph and on the mutual-neighbor graph
LEAST_WEIGHT = 0.04  # a member with less would hardly change a result, and would cost time for every row


def stack(members: dict[str, Member], lesson: Lesson) -> dict[str, float]:
    """Return the weights of the members that deserve any. They sum to 1.

    The more labels a class, the more the labels count and the less the cuts do.
    """
    if len(members) == 1:
        return dict.fromkeys(members, 1.0)
    n_labels, n_classes = len(lesson.seeds.codes), len(lesson.seeds.class_counts)
    per_class = n_labels / n_classes
    scores = [
        PRIORS[name].base
        + PRIORS[name].growth * np.log(min(n_labels, MANY_LABELS) / USUAL_LABELS)
        + per_class**0.6 / n_classes**0.38 * _label_score(member, lesson)
        + _cut_score(member.of_cells.argmax(axis=1), lesson.structure, n_classes) / per_class**0.8
        for name, member in members.items()
    ]
    weights = softmax(np.array([scores]))[0].astype(np.float64)
    weights[weights < LEAST_WEIGHT] = 0
    return {
        name: float(weight) for name, weight in zip(members, weights / weights.sum(), strict=True) if weight
    }


def _label_score(member: Member, lesson: Lesson) -> float:
    seeds, sizes, checked = lesson.seeds, lesson.structure.cell_sizes, lesson.checked
    # The 0.1 limits what one wrong label can cost.
    held_out = member.held_out[np.arange(len(checked)), seeds.codes[checked]]
    likelihood = np.log(held_out + 0.1).sum() / max(np.sqrt(len(checked) * len(seeds.codes)), 1)
    # Cells that mix the classes cannot even give the labels back.
    agreement = np.log(member.of_cells[seeds.cells, seeds.codes] + 0.1).mean() if member.on_cells else 0
    # Giving a class most of the table is a cheap way to predict its labels.
    shares = sizes @ member.of_cells / sizes.sum()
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
