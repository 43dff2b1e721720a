"""What the comparison methods share."""

from dataclasses import dataclass

from peakspread.estimators.limits import check_parameters
from peakspread.labels.labels import Labels
from peakspread.numerics.arrays import Array, Matrix
from peakspread.paper.class_counts import class_counts
from peakspread.paper.labeler import ExactLabeler, Solution
from peakspread.paper.lgc import Spread
from peakspread.paper.peaks import distinct_points
from peakspread.paper.posterior import with_doubt
from peakspread.structure.space import plain_space


@dataclass(kw_only=True, eq=False, repr=False)  # writes the constructor that scikit-learn expects
class Baseline(ExactLabeler):
    """A labeler with one node for each distinct row, under Euclidean distance."""

    n_jobs: int | None = None
    verbose: bool = False

    def prepare(self, points: Array, n_classes: int) -> Spread:
        """Do the work that needs no labels, so that an experiment can try many draws of them."""
        raise NotImplementedError

    def _solve(self, X: Matrix, labels: Labels) -> Solution:
        check_parameters(self)
        space = plain_space(X)
        distinct, points = distinct_points(space.embed(X))
        node_of_row = distinct.group
        spread = self.prepare(points, len(labels.classes))
        seeds = class_counts(node_of_row[labels.rows], labels.codes, len(points))
        seeds /= seeds.sum(axis=1, keepdims=True).clip(1)
        return Solution(space, points, node_of_row, with_doubt(spread(seeds)))
