"""Classic density-peak clustering."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin

from peakspread.errors import InputError
from peakspread.estimators.limits import check_parameters
from peakspread.estimators.matrices import read_matrix
from peakspread.machine import Machine
from peakspread.paper.peaks import find_peaks
from peakspread.paper.peaks.centers import top_centers
from peakspread.structure.clusters import follow_parents
from peakspread.structure.space import plain_space


@dataclass(eq=False, repr=False)
class DensityPeaks(ClusterMixin, BaseEstimator):
    """Clustering by density peaks, exact and without a distance matrix.

    The centers are the rows of highest γ = ρδ, where ρ is a row's density and δ its distance to
    the nearest denser row. Every other row joins the cluster of that denser row.

    Parameters
    ----------
    n_clusters : int, optional
        By default, the number of rows before the steepest relative fall in γ, at most about 2√n.
    density : {"count", "gaussian"}
        ρ counts the other rows nearer than the cutoff d_c, or sums exp(−(d / d_c)²) over them all.
    cutoff, cutoff_quantile, metric, scale, n_jobs, verbose
        As in `IDPCLGC`.

    Attributes
    ----------
    labels_, density_, delta_ : arrays of shape (n_rows,)
        Each row's cluster, as a position in `center_indices_`, and its ρ and δ.
    center_indices_ : array of shape (n_clusters,)
        The centers' row numbers, by falling γ.
    cutoff_ : float

    References
    ----------
    Rodriguez and Laio, "Clustering by fast search and find of density peaks", Science 344, 2014.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> DensityPeaks(2, cutoff=0.15).fit_predict(X)
    array([0, 0, 0, 1, 1, 1])
    """

    n_clusters: int | None = None
    _: KW_ONLY
    density: str = "count"
    cutoff: float | None = None
    cutoff_quantile: float = 0.01
    metric: str = "euclidean"
    scale: bool = False
    n_jobs: int | None = None
    verbose: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        check_parameters(self)
        with Machine("cpu", self.n_jobs, self.verbose).running():
            X = read_matrix(self, X, reset=True)
            rows = plain_space(X, self.metric, self.scale).embed(X)
            peaks = find_peaks(rows, self.cutoff, self.cutoff_quantile, self.density == "gaussian")
        first, point_of_row, _ = peaks.distinct
        if (self.n_clusters or 1) > len(first):
            raise InputError(
                f"n_clusters={self.n_clusters} is more than the {len(first)} distinct rows "
                f"of X (n_samples={len(X)}). Ask for fewer."
            )
        clusters = follow_parents(peaks.parents, top_centers(peaks, self.n_clusters))
        self.center_indices_ = first[clusters.centers]
        self.labels_ = clusters.of_row[point_of_row]
        self.cutoff_ = peaks.cutoff
        self.density_, self.delta_ = peaks.of_rows()
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
