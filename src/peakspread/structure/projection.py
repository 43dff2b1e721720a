"""Lay rows of any width out on a plane, for a picture."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.duplicates import distinct_rows
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.space import plain_space

MAP_ROWS = 8_000
LANDMARKS = 1_000  # t-SNE on every row of a map would take ten times as long
_KEPT_COLUMNS = 50
_FEWEST_FOR_TSNE = 50


class Layout:
    """Places points on a plane, near ones near. t-SNE runs on some, and the rest go among those."""

    def __init__(self, points: Array) -> None:
        distinct = points[distinct_rows(points)[0]].astype(np.float64)
        self._middle = distinct.mean(axis=0)
        self._basis = np.eye(points.shape[1], 2)
        self._search = None
        if points.shape[1] <= 2 or len(distinct) == 1:
            return
        # Imported late, as it takes a second and the page opens without a map.
        from sklearn.cluster import kmeans_plusplus
        from sklearn.decomposition import PCA
        from sklearn.manifold import TSNE
        from sklearn.neighbors import NearestNeighbors

        unit = np.abs(distinct - self._middle).max()  # t-SNE works in float32
        components = PCA(min(_KEPT_COLUMNS, *distinct.shape), random_state=0)
        reduced = components.fit_transform((distinct - self._middle) / unit)
        self._basis = components.components_.T / unit
        if len(distinct) >= _FEWEST_FOR_TSNE:
            # Unlike a uniform sample, k-means++ gives a small, distant class a landmark of its own.
            chosen, _ = kmeans_plusplus(
                reduced, min(LANDMARKS, len(reduced)), n_local_trials=1, random_state=0
            )
            layout = TSNE(perplexity=min(15, len(chosen) / 5), max_iter=450, angle=0.8, random_state=0)
            with threadpool_limits(1, "openmp"):  # its steps are too short to share among threads
                self._landmarks = layout.fit_transform(chosen)
            self._search = NearestNeighbors(n_neighbors=4).fit(chosen)
            self._span = 3 * np.median(self._around(chosen)[2][:, 1:])

    def place(self, points: Array) -> Array:
        """Return two coordinates for each point. They do not depend on the other points."""
        reduced = (points - self._middle) @ self._basis
        if self._search is None:
            return np.asarray(reduced[:, :2])
        distances, around, gaps = self._around(reduced)
        # A neighbor on another island of the map would drag the row into the gap between the two.
        weights = (gaps <= self._span) / (distances**2 + 1e-30)
        return np.asarray((around * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True))

    def _around(self, reduced: Array) -> tuple[Array, Array, Array]:
        """The nearest landmarks' distances, their places, and how far those are from the very nearest's."""
        assert self._search
        distances, near = self._search.kneighbors(reduced)
        around = self._landmarks[near]
        return distances, around, np.linalg.norm(around - around[:, :1], axis=2)


def to_plane(X: Matrix, metric: str = "euclidean", scale: bool = False) -> Array:
    """Give each row two coordinates, so that rows that are near under `metric` and `scale` lie near."""
    if sparse.issparse(X) and X.shape[1] > _KEPT_COLUMNS:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.preprocessing import normalize

        points = TruncatedSVD(_KEPT_COLUMNS, random_state=0).fit_transform(
            normalize(X) if metric == "cosine" else X
        )
    else:
        X = X.toarray() if sparse.issparse(X) else X
        points = plain_space(X, metric, scale).embed(X)
    first, group, _ = distinct_rows(points)
    return np.asarray(Layout(points).place(points[first])[group])


def rows_to_draw(codes: Array) -> Array:
    """An even sample, and a few rows of each class so that none is lost."""
    counts = np.bincount(codes)
    rows = spread_rows(len(codes), MAP_ROWS)
    few = int(np.clip(MAP_ROWS // len(counts), 1, 20))
    lacking = np.bincount(codes[rows], minlength=len(counts)) < np.minimum(counts, few)
    rare = np.flatnonzero(lacking[codes])
    rare = rare[np.argsort(codes[rare], kind="stable")]
    rank_in_class = np.arange(len(rare)) - np.searchsorted(codes[rare], codes[rare])
    return np.union1d(rows, rare[rank_in_class < few])


def central_first(plane: Array, members: Array) -> Array:
    """Some of `members`, from the most central. A class's mean may lie off it, as a ring's does."""
    members = members[spread_rows(len(members), 200)]
    return np.asarray(members[np.argsort(cdist(plane[members], plane[members]).sum(axis=1), stable=True)])
