"""Lay rows of any width out on a plane, for the map in reports and plots, and choose the rows to draw."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.duplicates import distinct_rows
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.space import plain_space

MAP_ROWS = 8_000
ROWS_A_RARE_CLASS = 20
MAX_COMPONENTS = 50
MIN_TSNE_POINTS = 50  # fewer are drawn on their first two principal components
MAX_TSNE_POINTS = 1_000  # t-SNE on every row of a map would take ten times as long
PERPLEXITY = 15
N_NEIGHBORS = 4
ISLAND_WIDTH = 3  # in typical gaps between neighbors on the map
CENTRAL_SAMPLE = 200


class _Nearby(NamedTuple):
    """Each point's nearest among those that t-SNE laid out, nearest first."""

    distances: Array  # (n_points, N_NEIGHBORS) in the principal components
    places: Array  # (n_points, N_NEIGHBORS, 2) on the map
    gaps: Array  # (n_points, N_NEIGHBORS) on the map, from the place of the very nearest


class Layout:
    """A map from points to the plane that keeps near ones near, fitted to (n_points, n_columns) `points`.

    The points are reduced to their principal components, and t-SNE lays out a sample of them. Any point then
    goes to a weighted mean of the places of its nearest in that sample. One or two columns are only centered.
    """

    def __init__(self, points: Array) -> None:
        distinct = points[distinct_rows(points).first].astype(np.float64)
        self._mean = distinct.mean(axis=0)
        self._basis = np.eye(points.shape[1], 2)
        self._search = None
        if points.shape[1] <= 2 or len(distinct) == 1:
            return
        # Imported late, as it takes a second and the page opens without a map.
        from sklearn.cluster import kmeans_plusplus
        from sklearn.decomposition import PCA
        from sklearn.manifold import TSNE
        from sklearn.neighbors import NearestNeighbors

        unit = np.abs(distinct - self._mean).max()  # t-SNE works in float32, so values are brought near 1
        pca = PCA(min(MAX_COMPONENTS, *distinct.shape), random_state=0)
        reduced = pca.fit_transform((distinct - self._mean) / unit)
        self._basis = pca.components_.T / unit
        if len(distinct) < MIN_TSNE_POINTS:
            return

        # Unlike a uniform sample, k-means++ takes a point from even a small, distant class.
        sample_size = min(MAX_TSNE_POINTS, len(reduced))
        sample, _ = kmeans_plusplus(reduced, sample_size, n_local_trials=1, random_state=0)
        tsne = TSNE(perplexity=min(PERPLEXITY, sample_size / 5), max_iter=450, angle=0.8, random_state=0)
        with threadpool_limits(1, "openmp"):  # its steps are too short to share among threads
            self._places = tsne.fit_transform(sample)
        self._search = NearestNeighbors(n_neighbors=N_NEIGHBORS).fit(sample)
        self._max_gap = ISLAND_WIDTH * np.median(self._nearby(sample).gaps[:, 1:])

    def place(self, points: Array) -> Array:
        """Return the points' places, of shape (n_points, 2). A place does not depend on the other points."""
        reduced = (points - self._mean) @ self._basis
        if self._search is None:
            return np.asarray(reduced[:, :2])
        nearby = self._nearby(reduced)
        # A neighbor on another island of the map would drag the row into the gap between the two.
        weights = (nearby.gaps <= self._max_gap) / (nearby.distances**2 + 1e-30)
        weighted_sums = (nearby.places * weights[..., None]).sum(axis=1)
        return np.asarray(weighted_sums / weights.sum(axis=1, keepdims=True))

    def _nearby(self, reduced: Array) -> _Nearby:
        """Search t-SNE's sample for points that are given in principal components."""
        assert self._search
        distances, nearest = self._search.kneighbors(reduced)
        places = self._places[nearest]
        return _Nearby(distances, places, gaps=np.linalg.norm(places - places[:, :1], axis=2))


def to_plane(X: Matrix, metric: str = "euclidean", scale: bool = False) -> Array:
    """Return (n_rows, 2) places for the rows of `X`. Rows near under `metric` and `scale` lie near."""
    if sparse.issparse(X) and X.shape[1] > MAX_COMPONENTS:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.preprocessing import normalize

        X = normalize(X) if metric == "cosine" else X
        points = TruncatedSVD(MAX_COMPONENTS, random_state=0).fit_transform(X)
    else:
        X = X.toarray() if sparse.issparse(X) else X
        points = plain_space(X, metric, scale).embed(X)
    distinct = distinct_rows(points)
    places = Layout(points).place(points[distinct.first])
    return np.asarray(places[distinct.group])


def rows_to_draw(codes: Array) -> Array:
    """Return ascending row numbers: an even sample, and a few rows of each class that it would slight.

    `codes` holds each row's class, as a number from 0.
    """
    class_sizes = np.bincount(codes)
    sample = spread_rows(len(codes), MAP_ROWS)
    quota = int(np.clip(MAP_ROWS // len(class_sizes), 1, ROWS_A_RARE_CLASS))
    sampled_sizes = np.bincount(codes[sample], minlength=len(class_sizes))
    is_rare = sampled_sizes < np.minimum(class_sizes, quota)
    rare_rows = np.flatnonzero(is_rare[codes])
    rare_rows = rare_rows[np.argsort(codes[rare_rows], kind="stable")]
    rank_in_class = np.arange(len(rare_rows)) - np.searchsorted(codes[rare_rows], codes[rare_rows])
    return np.union1d(sample, rare_rows[rank_in_class < quota])


def central_first(plane: Array, members: Array) -> Array:
    """Sample the row numbers in `members`, and sort them by their total distance to each other.

    `plane` holds all rows' places. The first is a good spot for a class's name, whereas the class's mean may
    lie off it, as a ring's does.
    """
    members = members[spread_rows(len(members), CENTRAL_SAMPLE)]
    total_distances = cdist(plane[members], plane[members]).sum(axis=1)
    return np.asarray(members[np.argsort(total_distances, stable=True)])
