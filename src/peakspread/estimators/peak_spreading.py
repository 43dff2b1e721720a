"""The default labeler."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from peakspread.estimators.features import check_pairs, read_features, read_pool
from peakspread.estimators.labels import Labels, read_labels, read_proportions
from peakspread.estimators.limits import check_parameters
from peakspread.estimators.model_file import SavableLabeler
from peakspread.estimators.partitioned import PartitionedLabeler, is_dask
from peakspread.estimators.running import running
from peakspread.stages import learner
from peakspread.stages.arrays import Array, Matrix
from peakspread.stages.features import Features
from peakspread.stages.neighbors.devices import check_device
from peakspread.stages.structure import Structure

PAIRWISE = ("precomputed", "affinity")


class Suspects(NamedTuple):
    """Given labels that the rest of the data contradicts, worst first."""

    rows: Array
    given: Array
    likely: Array
    doubt: Array  # from 0 to 1: the lead of the likely class over the given one


class PeakSpreading(PartitionedLabeler, SavableLabeler):
    """Label every row from a few labeled ones, with nothing to tune.

    Density peaks become the vertices of a small graph, labels spread there and return to the rows.
    The given labels and the graph decide how they spread. docs/method.md has the details.

    Parameters
    ----------
    metric : {"euclidean", "cosine", "precomputed", "affinity"}
        With "precomputed" `X` is a square matrix of distances, and with "affinity" one of link
        weights. Either may be sparse. `predict` then takes a line to the fitted rows for each new row.
    scale : "auto" or bool
        Whether to bring the columns to one scale. "auto" does so when their ranges are far apart.
    class_prior : mapping or sequence, optional
        The known share of each class, by name or in the order of `classes_`.
    device : str, default "cpu"
        "cuda" or "cuda:N" searches for the neighbors of wide data on a GPU, through PyTorch.
    n_jobs : int, optional
        The number of threads. By default one a core. The result does not depend on it.
    verbose : bool, default False
        Whether to draw a progress bar.

    Attributes
    ----------
    transduction_ : array of shape (n_rows,)
        A label for every row. Given labels are unchanged.
    confidence_ : array of shape (n_rows,)
        The probability that each label is right.
    isolated_ : array of shape (n_rows,)
        Rows with no path to a labeled row. Their label is a guess.
    label_distributions_ : array of shape (n_rows, n_classes)
    classes_ : array of shape (n_classes,)
    center_indices_ : array of shape (n_centers,)
        The centers' row numbers.
    cells_ : array of shape (n_rows,)
        Each row's center, as a position in `center_indices_`.
    scaled_ : bool
        Whether the columns were scaled.
    estimated_accuracy_ : float
        The expected share of right labels among the inferred ones. NaN with too few labels to check.
    accuracy_interval_ : (float, float)
        Its 90% interval, if the given labels are a random sample. Suggested ones are not.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> PeakSpreading().fit(X, ["a", None, None, None, None, "b"]).transduction_
    array(['a', 'a', 'a', 'b', 'b', 'b'], dtype=object)
    """

    def __init__(
        self,
        *,
        metric: str = "euclidean",
        scale: bool | str = "auto",
        class_prior: Mapping[Any, float] | Sequence[float] | None = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.metric = metric
        self.scale = scale
        self.class_prior = class_prior
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, *, pool: Array | None = None) -> Self:
        """Label every row of `X`. In `y`, -1, NaN, None and "" mark the unlabeled rows.

        A Dask `X` is not collected, and its results are lazy. `pool` lists, in order, the rows to build
        the structure from, for callers that hold only part of a table. See docs/large-data.md for both.
        """
        with self._fitting():
            if is_dask(X):
                self._fit_partitioned(self._read_partitioned(X, pool), y)
            else:
                self._table, X = None, self._read(X, reset=True)
                self._fit(X, read_labels(y, X.shape[0]), pool)
        return self

    def relabel(self, y: Any) -> Self:
        """Take a new `y` for the fitted rows. The result is that of a fresh fit, in much less time."""
        self._check_has_rows()
        with self._fitting():
            if self._table:
                self._fit_partitioned(self._table, y)
            else:
                labels = read_labels(y, len(self.transduction_))
                self._spread(labels, read_proportions(self.class_prior, labels.names))
        return self

    def suggest(self, n: int) -> Array:
        """Return the `n` unlabeled rows most worth labeling next, best first, or all there are."""
        self._check_has_rows()
        with running(self.n_jobs):
            rows = learner.suggest(self._structure, self._learned, _count(n), self._places)
            rows = self._pool[rows]
        return self._in_table(rows)

    def suspects(self) -> Suspects:
        """Return the given labels that the rest of the data contradicts. None of them is changed."""
        self._check_has_rows()
        rows, codes, names = self._labels
        with running(self.n_jobs):
            which, likely, doubt = self._learned.assessment.suspects
        return Suspects(self._in_table(rows[which]), names[codes[which]], names[likely], doubt)

    @cached_property
    def cells_(self) -> Array:
        self._check_has_rows()
        return np.asarray(self._structure.cells.of_row[self._anchors.landmarks[:, 0]])

    def _check_parameters(self) -> None:
        check_parameters(self, metric=("euclidean", "cosine", *PAIRWISE), scale=("auto", True, False))
        check_device(self.device)

    def _read(self, X: Any, *, reset: bool) -> Matrix:
        self._check_parameters()
        X = read_features(self, X, reset=reset, accept_sparse=True)
        if self.metric in PAIRWISE:
            check_pairs(X, self.metric, square=reset)
        return X

    def _fit(self, X: Matrix, labels: Labels, pool: Array | None) -> None:
        proportions = read_proportions(self.class_prior, labels.names)
        self._pool = np.arange(X.shape[0]) if self.metric in PAIRWISE else read_pool(pool, X.shape[0])
        self._features, self._structure = Features(X), self._build(X, self._pool)
        self._anchors = self._structure.anchors
        if len(self._pool) < X.shape[0]:
            self._anchors = self._structure.index.anchor(self._features, self.device)
        self.__dict__.pop("cells_", None)
        self._spread(labels, proportions)
        self.center_indices_ = self._in_table(self._pool[self._learned.centers])
        self.scaled_ = self._learned.scaled

    def _build(self, X: Matrix, pool: Array) -> Structure:
        scale = self.scale if self.scale == "auto" else bool(self.scale)
        return learner.build_structure(Features(X)[pool], self.metric, scale, self.device)

    def _spread(self, labels: Labels, proportions: Array | None) -> None:
        rows, codes, names = labels
        places = np.searchsorted(self._pool, rows)
        places[self._pool.take(places, mode="clip") != rows] = -1
        audited = np.zeros(len(rows), bool)
        examples = learner.Examples(self._features[rows], codes, places, audited, len(names), proportions)
        self._learned = learner.learn(self._structure, examples)
        self._places, self._proportions = places[places >= 0], proportions
        accuracy = self._learned.assessment.accuracy
        self.estimated_accuracy_, self.accuracy_interval_ = accuracy.estimate, accuracy[1:]
        self._store(labels, self._learned.classifier)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric in PAIRWISE
        tags.input_tags.allow_nan = self.metric not in PAIRWISE
        return tags


def suggest(
    X: Any,
    n: int,
    *,
    metric: str = "euclidean",
    scale: bool | str = "auto",
    device: str = "cpu",
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Array:
    """Return the `n` rows of `X` most worth labeling, best first, from no labels at all.

    They are typical rows that between them cover the table. The options are those of `PeakSpreading`.
    """
    model, n = PeakSpreading(metric=metric, scale=scale, device=device), _count(n)
    with running(n_jobs, verbose):
        none = np.empty(0, np.int64)
        if is_dask(X):
            table = model._read_partitioned(X)
            table.gather(none)
            return table.rows[suggest(table.X, n, metric=metric, scale=scale, device=device, n_jobs=n_jobs)]
        X = model._read(X, reset=True)
        return (pool := read_pool(None, X.shape[0]))[learner.suggest(model._build(X, pool), None, n, none)]


def _count(n: int) -> int:
    if not isinstance(n, Integral) or n < 0:
        raise ValueError(f"n is the number of rows to suggest, so it cannot be {n!r}.")
    return n
