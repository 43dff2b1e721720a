"""LGC and three variants of it. Each takes `n_jobs` and `verbose` as `IDPCLGC` does."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.paper import lgc
from peakspread.paper.baselines.baseline import Baseline
from peakspread.paper.baselines.knn_graph import clamped_spreading, knn_graph, lgc_without_noise
from peakspread.paper.baselines.sparse_coding import coding_graph
from peakspread.paper.peaks.cutoff import distance_quantile


@dataclass(kw_only=True, eq=False, repr=False)
class LGC(Baseline):
    """Learning with local and global consistency, on the full graph: O(n²) memory and O(n³) time.

    With w_ij = exp(−d_ij² / 2σ²), w_ii = 0 and S = D^−½ W D^−½, the class of row i is the largest
    entry in row i of F = (1 − α)(I − αS)⁻¹Y. More than 20,000 distinct rows are refused.

    Source: Zhou, Bousquet, Lal, Weston and Schölkopf, "Learning with local and global consistency",
    2004. Ours: the default `sigma`, half the 1% quantile of the distances, as in `IDPCLGC`.
    """

    sigma: float | None = None
    alpha: float = 0.99

    def prepare(self, points: Array, n_classes: int) -> lgc.Spread:
        if len(points) > lgc.DENSE_NODES:
            raise InputError(
                f"LGC would need {8e-9 * len(points) ** 2:,.1f} GB of memory for {len(points):,} distinct "
                f"rows, and takes at most {lgc.DENSE_NODES:,}. Use IDPCLGC or PeakSpreading."
            )
        sigma = self.sigma or distance_quantile(points, np.ones(len(points)), 0.01) / 2
        return lgc.dense_lgc(points, sigma, self.alpha)


@dataclass(kw_only=True, eq=False, repr=False)
class BarebonesLGC(Baseline):
    """BB-LGC: LGC on a nearest-neighbor graph, with no α and the given labels held fixed.

    F ← SF, with the labeled rows reset to Y after each step. We solve for the limit,
    F_u = (I − S_uu)⁻¹ S_ul Y_l, where u marks the unlabeled rows and l the labeled ones.

    Source: Wang, Zhang and Cheng, "Barebones learning with local and global consistency", 2011, known
    to us from summaries. Ours: two rows are joined, with LGC's weight, if either is among the other's
    `n_neighbors` nearest, and `sigma` defaults to the mean distance to the last of those.
    """

    n_neighbors: int = 10
    sigma: float | None = None

    def prepare(self, points: Array, n_classes: int) -> lgc.Spread:
        return partial(clamped_spreading, points, knn_graph(points, self.n_neighbors, self.sigma))


@dataclass(kw_only=True, eq=False, repr=False)
class ImprovedLGC(Baseline):
    """improved-LGC: LGC on the graph of `BarebonesLGC`, with noise rows set aside and labeled afterward.

    Row i's similarity to class c is s_ic = Σ w_ij, over the neighbors j whose nearest labeled row
    is of class c. The `noise_share` of the unlabeled rows with the least max_c s_ic are noise.
    F = (1 − α)(I − αS)⁻¹Y labels the others, and a noise row copies the nearest of them.

    Source: probably Li, Zhang and Wang, CCDC 2010, known to us from summaries. They give the graph and
    that noise is found from similarity to the classes. Ours: s_ic, the threshold and the last step.
    """

    n_neighbors: int = 10
    sigma: float | None = None
    alpha: float = 0.99
    noise_share: float = 0.05

    def prepare(self, points: Array, n_classes: int) -> lgc.Spread:
        weights = knn_graph(points, self.n_neighbors, self.sigma)
        return partial(lgc_without_noise, points, weights, share=self.noise_share, alpha=self.alpha)


@dataclass(kw_only=True, eq=False, repr=False)
class SparseLGC(Baseline):
    """LGC-(l0,K): LGC on a graph of sparse codes.

    k-means splits the rows into `n_clusters` parts, by default one a class. Orthogonal matching
    pursuit writes each row as x_i ≈ Σ c_ij x_j, with at most `n_atoms` of the `n_neighbors` nearest
    rows of its part. Then W = (|C| + |C|ᵀ) / 2 and F = (1 − α)(I − αS)⁻¹Y.

    Source: the summary in Xue, Pan and He 2021, so all of this is our reconstruction. So is the
    added equation Σ c_ij ≈ 1, which makes the codes independent of the origin.
    """

    n_clusters: int | None = None
    n_neighbors: int = 10
    n_atoms: int = 5
    alpha: float = 0.99

    def prepare(self, points: Array, n_classes: int) -> lgc.Spread:
        weights = coding_graph(points, self.n_clusters or n_classes, self.n_neighbors, self.n_atoms)
        return lgc.graph_lgc(points, weights, self.alpha)
