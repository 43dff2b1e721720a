"""Fit the members and take the weighted average of their opinions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from peakspread.model.class_shares import class_factors
from peakspread.model.members import MEMBERS
from peakspread.model.members.member import Model, Opinion, WaryModel
from peakspread.model.smoothing import smooth, smooth_held_out
from peakspread.model.training_set import TrainingSet
from peakspread.model.weighting import weigh
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import mean_of_rows, normalized
from peakspread.numerics.threads import map_blocks
from peakspread.structure.placed_rows import PlacedRows

# The labels count as settled if at least so many are held out, none of them is missed, and the mean row is
# this sure.
SETTLING_LABELS = 8
SETTLING_PROBABILITY = 0.98
BLOCK_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A row gets the mean of `of_landmarks` over its nearest landmarks, plus the models' weighted results."""

    of_landmarks: Array  # (n_landmarks, n_classes), already weighted
    models: tuple[tuple[float, Model], ...] = ()  # each with its weight
    class_factors: Array | None = None  # (n_classes,) each class's probability is multiplied by its own

    def probabilities(self, rows: PlacedRows) -> Array:
        """Return the rows' uncalibrated probabilities, of shape (n_rows, n_classes)."""
        if self._reads_landmarks:
            table = mean_of_rows(self.of_landmarks, rows.anchors.landmarks)
        else:
            table = np.zeros((len(rows), self.of_landmarks.shape[1]), np.float32)
        if not self.models and self.class_factors is None:
            return table
        for weight, model in self.models:
            table += np.float32(weight) * model.probabilities(rows)
        return normalized(table if self.class_factors is None else table * self.class_factors)

    def trust(self, rows: PlacedRows) -> Array:
        """From 0 to 1 for each row: how usual it is, both to its landmarks and to the models."""
        trust = rows.anchors.trust
        for weight, model in self.models:
            if isinstance(model, WaryModel):
                trust = trust * (1 - np.float32(weight) * (1 - model.trust(rows)))
        return trust

    def in_blocks(self, rows: PlacedRows) -> Array:
        """`probabilities`, worked out on all threads."""
        block_size = BLOCK_ROWS if self.models else len(rows)
        return np.concatenate(
            map_blocks(lambda block: self.probabilities(rows[block]), len(rows), block_size)
        )

    @cached_property
    def _reads_landmarks(self) -> bool:
        return bool(self.of_landmarks.any())


class FittedEnsemble(NamedTuple):
    ensemble: Ensemble
    held_out: Array  # (n_held_out, n_classes): its result for each held-out row, as if that had no label
    weights: dict[str, float]  # of the opinions, by name
    relevance: Array | None  # (n_design,) how much each design column matters, if a member learned that


def fit_ensemble(training: TrainingSet, class_prior: Array | None) -> FittedEnsemble:
    """`class_prior` holds the classes' known shares of the table."""
    opinions, weights = fit_members(training)
    ensemble, held_out = combine(opinions, weights, training)
    is_balanced = any(opinions[name].balances_classes for name in weights)
    factors = class_factors(ensemble.in_blocks, held_out, training, class_prior, is_balanced)
    if factors is not None:
        ensemble = replace(ensemble, class_factors=factors)
        held_out = normalized(held_out * factors)
    learned = [opinion.relevance for opinion in opinions.values() if opinion.relevance is not None]
    return FittedEnsemble(ensemble, held_out, weights, learned[0] if learned else None)


def fit_members(training: TrainingSet) -> tuple[dict[str, Opinion], dict[str, float]]:
    """Return, by name, the fitted members' opinions and the weights of those that have any."""
    members = [member for member in MEMBERS if member.applies(training)]
    members = [member for member in members if member.suffices(training)][:1] or members
    opinions: dict[str, Opinion] = {}
    priors: dict[str, float] = {}
    consensus = None
    for stage in sorted({member.stage for member in members}):
        for member in (member for member in members if member.stage == stage):
            fitted = member.fit(training, consensus)
            opinions |= fitted
            priors |= {name: member.prior(name) for name in fitted}
        weights = weigh(opinions, priors, training)
        consensus = _weighted_sum(opinions, weights)
        has_columns = training.structure.design is not None
        if not has_columns or _is_settled(consensus, training):
            break
    return opinions, weights


def combine(
    opinions: Mapping[str, Opinion], weights: Mapping[str, float], training: TrainingSet
) -> tuple[Ensemble, Array]:
    """Return the ensemble of the opinions that have `weights`, and its held-out results."""
    of_graph = {name: weight for name, weight in weights.items() if opinions[name].model is None}
    of_landmarks, held_out = _smoothed_sum(opinions, of_graph, training)
    models = []
    for name, weight in weights.items():
        opinion = opinions[name]
        if opinion.model is None:
            continue
        models.append((weight, opinion.model))
        held_out += weight * (opinion.strict_held_out() if opinion.strict_held_out else opinion.held_out)
    return Ensemble(of_landmarks, tuple(models)), normalized(held_out)


def _weighted_sum(opinions: Mapping[str, Opinion], weights: Mapping[str, float]) -> Opinion:
    of_clusters = np.sum([weight * opinions[name].of_clusters for name, weight in weights.items()], axis=0)
    held_out = np.sum([weight * opinions[name].held_out for name, weight in weights.items()], axis=0)
    return Opinion(of_clusters, held_out)


def _is_settled(consensus: Opinion, training: TrainingSet) -> bool:
    """Whether further members would only cost time."""
    if len(training.held_out) < SETTLING_LABELS:
        return False
    mean_probability = np.average(consensus.of_clusters.max(axis=1), weights=training.structure.cluster_sizes)
    is_right = consensus.held_out.argmax(axis=1) == training.targets.classes[training.held_out]
    return bool(mean_probability > SETTLING_PROBABILITY and is_right.all())


def _smoothed_sum(
    opinions: Mapping[str, Opinion], weights: Mapping[str, float], training: TrainingSet
) -> tuple[Array, Array]:
    """Carry these opinions' weighted sum from the clusters to the landmarks and to the held-out rows."""
    walk = training.structure.walk
    if not weights:
        of_landmarks = np.zeros((walk.shape[0], training.n_classes), np.float32)
        return of_landmarks, np.zeros((len(training.held_out), training.n_classes), np.float32)
    total = sum(weights.values())
    mean = _weighted_sum(opinions, {name: weight / total for name, weight in weights.items()})
    of_landmarks = mean.of_clusters.take(training.structure.clusters.of_row, axis=0)
    held_out = smooth_held_out(walk, of_landmarks, training.landmarks[training.held_out], mean.held_out)
    of_landmarks = normalized(smooth(walk, of_landmarks, training.landmarks, training.targets))
    return total * of_landmarks, total * held_out
