"""Approximate search in an inverted file (Sivic and Zisserman 2003), for many columns.

k-means divides the points into *lists*, one for each *centroid*. A query first scans its *home* list, that of
its nearest centroid. It then *probes*, or scans, the few other lists whose boundary it lies close to.
A query's *shortlist* is the k nearest points that it has met so far.

Distances come from matrix products, as |q − p|² = |q|² − 2 q·p + |p|². A query's *score* for a centroid is
that squared distance less |q|², which is the same for every centroid.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.numerics.arrays import Array
from peakspread.numerics.compiled import inlined, kernel, vector_kernel
from peakspread.numerics.sampling import spread_rows
from peakspread.numerics.threads import map_blocks
from peakspread.structure.neighbors.shortlist import Neighbors, empty_shortlists, offer

MIN_LIST = 16  # the largest k, so that a query's home list always fills its shortlist
MAX_POINTS_FOR_ONE_LIST = 1500
LISTS_A_ROOT = 1.5  # n points get this many times √n lists
K_MEANS_POINTS_A_LIST = 24
K_MEANS_STEPS = 3
MAX_PROBES = 8
LIMIT_DECAY = 0.88  # a query that is close to too many lists tightens its limit by this factor
BATCH_SIZE = 128  # queries that meet a list in one matrix product
MAX_FILL = 2048  # the longest list for which `_fill_shortlist` is used
KEYS_A_VECTOR = 32


class InvertedFile(NamedTuple):
    """Float32 points grouped by their nearest centroid, and stored relative to it to keep their digits."""

    centroids: Array  # (n_lists, n_columns)
    inverse_gaps: Array  # (n_lists, n_lists): 1 / (twice the distance between two centroids)
    starts: Array  # (n_lists + 1,) list i is residuals[starts[i]:starts[i + 1]]
    residuals: Array  # (n_points, n_columns) each point less its centroid, list by list
    squared_lengths: Array  # (n_points,) of the residuals
    rows: Array  # (n_points,) the original row of each residual

    @property
    def block_size(self) -> int:
        """How many queries to pass to `search` at a time."""
        return 8192

    def search(self, queries: Array, k: int) -> Neighbors:
        """Find nearly all of the `k` nearest points for each of the (n_queries, n_columns) `queries`."""
        found = empty_shortlists(queries, k)
        queries = np.ascontiguousarray(queries)
        scores = _scores(queries, self.centroids)
        homes = scores.argmin(axis=1)
        _scan(self, queries, np.arange(len(queries)), homes, found.rows, found.squared)

        # Probing every list within the k-th distance would be exact. But the more columns, the less
        # of a distance lies across any one boundary, so a share of it finds nearly all neighbors.
        share = np.float32(np.clip(1.7 / np.sqrt(queries.shape[1]), 0.3, 1))
        limits = share * np.sqrt(found.squared[:, -1])
        probe_queries, probe_lists = _choose_probes(scores, homes, self.inverse_gaps, limits)
        _scan(self, queries, probe_queries, probe_lists, found.rows, found.squared)
        return found

    def glance(self, queries: Array, k: int) -> Neighbors:
        """Search only each query's home list. That is faster than `search`, and misses more."""
        found = empty_shortlists(queries, k)
        queries = np.ascontiguousarray(queries)
        homes = _nearest_centroids(queries, self.centroids)
        _scan(self, queries, np.arange(len(queries)), homes, found.rows, found.squared)
        return found


def build_inverted_file(points: Array) -> InvertedFile:
    """Index float32 `points`, of shape (n_points, n_columns)."""
    n_points = len(points)
    n_lists = round(LISTS_A_ROOT * np.sqrt(n_points)) if n_points > MAX_POINTS_FOR_ONE_LIST else 1
    centroids = _k_means(points, n_lists)
    homes = _nearest_centroids(points, centroids)

    # Lists that are too short are dissolved, and their points go to the nearest that is left.
    is_kept = np.bincount(homes, minlength=len(centroids)) >= min(MIN_LIST, n_points)
    must_move = ~is_kept[homes]
    centroids = centroids[is_kept]
    homes = (np.cumsum(is_kept) - 1)[homes]
    homes[must_move] = _nearest_centroids(points[must_move], centroids)

    rows = np.argsort(homes.astype(np.int16), kind="stable").astype(np.int32)  # 16 bits get a radix sort
    residuals = points[rows] - centroids[homes[rows]]
    squared_gaps = _scores(centroids, centroids) + _squared_lengths(centroids)[:, None]
    return InvertedFile(
        centroids,
        inverse_gaps=0.5 / np.sqrt(np.maximum(squared_gaps, 1e-30)),
        starts=np.searchsorted(homes[rows], np.arange(len(centroids) + 1)),
        residuals=residuals,
        squared_lengths=_squared_lengths(residuals),
        rows=rows,
    )


def _k_means(points: Array, n_lists: int) -> Array:
    """Return up to `n_lists` centroids. A few steps on a sample will do: lists need only be compact."""
    sample = points[spread_rows(len(points), K_MEANS_POINTS_A_LIST * n_lists)]
    centroids = sample[spread_rows(len(sample), n_lists)]
    for _ in range(K_MEANS_STEPS):
        homes = _nearest_centroids(sample, centroids)
        membership = sparse.csc_array((np.ones(len(sample), np.float32), homes, np.arange(len(sample) + 1)))
        sizes = membership.sum(axis=1)
        centroids = (membership @ sample)[sizes > 0] / sizes[sizes > 0, None]
    return centroids


def _nearest_centroids(points: Array, centroids: Array) -> Array:
    """The position of each point's nearest centroid, of shape (n_points,)."""
    table = _score_table(centroids)
    chunk_size = min(2**16 // len(centroids), 1024)
    homes = np.empty(len(points), np.int64)

    def assign(block: slice) -> None:
        padded = _with_ones(points[block])
        # One small buffer is reused: it stays in the cache, and fresh memory is slow in Dask's workers.
        buffer = np.empty((chunk_size, len(centroids)), np.float32)
        for start in range(0, len(padded), chunk_size):
            chunk = padded[start : start + chunk_size]
            scores = np.matmul(chunk, table, out=buffer[: len(chunk)])
            scores.argmin(axis=1, out=homes[block][start : start + chunk_size])

    map_blocks(assign, len(points), block_size=4096)
    return homes


def _scores(points: Array, centroids: Array) -> Array:
    """Each point's score for each centroid, of shape (n_points, n_lists), in one matrix product."""
    return np.asarray(_with_ones(points) @ _score_table(centroids))


def _with_ones(points: Array) -> Array:
    """Append a column of ones, so that a matrix product can add a constant."""
    padded = np.empty((len(points), points.shape[1] + 1), np.float32)
    padded[:, :-1] = points
    padded[:, -1] = 1
    return padded


def _score_table(centroids: Array) -> Array:
    """The (n_columns + 1, n_lists) matrix that takes a point, with a one appended, to its scores."""
    return np.vstack([-2 * centroids.T, _squared_lengths(centroids)])


def _squared_lengths(points: Array) -> Array:
    """The squared length of each point, of shape (n_points,)."""
    return np.asarray(np.einsum("ij,ij->i", points, points))


@kernel
def _choose_probes(scores: Array, homes: Array, inverse_gaps: Array, limits: Array) -> tuple[Array, Array]:
    """Pair each query with up to `MAX_PROBES` other lists, whose boundary is nearer than the query's limit.

    Return the query and the list of each probe, both of shape (n_probes,).
    """
    n_queries, n_lists = scores.shape
    probe_queries = np.empty(n_queries * MAX_PROBES + 1, np.int64)
    probe_lists = np.empty(n_queries * MAX_PROBES + 1, np.int64)
    to_boundary = np.empty(n_lists, np.float32)
    n_probes = 0
    for query in range(n_queries):
        # The boundary between two lists is the plane halfway between their centroids.
        home = homes[query]
        home_score = scores[query, home]
        for other in range(n_lists):
            to_boundary[other] = (scores[query, other] - home_score) * inverse_gaps[home, other]
        to_boundary[home] = np.inf

        limit = limits[query]
        n_close = MAX_PROBES + 1
        while n_close > MAX_PROBES:
            n_close = 0
            for other in range(n_lists):
                n_close += to_boundary[other] < limit
            if n_close > MAX_PROBES:
                limit = limit * np.float32(LIMIT_DECAY) - np.float32(1e-30)

        for other in range(n_lists):
            if to_boundary[other] < limit:
                probe_queries[n_probes] = query
                probe_lists[n_probes] = other
                n_probes += 1
    return probe_queries[:n_probes], probe_lists[:n_probes]


@kernel
def _scan(
    index: InvertedFile, queries: Array, probe_queries: Array, probe_lists: Array, rows: Array, squared: Array
) -> None:
    """Offer the points of list `probe_lists[i]` to query `probe_queries[i]`, for each probe i.

    `rows` and `squared` are the (n_queries, k) shortlists. The work goes list by list, so that one matrix
    product serves a whole batch of queries.
    """
    n_lists, n_columns = index.centroids.shape

    # Chain each list's probes together, from its last one backwards, with −1 at the end.
    last_probe = np.empty(n_lists, np.int64)
    last_probe[:] = -1
    previous_probe = np.empty(len(probe_lists), np.int64)
    for probe in range(len(probe_lists)):
        previous_probe[probe] = last_probe[probe_lists[probe]]
        last_probe[probe_lists[probe]] = probe

    batch = np.empty(BATCH_SIZE, np.int64)  # queries
    offsets = np.empty((len(batch), n_columns), np.float32)  # −2 times each one's offset from the centroid
    query_terms = np.empty(len(batch), np.float32)  # |q|², measured from the centroid
    distances = np.empty(MAX_FILL, np.float32)  # these three are working space for `_fill_shortlist`
    keys = np.empty(MAX_FILL, np.uint32)
    bits = distances.view(np.uint32)

    for current in range(n_lists):
        start = index.starts[current]
        stop = index.starts[current + 1]
        centroid = index.centroids[current]
        point_terms = index.squared_lengths[start:stop]  # |p|²
        members = index.rows[start:stop]
        probe = last_probe[current]
        while probe >= 0:
            size = 0
            while probe >= 0 and size < len(batch):
                query = probe_queries[probe]
                for column in range(n_columns):
                    offsets[size, column] = np.float32(-2) * (queries[query, column] - centroid[column])
                batch[size] = query
                query_terms[size] = _squared_length(offsets, size) / np.float32(4)
                size += 1
                probe = previous_probe[probe]
            products = np.dot(offsets[:size], index.residuals[start:stop].T)  # −2 q·p

            for i in range(size):
                query = batch[i]
                query_term = query_terms[i]
                is_first_list = squared[query, -1] == np.inf
                if is_first_list and len(point_terms) <= MAX_FILL:
                    for j in range(len(point_terms)):
                        distances[j] = max(products[i, j] + point_terms[j] + query_term, np.float32(0))
                    _fill_shortlist(distances, bits, keys, members, rows, squared, query)
                    continue

                # Most lists hold no nearer point, and a pass that only counts finds that out fastest.
                limit = squared[query, -1] - query_term
                n_nearer = 0
                for j in range(len(point_terms)):
                    n_nearer += products[i, j] + point_terms[j] < limit
                for j in range(len(point_terms) if n_nearer else 0):
                    if products[i, j] + point_terms[j] < limit:
                        distance = max(products[i, j] + point_terms[j] + query_term, np.float32(0))
                        offer(rows, squared, query, members[j], distance)
                        limit = squared[query, -1] - query_term


@vector_kernel
def _squared_length(points: Array, row: int) -> np.float32:
    """The squared length of one row. It is a kernel of its own so that only this sum may be reordered."""
    total = np.float32(0)
    for column in range(points.shape[1]):
        total += points[row, column] * points[row, column]
    return total


@inlined
def _fill_shortlist(
    distances: Array, bits: Array, keys: Array, members: Array, rows: Array, squared: Array, query: int
) -> None:
    """Fill the empty shortlist of `query` with the nearest `members`, whose squared `distances` are given.

    Each is found by one pass of vector instructions, which is faster than inserting all one by one. The pass
    seeks the least *key*. Non-negative floats sort as their `bits` do, so a key is a distance's bits with the
    last few replaced by the member's position.
    """
    n_keys = (len(members) + KEYS_A_VECTOR - 1) // KEYS_A_VECTOR * KEYS_A_VECTOR
    position_mask = KEYS_A_VECTOR - 1
    while position_mask < len(members) - 1:
        position_mask = 2 * position_mask + 1
    for j in range(n_keys):  # the padding gets a key above all others
        keys[j] = (bits[j] & np.uint32(~position_mask)) | np.uint32(j) if j < len(members) else 2**31

    floor = np.uint32(0)  # the keys below this are taken
    distance = np.float32(0)
    for place in range(rows.shape[1]):
        least = np.uint32(2**32 - 1)
        for j in range(n_keys):
            least = min(least, np.uint32(keys[j] - floor))  # taken keys wrap around to the top
        member = (floor + least) & position_mask
        floor = np.uint32(floor + least + 1)
        distance = max(distance, distances[member])  # keys drop digits, but the shortlist must stay sorted
        rows[query, place] = members[member]
        squared[query, place] = distance
