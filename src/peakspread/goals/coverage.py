"""The goal before there is any label: typical rows that between them cover the table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from peakspread.goals.facility_location import greedy_cover
from peakspread.goals.goal import first_new
from peakspread.numerics.arrays import Array
from peakspread.structure.structure import Structure


@dataclass(frozen=True, eq=False)
class CoverageGoal:
    structure: Structure

    def next_rows(self, n: int, excluded: Array) -> Array:
        no_doubt = np.zeros(len(self.structure.landmarks.rows))
        typical = typical_rows(self.structure, no_doubt, np.empty(0, np.int64), excluded)
        return first_new(n, chain(typical, remaining_rows(self.structure, no_doubt)), excluded)

    @property
    def advice(self) -> None:
        return None


def typical_rows(
    structure: Structure, doubt: Array, labeled_clusters: Array, excluded: Array
) -> Iterator[int]:
    """Yield the pool positions of centers, so that each cluster is closely tied to a picked or labeled one.

    Clusters whose landmarks have more `doubt` come sooner. `excluded` rows count as picked.
    """
    sizes = structure.cluster_sizes
    cluster_doubt = np.bincount(structure.clusters.of_row, structure.landmarks.counts * doubt) / sizes
    urgency = cluster_doubt + 0.1 * np.average(cluster_doubt, weights=sizes) + 1e-9
    clusters, ties = structure.ties
    centers = structure.centers[clusters]
    is_done = np.isin(clusters, labeled_clusters) | np.isin(centers, excluded)
    covered = ties[is_done].max(axis=0, initial=0)
    # The root lets a small class count for more than its size.
    weights = np.sqrt(sizes[clusters], dtype=np.float32)
    for pick in greedy_cover(ties, covered, weights, urgency[clusters]):
        if not is_done[pick]:
            yield int(centers[pick])


def remaining_rows(structure: Structure, doubt: Array) -> Iterator[int]:
    """Yield each cluster's most doubtful landmark, then each one's second and so on, and last all rows."""
    cluster_of = structure.clusters.of_row
    by_cluster = np.lexsort((-doubt, cluster_of))
    rank_in_cluster = np.arange(len(by_cluster)) - np.searchsorted(
        cluster_of[by_cluster], cluster_of[by_cluster]
    )
    in_turns = by_cluster[np.lexsort((-doubt[by_cluster], rank_in_cluster))]
    yield from structure.landmarks.rows[in_turns].tolist()
    yield from range(len(structure.pool))
