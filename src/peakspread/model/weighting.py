"""Weigh the members by how well they predict held-out labels and how cleanly they cut the graph.

The constants here were fitted together, on data sets of many kinds. See docs/method.md.
"""

import numpy as np

from peakspread.model.members import PRIORS
from peakspread.model.members.member import Lesson, Member
from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import kernel
from peakspread.numerics.probabilities import softmax
from peakspread.structure.neighbors import FEW_COLUMNS

USUAL_LABELS, MANY_LABELS = 50, 1000  # past the second, the priors stay as they are
LIKELIHOOD, BREADTH = 4.5, 3.0
LONE_FIT = 6.0  # a class's only label cannot be held out, so agreement and breadth stand in for that
CONDUCTANCE = (1.1, 4.5)  # on the density-weighted graph and on the mutual-neighbor graph
LABEL_POWER, CUT_POWER = 0.32, 0.67  # how the first evidence grows and the second fades with labels a class
UNEVEN_POWER = 5  # of the class counts' mean over their harmonic mean
USUAL_SKILL, USUAL_WORTH = 0.85, 1.5  # of the graphs before any label is held out, and its worth in labels
SKILL_POWER = 2.7  # graphs of half the usual skill keep a sixth of the trust in their cuts
DENSE_GRAPH = 1.4  # for the graph's members in few columns, where they miss nothing
LEAST_WEIGHT = 0.04  # a member with less would hardly change a result, and would cost time for every row
LEAST_ROUTE = 0.1  # likewise for all the members that score rows directly, and for all that use landmarks


def stack(members: dict[str, Member], lesson: Lesson) -> dict[str, float]:
    """Return the weights of the members that deserve any. They sum to 1."""
    if len(members) == 1:
        return dict.fromkeys(members, 1.0)
    counts = lesson.seeds.class_counts
    lone = np.count_nonzero(counts == 1) / counts.sum()
    facts = (1, np.log(min(counts.sum(), MANY_LABELS) / USUAL_LABELS), lone)
    trust = (_graph_skill(members, lesson) / USUAL_SKILL) ** SKILL_POWER
    scores = np.array(
        [
            np.dot(PRIORS[name], facts) + _label_score(member, lesson) + trust * _cut_score(member, lesson)
            for name, member in members.items()
        ]
    )
    if 0 < lesson.structure.points.shape[1] <= FEW_COLUMNS:
        scores += DENSE_GRAPH * np.array([member.on_cells for member in members.values()])
    weights = softmax(scores[None])[0].astype(np.float64)
    weights[weights < LEAST_WEIGHT] = 0
    direct = np.array([member.model is not None for member in members.values()])
    for route in direct, ~direct:
        weights[route] *= weights[route].sum() >= LEAST_ROUTE * weights.sum()
    weights /= weights.sum()
    return {name: float(weight) for name, weight in zip(members, weights, strict=True) if weight}


def _label_score(member: Member, lesson: Lesson) -> float:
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
    score = LIKELIHOOD * likelihood - BREADTH * breadth
    return float(
        counts.mean() ** LABEL_POWER / np.sqrt(len(counts)) * score
        + LONE_FIT * np.mean(counts == 1) * (agreement - breadth)
    )


def _graph_skill(members: dict[str, Member], lesson: Lesson) -> float:
    """How well the graphs predict held-out labels, from 0 at chance to 1.

    Clusters need not be classes: they may be sites or subjects. A clean cut then says nothing.
    """
    counts, codes = lesson.seeds.class_counts, lesson.seeds.codes[lesson.checked]
    chance = np.square(counts / counts.sum()).sum()
    hits = max(
        (np.sum(m.held_out.argmax(axis=1) == codes) for m in members.values() if m.on_cells), default=0
    )
    earned = max((hits - chance * len(codes)) / (1 - chance), 0)
    return float((earned + USUAL_WORTH * USUAL_SKILL) / (len(codes) + USUAL_WORTH))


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
