"""Merge landmarks that are all but identical.

The *landmarks* are the sampled rows that the graphs link to their nearest neighbors. Where a table repeats
each measurement with tiny differences, these *near copies* would link only to each other.
"""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.clusters import NO_PARENT, follow_parents
from peakspread.structure.landmarks import Landmarks
from peakspread.structure.neighbors import Neighbors

COPY_DISTANCE = 0.1  # as a share of the distance expected between neighbors
COMMON_SHARE = 0.3  # if fewer of the landmarks have a near copy, they do the graph little harm
STALLED_SHARE = 0.95  # a merge that would leave more of the landmarks than this is not worth it

# The expected distance is measured in a sample too thin to hold many copies.
THINNING = 16
MIN_THIN_SAMPLE = 16
MAX_THIN_SAMPLE = 128
NEAR_RANK = 4
FAR_RANK = 12


def merge_near_copies(landmarks: Landmarks, neighbors: Neighbors) -> Landmarks | None:
    """Let the first of some near copies stand for them all. Return None if they are not common.

    `neighbors` lists each landmark's nearest landmarks, with itself first.
    """
    n_landmarks = len(landmarks.points)
    if n_landmarks < THINNING * MIN_THIN_SAMPLE:
        return None
    is_copy = neighbors.squared <= (COPY_DISTANCE * _expected_spacing(landmarks.points)) ** 2
    if is_copy[:, 1].mean() < COMMON_SHARE:
        return None

    # Each landmark follows its earliest copy, and those that have no earlier one are kept.
    itself = np.arange(n_landmarks)
    earliest_copy = np.where(is_copy, neighbors.rows, itself[:, None]).min(axis=1)
    parents = np.where(earliest_copy < itself, earliest_copy, NO_PARENT)
    kept, merged_into = follow_parents(parents, centers=np.empty(0, int))
    if len(kept) > STALLED_SHARE * n_landmarks:
        return None

    # A sampled row whose landmark is dropped no longer lies on one, and is then treated like any other row.
    new_landmark = merged_into[landmarks.of_sampled]
    stays = kept[new_landmark] == landmarks.of_sampled
    return Landmarks(
        points=landmarks.points[kept],
        rows=landmarks.rows[kept],
        counts=np.bincount(merged_into, landmarks.counts),
        sampled=landmarks.sampled[stays],
        of_sampled=new_landmark[stays],
    )


def _expected_spacing(points: Array) -> float:
    """How far apart neighbors among the (n_points, n_components) `points` would lie without copies.

    In d dimensions, the distance to the k-th nearest of n points grows as (k / n)^(1 / d). Two ranks in a
    thin sample give d, and the same law then leads from that sample to the nearest among all points.
    """
    sample_size = min(MAX_THIN_SAMPLE, len(points) // THINNING)
    sample = points[spread_rows(len(points), sample_size)].astype(np.float64)
    products = sample @ sample.T
    squared_lengths = products.diagonal()
    squared = squared_lengths + squared_lengths[:, None] - 2 * products
    distances = np.sqrt(np.sort(squared, axis=1).clip(1e-60))
    near, far = np.median(distances[:, [NEAR_RANK, FAR_RANK]], axis=0)
    inverse_dimension = min(1, np.log(far / near) / np.log(FAR_RANK / NEAR_RANK))
    return float(near * (sample_size / (NEAR_RANK * len(points))) ** inverse_dimension)
