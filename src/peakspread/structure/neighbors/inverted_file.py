"""Approximate search in an inverted file of k-means lists (Sivic and Zisserman 2003), for many columns."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import inlined, kernel, vector_kernel
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors.shortlist import Neighbors, empty_shortlists, offer

MIN_LIST = 16  # the largest k, so that a query's own list always fills its shortlist
MAX_PROBES = 8
SHORT_LIST = 2048


class InvertedFile(NamedTuple):
    """Float32 points grouped by their nearest centroid, and stored relative to it to keep their digits."""

    centroids: Array
    nearness: Array  # 1 / (twice the distance between two centroids)
    bounds: Array  # list i is residuals[bounds[i]:bounds[i + 1]]
    residuals: Array
    norms: Array
    rows: Array  # the original row of each residual

    @property
    def block_size(self) -> int:
        return 8192

    def search(self, queries: Array, k: int) -> Neighbors:
        found = empty_shortlists(queries, k)
        queries = np.ascontiguousarray(queries)
        scores = _scores(queries, self.centroids)
        home = scores.argmin(axis=1)
        _scan(self, queries, np.arange(len(queries)), home, *found)
        # Probing every list within the k-th distance would be exact. But the more columns, the less
        # of a distance lies across any one boundary, so a share of it finds nearly all neighbors.
        share = np.float32(np.clip(1.7 / np.sqrt(queries.shape[1]), 0.3, 1))
        limits = share * np.sqrt(found.squared[:, -1])
        _scan(self, queries, *_other_probes(scores, home, self.nearness, limits), *found)
        return found

    def glance(self, queries: Array, k: int) -> Neighbors:
        """Search each query's own list only."""
        found = empty_shortlists(queries, k)
        queries = np.ascontiguousarray(queries)
        _scan(self, queries, np.arange(len(queries)), _nearest(queries, self.centroids), *found)
        return found


def build_inverted_file(points: Array) -> InvertedFile:
    centroids = _k_means(points, round(1.5 * np.sqrt(len(points))) if len(points) > 1500 else 1)
    home = _nearest(points, centroids)
    kept = np.bincount(home, minlength=len(centroids)) >= min(MIN_LIST, len(points))
    centroids, homeless, home = centroids[kept], ~kept[home], (np.cumsum(kept) - 1)[home]
    home[homeless] = _nearest(points[homeless], centroids)
    rows = np.argsort(home.astype(np.int16), kind="stable").astype(np.int32)
    residuals = points[rows] - centroids[home[rows]]
    squared_gaps = _scores(centroids, centroids) + _squares(centroids)[:, None]
    return InvertedFile(
        centroids,
        nearness=0.5 / np.sqrt(np.maximum(squared_gaps, 1e-30)),
        bounds=np.searchsorted(home[rows], np.arange(len(centroids) + 1)),
        residuals=residuals,
        norms=_squares(residuals),
        rows=rows,
    )


def _k_means(points: Array, n_lists: int) -> Array:
    """A few of Lloyd's steps on a sample: the lists need to be compact, not optimal."""
    sample = points[spread_rows(len(points), 24 * n_lists)]
    centroids = sample[spread_rows(len(sample), n_lists)]
    for _ in range(3):
        members = sparse.csc_array(
            (np.ones(len(sample), np.float32), _nearest(sample, centroids), np.arange(len(sample) + 1))
        )
        sizes = members.sum(axis=1)
        centroids = (members @ sample)[sizes > 0] / sizes[sizes > 0, None]
    return centroids


def _nearest(points: Array, centroids: Array) -> Array:
    table, step = _score_table(centroids), min(2**16 // len(centroids), 1024)
    homes = np.empty(len(points), np.int64)

    def assign(block: slice) -> None:
        # One small table is reused: it stays in the cache, and fresh memory is slow in Dask's workers.
        padded, scores = _padded(points[block]), np.empty((step, len(centroids)), np.float32)
        for start in range(0, len(padded), step):
            some = padded[start : start + step]
            np.matmul(some, table, out=scores[: len(some)]).argmin(
                axis=1, out=homes[block][start : start + step]
            )

    map_blocks(assign, len(points), 4096)
    return homes


def _scores(points: Array, centroids: Array) -> Array:
    """Squared distances to the centroids, less each point's own squared length, in one product."""
    return np.asarray(_padded(points) @ _score_table(centroids))


def _padded(points: Array) -> Array:
    padded = np.empty((len(points), points.shape[1] + 1), np.float32)
    padded[:, :-1], padded[:, -1] = points, 1
    return padded


def _score_table(centroids: Array) -> Array:
    return np.vstack([-2 * centroids.T, _squares(centroids)])


def _squares(points: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", points, points))


@kernel
def _other_probes(scores: Array, home: Array, nearness: Array, limits: Array) -> tuple[Array, Array]:
    """Pair each query with the other lists whose boundary it is close to."""
    n_queries, n_lists = scores.shape
    queries = np.empty(n_queries * MAX_PROBES + 1, np.int64)
    lists = np.empty(n_queries * MAX_PROBES + 1, np.int64)
    gaps = np.empty(n_lists, np.float32)
    n_pairs = 0
    for query in range(n_queries):
        own = home[query]
        own_score = scores[query, own]
        for other in range(n_lists):
            gaps[other] = (scores[query, other] - own_score) * nearness[own, other]
        gaps[own] = np.inf
        limit = limits[query]
        count = MAX_PROBES + 1
        while count > MAX_PROBES:
            count = 0
            for other in range(n_lists):
                count += gaps[other] < limit
            if count > MAX_PROBES:
                limit = limit * np.float32(0.88) - np.float32(1e-30)
        for other in range(n_lists):
            if gaps[other] < limit:
                queries[n_pairs], lists[n_pairs] = query, other
                n_pairs += 1
    return queries[:n_pairs], lists[:n_pairs]


@kernel
def _scan(
    index: InvertedFile, queries: Array, askers: Array, asked: Array, rows: Array, squared: Array
) -> None:
    """Offer the points of list `asked[i]` to query `askers[i]`, with a few matrix products a list."""
    n_lists, n_columns = index.centroids.shape
    last = np.empty(n_lists, np.int64)  # each list's pairs, chained from its last one backwards
    last[:] = -1
    earlier = np.empty(len(asked), np.int64)
    for pair in range(len(asked)):
        earlier[pair], last[asked[pair]] = last[asked[pair]], pair
    batch = np.empty(128, np.int64)
    shifted = np.empty((len(batch), n_columns), np.float32)
    lengths = np.empty(len(batch), np.float32)
    distances, keys = np.empty(SHORT_LIST, np.float32), np.empty(SHORT_LIST, np.uint32)
    bits = distances.view(np.uint32)
    for current in range(n_lists):
        start, stop = index.bounds[current], index.bounds[current + 1]
        centroid, norms, members = index.centroids[current], index.norms[start:stop], index.rows[start:stop]
        pair = last[current]
        while pair >= 0:
            size = 0
            while pair >= 0 and size < len(batch):
                query = askers[pair]
                for column in range(n_columns):
                    shifted[size, column] = np.float32(-2) * (queries[query, column] - centroid[column])
                batch[size], lengths[size] = query, _squared_length(shifted, size) / np.float32(4)
                size, pair = size + 1, earlier[pair]
            products = np.dot(shifted[:size], index.residuals[start:stop].T)
            for i in range(size):
                query, length = batch[i], lengths[i]
                if squared[query, -1] == np.inf and len(norms) <= SHORT_LIST:
                    for j in range(len(norms)):
                        distances[j] = max(products[i, j] + norms[j] + length, np.float32(0))
                    _fill_shortlist(distances, bits, keys, members, rows, squared, query)
                    continue
                limit, count = squared[query, -1] - length, 0
                for j in range(len(norms)):  # a vector pass rules out most lists at once
                    count += products[i, j] + norms[j] < limit
                for j in range(len(norms) if count else 0):
                    if products[i, j] + norms[j] < limit:
                        distance = max(products[i, j] + norms[j] + length, np.float32(0))
                        offer(rows, squared, query, members[j], distance)
                        limit = squared[query, -1] - length


@vector_kernel
def _squared_length(points: Array, row: int) -> np.float32:
    total = np.float32(0)
    for column in range(points.shape[1]):
        total += points[row, column] * points[row, column]
    return total


@inlined
def _fill_shortlist(
    distances: Array, bits: Array, keys: Array, members: Array, rows: Array, squared: Array, query: int
) -> None:
    """Take the nearest members by one vector pass each, which is faster than inserting them one by one.

    Non-negative floats sort as their `bits` do, so a key is those bits with the last ones replaced
    by the member's place.
    """
    n_keys = (len(members) + 31) // 32 * 32  # whole vectors
    places = 31
    while places < len(members) - 1:
        places = 2 * places + 1
    for j in range(n_keys):
        keys[j] = (bits[j] & np.uint32(~places)) | np.uint32(j) if j < len(members) else 2**31
    floor, distance = np.uint32(0), np.float32(0)
    for place in range(rows.shape[1]):
        least = np.uint32(2**32 - 1)
        for j in range(n_keys):
            least = min(least, np.uint32(keys[j] - floor))  # keys already taken wrap around to the top
        member = (floor + least) & places
        floor, distance = np.uint32(floor + least + 1), max(distance, distances[member])
        rows[query, place], squared[query, place] = members[member], distance
