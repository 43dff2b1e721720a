"""Weigh the members by how well they predict held-out labels and how cleanly they cut the graph.

The constants here were fitted together, on data sets of many kinds. See docs/method.md.
"""

from typing import NamedTuple

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.compiled import kernel
from peakspread.stages.members.member import Lesson, Member
from peakspread.stages.neighbors import FEW_COLUMNS
from peakspread.stages.probabilities import softmax


class Prior(NamedTuple):
    """A member's log weight before any evidence. It also offsets how well its kind scores by construction."""

    base: float  # with `USUAL_LABELS`
    growth: float = 0.0  # with the logarithm of the number of labels
    lone: float = 0.0  # with the share of the labels that are their class's only one


PRIORS = {
    "density diffusion": Prior(-0.15, -0.45, 0.45),
    "density kernel ridge": Prior(-1.1, 0.15, -0.3),
    "mutual diffusion": Prior(-0.05, -0.05, 0.4),
    "mutual kernel ridge": Prior(-0.7, 0.15, -1.4),
    "forest": Prior(1.45, 0.05, -0.65),
    "boosting": Prior(0.5),
    "kernel ridge": Prior(1.25, 0.3),
    "logistic": Prior(0.1, 0.2),
    "mixture": Prior(-0.35, -0.3, 1.5),
    "self-training": Prior(2.5, -0.3),
}
USUAL_LABELS, MANY_LABELS = 50, 1000  # past the second, the priors stay as they are
LIKELIHOOD, AGREEMENT, BREADTH = 3.9, 0.5, 3.4
LONE_FIT = 5.5  # lone labels cannot be held out, so their agreement and breadth count this much more
CONDUCTANCE = (1.0, 4.0)  # on the density-weighted graph and on the mutual-neighbor graph
LABEL_POWER, CUT_POWER = 0.64, 0.77  # how the first evidence grows and the second fades with labels a class
UNEVEN_POWER = 5  # of the class counts' mean over their harmonic mean
LEAST_WEIGHT = 0.04  # a member with less would hardly change a result, and would cost time for every row
LEAST_ROUTE = 0.1  # likewise for all the members that score rows directly, and for all that use landmarks


def stack(members: dict[str, Member], lesson: Lesson) -> dict[str, float]:
    """Return the weights of the members that deserve any. They sum to 1."""
    if len(members) == 1:
        return dict.fromkeys(members, 1.0)
    counts = lesson.seeds.class_counts
    lone = np.count_nonzero(counts == 1) / counts.sum()
    facts = (1, np.log(min(counts.sum(), MANY_LABELS) / USUAL_LABELS), lone)
    scores = [
        np.dot(PRIORS[name], facts) + _label_score(member, lesson, lone) + _cut_score(member, lesson)
        for name, member in members.items()
    ]
    weights = softmax(np.array([scores]))[0].astype(np.float64)
    weights[weights < LEAST_WEIGHT] = 0
    direct = np.array([member.model is not None for member in members.values()])
    for route in direct, ~direct:
        weights[route] *= weights[route].sum() >= LEAST_ROUTE * weights.sum()
    weights /= weights.sum()
    return {name: float(weight) for name, weight in zip(members, weights, strict=True) if weight}


def _label_score(member: Member, lesson: Lesson, lone: float) -> float:
    """The labels count for more, the more of them each class has."""
    seeds, sizes, checked = lesson.seeds, lesson.structure.cell_sizes, lesson.checked
    counts = seeds.class_counts
    # The 0.1 limits what one wrong label can cost.
    held_out = member.held_out[np.arange(len(checked)), seeds.codes[checked]]
    likelihood = np.log(held_out + 0.1).sum() / max(np.sqrt(len(checked) * len(seeds.codes)), 1)
    # Cells that mix the classes cannot even give the labels back.
    agreement = np.log(member.of_cells[seeds.cells, seeds.codes] + 0.1).mean() if member.on_cells else 0
    # Giving a class most of the table is a cheap way to predict its labels.
    breadth = np.log(sizes @ member.of_cells / sizes.sum() + 0.1 / len(counts)) @ counts / counts.sum()
    score = LIKELIHOOD * likelihood + AGREEMENT * agreement - BREADTH * breadth
    return float(
        counts.mean() ** LABEL_POWER / np.sqrt(len(counts)) * score + LONE_FIT * lone * (agreement - breadth)
    )


def _cut_score(member: Member, lesson: Lesson) -> float:
    """Cuts count for less with more labels. So too with uneven classes, which in many columns seldom part."""
    counts, class_of_cell, score = lesson.seeds.class_counts, member.of_cells.argmax(axis=1), 0.0
    for weight, (links, shift) in zip(CONDUCTANCE[::-1], lesson.structure.center_graphs[::-1], strict=False):
        conductance = _conductance(links.indptr, links.indices, links.data, class_of_cell, len(counts))
        score -= weight * np.log(conductance + shift / 3).mean()  # a cut far below ε is as good as none
    if lesson.structure.points.shape[1] > FEW_COLUMNS:
        score /= (counts.mean() * (1 / counts).mean()) ** UNEVEN_POWER
    return float(score / counts.mean() ** CUT_POWER)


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
