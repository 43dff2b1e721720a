"""Choose the landmarks: the bounded sample that stands for the whole table."""

from typing import NamedTuple

import numpy as np

from peakspread.features import Features
from peakspread.numerics.arrays import Array
from peakspread.numerics.duplicates import distinct_rows
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors import Neighbors, fast_index, find_neighbors, near_enough
from peakspread.structure.space import Space
from peakspread.structure.space.scaling import WIDE

MIN_SAMPLE, MAX_SAMPLE = 8000, 16_000  # finer detail is left to the members that score rows directly
SAMPLE_PER_COLUMN = 1200


class Landmarks(NamedTuple):
    points: Array  # all distinct
    rows: Array  # the first row of the pool at each point
    counts: Array  # how many of the sampled rows each stands for
    sampled: Array  # the rows of the pool that lie exactly on a landmark, ascending
    of_sampled: Array  # and that landmark


def sample_size(pool: Features, space: Space, n_components: int) -> int:
    """More dimensions take more rows to fill, and pixels or embeddings take all of the pool."""
    if n_components >= WIDE and (pool.embeddings or not (pool.n_levels or space.numbers.scaling.compress)):
        return len(pool)
    return int(np.clip(SAMPLE_PER_COLUMN * n_components, MIN_SAMPLE, MAX_SAMPLE))


def choose_landmarks(points: Array, size: int, device: str) -> Landmarks:
    """Take an even sample of the pool, plus those it covers worst, which may be a rare class."""
    pool, weights = np.arange(len(points)), np.ones(len(points))
    if len(pool) > 1.5 * size:
        even = spread_rows(len(pool), size)
        weights[:] = 0
        weights[_worst_covered(points, points.take(even, axis=0), size // 16, device)] = size / len(pool)
        weights[even] = 1
        chosen = np.flatnonzero(weights)
        pool, points, weights = pool[chosen], points.take(chosen, axis=0), weights[chosen]
    first, group, _ = distinct_rows(points)
    points = points if len(first) == len(points) else points[first]
    return Landmarks(points, pool[first], np.bincount(group, weights), pool, group)


def _worst_covered(points: Array, sample: Array, n: int, device: str) -> Array:
    """Find the `n` points that lie farthest from a whole neighborhood of `sample` points.

    One or two sampled rows of a rare class do not cover it: they would link only to other classes.
    """
    sample = sample.take(distinct_rows(sample).first, axis=0)
    index, anywhere, k = fast_index(sample, device), np.full(len(sample), np.inf), min(8, len(sample))

    def glance(queries: Array, k: int) -> list[Neighbors]:
        return map_blocks(lambda b: near_enough(index, queries[b], k, anywhere), len(queries), 4096)

    radii = np.concatenate([squared[:, -1] for _, squared in glance(sample, k)])
    rough = np.concatenate([squared[:, 0] + radii.take(rows[:, 0]) for rows, squared in glance(points, 1)])
    shortlist = np.sort(np.argpartition(rough, -4 * n)[-4 * n :])
    gaps = find_neighbors(index, points.take(shortlist, axis=0), k).squared[:, -1]
    return np.asarray(shortlist[np.argpartition(gaps, -n)[-n:]])
