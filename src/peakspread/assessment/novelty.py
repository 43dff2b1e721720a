"""Find the parts of the table that no label vouches for. They may be classes that nobody has labeled."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from peakspread.model.assignment import GUESS
from peakspread.model.examples import Seeds
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.structure import Structure

MIN_LABELS, MAX_LABELS = 10, 2000  # fewer show no usual spacing, and more would not change it
SIGNIFICANT = 2.0  # standard deviations. A smaller lack of labels lowers confidence, but is not reported
SHIFTS = 3  # times the graph's own: labels are diffused less far than by the members, to keep groups apart
LEAST_GROUP = 0.01  # of the table; smaller ones are outliers
N_TYPICAL = 3


class NewGroup(NamedTuple):
    """Linked rows that no label vouches for."""

    share: float  # of the table
    rows: Array  # the pool positions of typical ones


def cell_support(structure: Structure, seeds: Seeds, deviations: float = 0) -> Array:
    """How far the labels vouch for each cell, from 0 to 1.

    A cell is doubted if it is both unusually far from any label and in a part of the graph with few labels.
    Either alone is common: the first at the rim of any class, and the second in a large one.
    """
    if not seeds.class_counts.all():  # a class known by its name alone may lie anywhere
        return np.ones(len(structure.cell_sizes))
    reached = structure.reached_from(seeds.cells)
    doubt = np.zeros(len(reached))
    if structure.cell_means.shape[1] and len(seeds.codes) >= MIN_LABELS:
        doubt = 1 - _explained(structure, seeds, reached, deviations)
    if doubt.any():
        doubt *= 1 - _label_density(structure, seeds).clip(0, 1)
    return np.where(reached, np.maximum(1 - doubt, GUESS), GUESS)


def _explained(structure: Structure, seeds: Seeds, reached: Array, deviations: float) -> Array:
    """Of the rows at least as remote as each cell, the share that the known classes account for.

    Were every class labeled, rows would lie no farther from a label than labels do from each other. So it is
    the share of labels that remote over the share of rows (Blanchard, Lee and Scott 2010).
    """
    of_cells, of_labels = _remoteness(structure, seeds)
    cells = np.flatnonzero(reached)[np.argsort(-of_cells[reached], stable=True)]  # the most remote first
    rows = np.cumsum(structure.cell_sizes[cells]) / structure.cell_sizes[cells].sum()
    seen = len(of_labels) - np.searchsorted(np.sort(of_labels), of_cells[cells])
    labels = (seen + deviations * np.sqrt(seen + 1)) / len(of_labels)
    edge = np.argmax(rows - labels) + 1  # nearer than this, labels are as common as rows
    explained = np.ones(len(reached))
    explained[cells[:edge]] = np.minimum.accumulate((labels / rows)[:edge][::-1])[::-1].clip(0, 1)
    return explained


def _label_density(structure: Structure, seeds: Seeds) -> Array:
    """The share of the labels around each cell in the graph, over the share of the rows."""
    (links, shift), sizes = structure.center_graphs[-1], structure.cell_sizes
    weights, kept = links + links.T, 1 / (1 + SHIFTS * shift)
    damping = kept / (weights.sum(axis=1)[:, None] + 1e-12)
    labels = np.bincount(seeds.cells, minlength=len(sizes))
    sources = np.column_stack([labels / labels.sum(), sizes / sizes.sum()]).astype(np.float32)
    # Jacobi's steps with momentum, which settle in the square root of the steps that plain ones take.
    earlier, around, rate = sources, sources, (1 - kept**2) ** 0.5
    for _ in range(round(6 / rate)):
        earlier, around = (
            around,
            earlier + 2 / (1 + rate) * (sources + weights @ (damping * around) - earlier),
        )
    return np.asarray(around[:, 0] / around[:, 1])


def _remoteness(structure: Structure, seeds: Seeds) -> tuple[Array, Array]:
    """The squared distance from each cell to the nearest label, and from each label's cell to the next."""
    some = np.arange(len(seeds.codes))
    if len(some) > MAX_LABELS:  # a rare class must not lose all its labels
        some = np.union1d(spread_rows(len(some), MAX_LABELS), np.unique(seeds.codes, return_index=True)[1])
    means, points = structure.cell_means, structure.landmarks.points[seeds.landmarks[some]].astype(np.float64)
    squared = means @ (-2 * points.T)
    squared += np.square(points).sum(axis=1)
    squared += np.square(means).sum(axis=1, keepdims=True)
    of_cells = squared.min(axis=1)
    from_labels = squared[seeds.cells[some]]
    np.fill_diagonal(from_labels, np.inf)
    return of_cells, from_labels.min(axis=1)


def new_groups(structure: Structure, support: Array) -> list[NewGroup]:
    """Join the cells that are more likely new than not into groups, largest first."""
    cells = np.flatnonzero(support < 0.5)
    cells = cells[np.argsort(-structure.cell_sizes[cells], stable=True)]
    links = structure.center_graphs[-1].links[cells][:, cells]
    links.eliminate_zeros()
    group_of = connected_components(links, directed=False)[1]
    shares = np.bincount(group_of, structure.cell_sizes[cells]) / structure.cell_sizes.sum()
    centers = structure.centers[cells]
    largest = np.argsort(-shares, stable=True)[: np.count_nonzero(shares >= LEAST_GROUP)]
    return [NewGroup(float(shares[group]), centers[group_of == group][:N_TYPICAL]) for group in largest]
