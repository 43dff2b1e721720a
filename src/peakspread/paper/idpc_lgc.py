"""The paper's method."""

from dataclasses import dataclass
from math import sqrt

from peakspread.errors import InputError
from peakspread.estimators.labeler import SavableLabeler
from peakspread.estimators.limits import check_parameters
from peakspread.labels.labels import Labels
from peakspread.model_file import SavedModel
from peakspread.numerics.arrays import Matrix
from peakspread.paper import lgc
from peakspread.paper.labeler import ExactLabeler, Solution
from peakspread.paper.peaks import find_peaks
from peakspread.paper.peaks.centers import covering_centers
from peakspread.paper.peaks.votes import adrift, label_centers
from peakspread.paper.posterior import Posterior, with_doubt
from peakspread.structure.space import plain_space


@dataclass(kw_only=True, eq=False, repr=False)
class IDPCLGC(ExactLabeler, SavableLabeler):
    """Label spreading between density peaks, as in the paper.

    Rows of high γ = ρδ become centers, each covering its K nearest rows. Every other row joins
    the cluster of its nearest denser row. Labels spread between the centers by
    F = (1 − α)(I − αS)⁻¹Y on a Gaussian graph, and each row takes its center's class.
    A new row takes the class of the nearest fitted row.

    The covering rule, the formula for K and the default σ are our reconstruction.

    Parameters
    ----------
    cutoff : float, optional
        The radius d_c within which rows are counted. By default a quantile of all distances.
    cutoff_quantile : float, default 0.01
        That quantile. It is exact up to 10,000 distinct rows and sampled above.
    n_neighbors : int, optional
        K. By default θ√(n / c) for n rows and c classes, rounded.
    theta : float, default 1
        θ. A larger one gives fewer centers.
    sigma : float, optional
        The width σ of the Gaussian weights. By default half the cutoff.
    alpha : float, default 0.99
        α: how much a center listens to its neighbors rather than to its own label.
    metric : {"euclidean", "cosine"}
        With "cosine", rows are brought to unit length first.
    scale : bool, default False
        Whether to measure each column in standard deviations.
    n_jobs : int, optional
        The number of threads. By default one a core.
    verbose : bool, default False
        Whether to draw a progress bar.

    Attributes
    ----------
    transduction_, confidence_, isolated_, density_, delta_ : arrays of shape (n_rows,)
        Each row's label, its share of F, whether no path leads to a label, ρ and δ.
    label_distributions_ : array of shape (n_rows, n_classes)
    center_indices_ : array of shape (n_centers,)
        The centers' row numbers, in the order they were chosen.
    cells_ : array of shape (n_rows,)
        Each row's center, as a position in `center_indices_`.
    cutoff_, n_neighbors_, sigma_
        The values that were used.

    References
    ----------
    Xue, Pan and He, Computer Engineering 47(2), 2021, doi:10.19678/j.issn.1000-3428.0057017.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> IDPCLGC().fit(X, [0, -1, -1, -1, -1, 1]).transduction_
    array([0, 0, 0, 1, 1, 1])
    """

    cutoff: float | None = None
    cutoff_quantile: float = 0.01
    n_neighbors: int | None = None
    theta: float = 1.0
    sigma: float | None = None
    alpha: float = 0.99
    metric: str = "euclidean"
    scale: bool = False
    n_jobs: int | None = None
    verbose: bool = False

    def _to_save(self) -> SavedModel:
        parameters = {
            name: value for name, value in self.get_params().items() if name not in ("n_jobs", "verbose")
        }
        return SavedModel(self._predictor, "IDPCLGC", parameters, scaled=bool(self.scale))

    def _solve(self, X: Matrix, labels: Labels) -> Solution:
        check_parameters(self)
        space = plain_space(X, self.metric, self.scale)
        peaks = find_peaks(space.embed(X), self.cutoff, self.cutoff_quantile)
        first, point_of_row, _ = peaks.distinct
        labeled = point_of_row[labels.rows]
        rows_a_class = peaks.counts.sum() / len(labels.classes)
        k = self.n_neighbors or max(1, round(self.theta * sqrt(rows_a_class)))
        sigma = self.sigma or peaks.cutoff / 2
        reach = lgc.REACH * sigma

        clusters, seeds = label_centers(peaks, covering_centers(peaks, k), labeled, labels.codes, reach)
        if len(seeds) > lgc.DENSE_NODES:
            raise InputError(
                f"K = {k} gives {len(seeds):,} centers, and the graph between them holds at most "
                f"{lgc.DENSE_NODES:,}. Raise theta or n_neighbors, or use PeakSpreading."
            )
        spread = lgc.dense_lgc(peaks.points[clusters.centers], sigma, self.alpha)
        distributions, isolated = spread(seeds)
        isolated = isolated[clusters.of_row] | adrift(peaks, clusters, labeled, reach)

        self.cutoff_ = peaks.cutoff
        self.n_neighbors_ = k
        self.sigma_ = sigma
        self.density_, self.delta_ = peaks.of_rows()
        self.center_indices_ = first[clusters.centers]
        self.cells_ = clusters.of_row[point_of_row]
        posterior = with_doubt(Posterior(distributions[clusters.of_row], isolated))
        return Solution(space, peaks.points, point_of_row, posterior)
