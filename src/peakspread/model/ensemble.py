"""Fit the members and stack them."""

from typing import NamedTuple

import numpy as np

from peakspread.assessment.evidence import sample_rows
from peakspread.assessment.selection import drawn_by_class
from peakspread.model.assignment import Anchors
from peakspread.model.class_shares import crowding_factors
from peakspread.model.members import FITTERS
from peakspread.model.members.diffusion import fit_diffusions
from peakspread.model.members.kernel_ridge import KernelRidge
from peakspread.model.members.member import Lesson, Member, Model
from peakspread.model.members.mixture import fit_mixture
from peakspread.model.members.self_training import fit_self_training, stands_alone
from peakspread.model.smoothing import smooth, smooth_held_out
from peakspread.model.weighting import stack
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import leads, normalized, proportion_factors
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.structure.design import Rows
from peakspread.structure.neighbors import FEW_COLUMNS
from peakspread.structure.structure import Structure

SETTLING_LABELS, SURE = 8, 0.98
SWING = 0.5  # a member seldom gives a greater lead to a class that most of the ensemble puts second


class Ensemble(NamedTuple):
    """The weighted mean of the members that have weight."""

    models: tuple[tuple[float, Model], ...]  # of those that have one, with their weights
    factors: Array  # each class's probability is multiplied by its own

    def probabilities(
        self, of_landmarks: Array, rows: Rows, anchors: Anchors, hurried: bool = False
    ) -> Array:
        """Return uncalibrated float32 probabilities. `of_landmarks` is the other members' weighted sum.

        If `hurried`, a row meets the models only until those that are left would hardly change its class.
        """
        table = np.asarray(sum(of_landmarks.take(nearest, axis=0) for nearest in anchors.landmarks.T))
        table /= np.float32(anchors.landmarks.shape[1])
        left, undecided = sum(weight for weight, _ in self.models), np.arange(len(table))
        for weight, model in sorted(self.models, key=lambda one: -one[0]):
            if hurried and left < 1 - left:  # most of the weight has spoken
                kept = np.flatnonzero(
                    leads(table[undecided] * self.factors) < SWING * left * self.factors.max()
                )
                undecided, rows = undecided[kept], rows[kept]
            if len(undecided):
                some = undecided if len(undecided) < len(table) else slice(None)
                table[some] += np.float32(weight) * model.probabilities(rows)
            left -= weight
        return normalized(np.maximum(table, 0) * self.factors)


class Stacked(NamedTuple):
    ensemble: Ensemble
    of_landmarks: Array
    held_out: Array  # the ensemble's result for each checked seed, had its label not been given
    relevance: Array  # each design column's weight in the learned metric
    weights: dict[str, float]  # of the members, by name

    def probabilities(self, structure: Structure, places: Array) -> Array:
        """The uncalibrated result for the pool's rows at these positions."""

        def score(block: slice) -> Array:
            return self.ensemble.probabilities(self.of_landmarks, *structure.rows(places[block]))

        return np.concatenate(map_blocks(score, len(places), 1000 if self.ensemble.models else len(places)))


def fit_ensemble(lesson: Lesson, class_prior: Array | None) -> Stacked:
    structure, members = lesson.structure, fit_members(lesson)
    weights = stack(members, lesson)
    kept = [(weight, members[name]) for name, weight in weights.items()]
    of_landmarks, held_out = _from_cells([(w, m) for w, m in kept if m.on_cells], lesson)
    for weight, member in kept:
        if member.of_landmarks is not None:
            of_landmarks += weight * member.of_landmarks
        if not member.on_cells:
            held_out += weight * (member.refit() if member.refit else member.held_out)
    models = tuple((weight, member.model) for weight, member in kept if member.model is not None)
    learned = (member.model.scales for member in members.values() if isinstance(member.model, KernelRidge))
    relevance = next(learned, np.ones(lesson.rows.design.shape[1], np.float32))
    even = np.ones(held_out.shape[1], np.float32)
    stacked = Stacked(Ensemble(models, even), of_landmarks, normalized(held_out), relevance, weights)
    if class_prior is not None:
        sampled = stacked.probabilities(structure, spread_rows(len(structure.pool), 5000))
        factors = proportion_factors(sampled, class_prior)
    # Self-training sets the shares itself, and its held-out results are on another scale than its rows'.
    elif drawn_by_class(lesson.seeds.class_counts) and len(even) > 1 and "self-training" not in weights:
        sampled, some = (
            stacked.probabilities(structure, sample_rows(structure)),
            spread_rows(len(held_out), 2000),
        )
        factors = crowding_factors(sampled, stacked.held_out[some], lesson.seeds.codes[lesson.checked[some]])
    else:
        return stacked
    return stacked._replace(ensemble=Ensemble(models, factors), held_out=normalized(held_out * factors))


def fit_members(lesson: Lesson) -> dict[str, Member]:
    """The mixture comes last, because it starts from what the others agree on."""
    if len(lesson.seeds.class_counts) == 1:
        of_cells, held_out = (
            np.ones((len(part), 1), np.float32) for part in (lesson.structure.parts, lesson.checked)
        )
        return {"only class": Member(of_cells, held_out)}
    if lesson.structure.design is not None and stands_alone(lesson):
        return fit_self_training(lesson)
    members = fit_diffusions(lesson)
    if lesson.structure.design is None or _settled(members, lesson):
        return members
    members |= {name: member for fit in FITTERS for name, member in fit(lesson).items()}
    start = _stacked(members, lesson).of_cells
    # From a single label only diffusion, which counts all classes alike, finds the rest of a class.
    lone = members["mutual diffusion"].of_cells * (lesson.seeds.class_counts == 1)
    start = lone + start * np.maximum(1 - lone.sum(axis=1, keepdims=True), 0)
    return members | fit_mixture(lesson, start)


def _stacked(members: dict[str, Member], lesson: Lesson) -> Member:
    return _weighted_sum([(weight, members[name]) for name, weight in stack(members, lesson).items()])


def _weighted_sum(weighted: list[tuple[float, Member]]) -> Member:
    return Member(
        np.sum([weight * member.of_cells for weight, member in weighted], axis=0),
        np.sum([weight * member.held_out for weight, member in weighted], axis=0),
    )


def _settled(members: dict[str, Member], lesson: Lesson) -> bool:
    """In few columns the graphs miss nothing. If they are sure and never wrong, no other member is needed."""
    if lesson.rows.design.shape[1] > FEW_COLUMNS or len(lesson.checked) < SETTLING_LABELS:
        return False
    mean = _stacked(members, lesson)
    sureness = np.average(mean.of_cells.max(axis=1), weights=lesson.structure.cell_sizes)
    return bool(
        sureness > SURE and (mean.held_out.argmax(axis=1) == lesson.seeds.codes[lesson.checked]).all()
    )


def _from_cells(weighted: list[tuple[float, Member]], lesson: Lesson) -> tuple[Array, Array]:
    """Return these members' weighted sum on the landmarks, and for the held-out seeds."""
    structure, seeds = lesson.structure, lesson.seeds
    cell_of, total = structure.cells.of_row, np.float32(sum(weight for weight, _ in weighted))
    if not weighted:
        n_classes = len(seeds.class_counts)
        return np.zeros((len(cell_of), n_classes), np.float32), np.zeros(
            (len(lesson.checked), n_classes), np.float32
        )
    of_cells, held_out, *_ = _weighted_sum([(weight / float(total), member) for weight, member in weighted])
    table = of_cells.take(cell_of, axis=0)
    held_out = smooth_held_out(structure.walk, table, seeds.landmarks[lesson.checked], held_out)
    return total * normalized(smooth(structure.walk, table, seeds)), total * held_out
