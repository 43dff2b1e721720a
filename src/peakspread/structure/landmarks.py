"""Choose the *landmarks*: the rows that the graphs link, and that stand for the whole table.

They are drawn from the *pool*, the bounded sample of the table that fitting sees. A row's *point* is its
place in the space where distances are measured. Sampled rows with the same point share one landmark.
"""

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

MIN_SAMPLE = 8000
MAX_SAMPLE = 16_000  # finer detail is left to the models that score each row by its own values
SAMPLE_PER_COLUMN = 1200
WHOLE_POOL_RATIO = 1.5  # a pool of at most this many times the sample's size is taken whole
SAMPLED_PER_OUTLIER = 16  # for this many evenly sampled rows, one badly covered row is added
COVERING_NEIGHBORS = 8
CANDIDATES_PER_OUTLIER = 4


class Landmarks(NamedTuple):
    """The landmarks, and the sampled rows of the pool that lie on them."""

    points: Array  # (n_landmarks, n_components), all distinct
    rows: Array  # (n_landmarks,) the first sampled row of the pool at each point
    counts: Array  # (n_landmarks,) how many of the sampled rows each stands for
    sampled: Array  # (n_sampled,) the rows of the pool that lie exactly on a landmark, ascending
    of_sampled: Array  # (n_sampled,) the landmark of each of those


def sample_size(pool: Features, space: Space, n_components: int) -> int:
    """How many rows to sample. More dimensions take more to fill, and pixels or embeddings take them all."""
    # Only numbers, on one scale.
    is_like_pixels = len(pool.blocks) == 1 and not space.numbers.scaling.compress
    if n_components >= WIDE and (pool.named_embedding is not None or is_like_pixels):
        return len(pool)
    return int(np.clip(SAMPLE_PER_COLUMN * n_components, MIN_SAMPLE, MAX_SAMPLE))


def choose_landmarks(points: Array, size: int, device: str) -> Landmarks:
    """Choose among the pool's (n_pool, n_components) `points`.

    They are an even sample of `size` rows, plus the outliers that it covers worst, which may be a rare class.
    """
    n_pool = len(points)
    if n_pool <= WHOLE_POOL_RATIO * size:
        sampled = np.arange(n_pool)
        weights = np.ones(n_pool)
    else:
        even = spread_rows(n_pool, size)
        outliers = _worst_covered(points, points.take(even, axis=0), size // SAMPLED_PER_OUTLIER, device)
        pool_weights = np.zeros(n_pool)
        pool_weights[outliers] = size / n_pool  # an outlier stands only for itself
        pool_weights[even] = 1
        sampled = np.flatnonzero(pool_weights)
        weights = pool_weights[sampled]
        points = points.take(sampled, axis=0)

    distinct = distinct_rows(points)
    if len(distinct.first) < len(points):
        points = points[distinct.first]
    counts = np.bincount(distinct.group, weights)
    return Landmarks(points, sampled[distinct.first], counts, sampled, distinct.group)


def _worst_covered(points: Array, sample: Array, n: int, device: str) -> Array:
    """Return the positions of the `n` points that lie farthest from a whole neighborhood of `sample` points.

    One or two sampled rows of a rare class do not cover it: they would link only to other classes.
    """
    sample = sample.take(distinct_rows(sample).first, axis=0)
    index = fast_index(sample, device)
    n_covering = min(COVERING_NEIGHBORS, len(sample))
    any_distance = np.full(len(sample), np.inf)

    def glance(queries: Array, k: int) -> list[Neighbors]:
        """Search quickly and roughly, in only the part of the index where each query falls."""
        return map_blocks(
            lambda block: near_enough(index, queries[block], k, any_distance), len(queries), block_size=4096
        )

    # A point's gap is roughly that to one near sampled point, plus the radius of that one's neighborhood.
    squared_radii = np.concatenate([found.squared[:, -1] for found in glance(sample, n_covering)])
    rough_gaps = np.concatenate(
        [found.squared[:, 0] + squared_radii.take(found.rows[:, 0]) for found in glance(points, 1)]
    )
    n_candidates = CANDIDATES_PER_OUTLIER * n
    candidates = np.sort(np.argpartition(rough_gaps, -n_candidates)[-n_candidates:])
    gaps = find_neighbors(index, points.take(candidates, axis=0), n_covering).squared[:, -1]
    return np.asarray(candidates[np.argpartition(gaps, -n)[-n:]])
