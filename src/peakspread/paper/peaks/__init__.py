"""Exact density peaks (Rodriguez and Laio 2014): the cutoff, then each row's density, parent and δ."""

from typing import NamedTuple

import numpy as np

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.numerics.duplicates import Distinct, distinct_rows
from peakspread.paper.peaks.cutoff import distance_quantile
from peakspread.paper.peaks.density import densities
from peakspread.paper.peaks.pairs import squared_distances
from peakspread.paper.peaks.parents import nearest_denser
from peakspread.structure.clusters import NO_PARENT
from peakspread.structure.neighbors import exact_index
from peakspread.structure.neighbors.brute_force import BruteForce
from peakspread.structure.neighbors.tree import Tree


class Peaks(NamedTuple):
    """Identical rows are one point here, so all arrays but `distinct.group` have an entry a point."""

    distinct: Distinct
    points: Array
    search: Tree | BruteForce
    counts: Array  # how many rows each point stands for in densities and neighborhoods
    cutoff: float
    density: Array
    parents: Array
    delta: Array

    def by_falling_gamma(self, points: Array) -> Array:
        return points[np.argsort(-(self.density * self.delta)[points], kind="stable")]

    def of_rows(self) -> tuple[Array, Array]:
        """Return every row's ρ and δ. A later copy of a row has the first as its parent, at distance 0."""
        delta = np.zeros(len(self.distinct.group))
        delta[self.distinct.first] = self.delta
        return self.density[self.distinct.group], delta


def distinct_points(rows: Array) -> tuple[Distinct, Array]:
    """Collapse identical rows, and refuse a scale at which the others' distances would be lost."""
    distinct = distinct_rows(rows)
    points = rows[distinct.first]
    if len(points) > 1 and not 1e-120 < np.abs(points - points[0]).max() < 1e120:
        raise InputError("The distances between rows are too small or too large to square. Rescale X.")
    return distinct, points


def find_peaks(rows: Array, cutoff: float | None, quantile: float, gaussian: bool = False) -> Peaks:
    """Without a `cutoff`, take that `quantile` of the distances between the float64 `rows`."""
    distinct, points = distinct_points(rows)
    counts = distinct.counts.astype(np.float64)
    if cutoff is None:
        n_pairs_of_copies = counts @ (counts - 1)
        if n_pairs_of_copies >= quantile * len(rows) * (len(rows) - 1):
            # Copies would make the cutoff 0, and lift the mean density above every other row's.
            counts = np.ones(len(points))
        cutoff = distance_quantile(points, counts, quantile)
    search = exact_index(points)
    density = densities(search, counts, cutoff, gaussian)
    parents, squared = nearest_denser(search, density)
    # The densest point has no parent, and by convention its δ is the distance to the farthest point.
    densest = np.flatnonzero(parents == NO_PARENT)[0]
    squared[densest] = squared_distances(points, np.arange(len(points)), np.full(len(points), densest)).max()
    return Peaks(distinct, points, search, counts, cutoff, density, parents, np.sqrt(squared))
