"""Merge landmarks that are all but identical. Repeated measurements would link only to each other."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.clusters import NO_PARENT, follow_parents
from peakspread.structure.landmarks import Landmarks
from peakspread.structure.neighbors import Neighbors

CLOSE = 0.1  # of the distance expected between neighbors
COMMON = 0.3  # a smaller share of near copies does the graph little harm


def merge_near_copies(landmarks: Landmarks, neighbors: Neighbors) -> Landmarks | None:
    """Let the first of some near copies stand for them all. Return None if they are not common."""
    points, rows, counts, sampled, of_sampled = landmarks
    if len(points) < 256:
        return None
    close = neighbors.squared <= (CLOSE * _expected_spacing(points)) ** 2
    if close[:, 1].mean() < COMMON:
        return None
    own = np.arange(len(points))
    first = np.where(close, neighbors.rows, own[:, None]).min(axis=1)
    kept, group = follow_parents(np.where(first < own, first, NO_PARENT), own[:0])
    if len(kept) > 0.95 * len(points):
        return None
    stays = kept[group[of_sampled]] == of_sampled  # the others are anchored like any row
    return Landmarks(
        points[kept], rows[kept], np.bincount(group, counts), sampled[stays], group[of_sampled[stays]]
    )


def _expected_spacing(points: Array) -> float:
    """Scale down the spacing of a sample too thin to hold many copies, by the data's dimension."""
    few = points[spread_rows(len(points), min(128, len(points) // 16))].astype(np.float64)
    products = few @ few.T
    lengths = products.diagonal()
    distances = np.sqrt(np.sort(lengths + lengths[:, None] - 2 * products, axis=1).clip(1e-60))
    fourth, twelfth = np.median(distances[:, [4, 12]], axis=0)
    inverse_dimension = min(1, np.log(twelfth / fourth) / np.log(3))
    return float(fourth * (len(few) / (4 * len(points))) ** inverse_dimension)
