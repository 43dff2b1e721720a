"""The default labeler: scikit-learn's interface over a job."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.utils.validation import check_is_fitted

from peakspread.columns.choice import Overrides
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.reading import text_models_of
from peakspread.embedding import AUTO
from peakspread.errors import InputError
from peakspread.estimators import results
from peakspread.estimators.inputs import read_rows_to_fit
from peakspread.estimators.labeler import SavableLabeler
from peakspread.estimators.limits import check_parameters
from peakspread.estimators.matrices import read_pool
from peakspread.estimators.targets import check_aligned, column_holding, warn_of_doubts
from peakspread.job import Job, Settings
from peakspread.job.base import Explanation
from peakspread.job.classes import read_classes
from peakspread.job.findings import RATES, Findings, as_given, class_findings, findings
from peakspread.job.job import NO_LABELS, Suspects
from peakspread.labels.annotations import Draw
from peakspread.labels.given import GivenLabels
from peakspread.labels.labels import Labels
from peakspread.labels.vectors import marks_of, read_labels
from peakspread.model_file import SavedModel
from peakspread.numerics.arrays import Array
from peakspread.sources.source import Source
from peakspread.sources.table import Table
from peakspread.structure.building import PAIRWISE


@dataclass(kw_only=True, eq=False, repr=False)  # writes the constructor that scikit-learn expects
class PeakSpreading(SavableLabeler):
    """Label every row from a few labeled ones, with nothing to tune. docs/method.md says how.

    Parameters
    ----------
    text, images : str or list of str, optional
        The columns that hold texts, and those that hold pictures as paths or bytes.
    classes : list or mapping, optional
        The class names, each perhaps with a description, or with a vector for ready embeddings.
        Texts can be labeled from these alone. A label that is none of them is refused.
    unlabeled : value or list, optional
        What marks an unlabeled row, besides None, NaN and "". By default -1. With "", -1 is a class too.
    text_model : str
        The name on the Hugging Face hub, or the folder, of the model that embeds texts.
        "auto" gives each text column the English or the multilingual model, by its language.
    metric : {"auto", "euclidean", "cosine", "precomputed", "affinity"}
        "auto" compares embeddings by cosine and all else by Euclidean distance. With "precomputed" `X` is
        a square matrix of distances, and with "affinity" one of link weights. Either may be sparse.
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
    classes_ : array of shape (n_classes,)
    center_indices_ : array of shape (n_centers,)
        The row numbers of the density peaks.
    scaled_ : bool
        Whether the columns were scaled.
    estimated_accuracy_ : float
        The expected share of right labels among the inferred ones. NaN with too few labels to tell.
    accuracy_interval_ : (float, float)
        Its 90% interval.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> PeakSpreading().fit(X, ["a", None, None, None, None, "b"]).transduction_
    array(['a', 'a', 'a', 'b', 'b', 'b'], dtype=object)
    """

    text: str | Sequence[str] | None = None
    images: str | Sequence[str] | None = None
    classes: Collection[Any] | Mapping[Any, Any] | None = None
    unlabeled: Any = None
    text_model: str = AUTO
    metric: str = "auto"
    scale: bool | str = "auto"
    class_prior: Mapping[Any, float] | Sequence[float] | None = None
    device: str = "cpu"
    n_jobs: int | None = None
    verbose: bool = False

    def fit(self, X: Any, y: Any = None, *, pool: Array | None = None) -> Self:
        """Label every row of `X`: a frame, an array, a sparse matrix, a Dask table or a file's path.

        `y` holds a label a row, with -1, NaN, None or "" where it is unknown, or names the column that does.
        `pool` lists the rows to build the structure from, for callers that hold only part of a table.
        """
        with self._fitting(afresh=True):
            check_aligned(X, y)
            table = self._read(X)
            labels, column = self._read_y(y, table)
            if column:  # new rows may come with or without it, so their columns are found by name
                self.__dict__.pop("feature_names_in_", None)
            self._take(self._start(table, labels, column, pool))
        return self

    def relabel(self, y: Any) -> Self:
        """Take a new `y` for the fitted rows. The result is that of a fresh fit, in much less time."""
        job = self._fitted_job
        if isinstance(y, str):
            raise InputError(
                f"The model holds the table as it was fitted. Pass the new labels, as in X[{y!r}]."
            )
        with self._fitting():
            labels, column = self._read_y(y, job.table)
            if column and column in job.encoder.names:
                raise InputError(f"Column {column!r} was fitted as a feature. Call `fit` to label by it.")
            self._take(job.relabel(labels.replacing(job.labels), self._settings(job.settings.label_column)))
        return self

    def suggest(self, n: int) -> Array:
        """Return the `n` unlabeled rows most worth labeling next, best first, or all there are."""
        job = self._fitted_job
        rows = job.suggest(n)
        self._job = job.asking(rows, Draw.SUGGESTED)
        return rows

    def audit(self, n: int) -> Array:
        """Return `n` random unlabeled rows. Label them without a look at our guess, and `relabel`.

        The model learns nothing from their labels, and measures its accuracy on them.
        """
        job = self._fitted_job
        rows = job.audit(n)
        self._job = job.asking(rows, Draw.AUDIT)
        return rows

    def suspects(self) -> Suspects:
        """Return the given labels that are probably wrong. None of them is changed."""
        return self._fitted_job.suspects()

    def explain(self, rows: Any) -> Explanation:
        """Return the two likeliest classes of these fitted rows, and their nearest labeled rows."""
        return self._fitted_job.explain(rows)

    def class_summary(self) -> pl.DataFrame:
        """Return each class's share of the table, precision and recall, with their 90% intervals."""
        classes = class_findings(self._fitted_job, as_given)
        columns = [
            pl.Series("class", [item["name"] for item in classes]),
            pl.Series("labels", [item["labels"] for item in classes]),
        ]
        for rate in RATES:
            estimates = [item[rate] for item in classes]
            columns += [
                pl.Series(rate, [value and value["estimate"] for value in estimates], pl.Float64),
                pl.Series(f"{rate}_low", [value and value["low"] for value in estimates], pl.Float64),
                pl.Series(f"{rate}_high", [value and value["high"] for value in estimates], pl.Float64),
            ]
        return pl.DataFrame(columns)

    def findings(self, target: float | None = None) -> Findings:
        """Return the advice on stopping, the confused pairs and the possible new classes.

        With a `target` accuracy, also whether it is reached and which confidence cut-off gives it.
        """
        return findings(self._fitted_job, target, as_given)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page with a map, the estimates and the rows to look at."""
        from peakspread.job.output import Output
        from peakspread.report import write_report

        write_report(path, self._fitted_job, Output.of(self._fitted_job).count())

    @cached_property
    def label_distributions_(self) -> Any:
        """Each fitted row's probability of each of `classes_`, built when first read."""
        job = self._fitted_job
        return results.probabilities(job.table, self._predictor, self._machine, job.labels)

    @cached_property
    def cells_(self) -> Any:
        """Each fitted row's density peak, as a position in `center_indices_`."""
        job = self._fitted_job
        return results.of_features(job.table, self._predictor, self._machine, job.fitted.clusters)

    @property
    def columns_(self) -> dict[Any, str]:
        """Each column's kind, or why it was left out. An array's columns go by their positions."""
        check_is_fitted(self)
        kinds = self._by_column([column.kind for column in self._predictor.encoder.columns])
        if not hasattr(self, "_job") or not self._job.table.columns:
            return kinds
        kinds |= {name: f"left out: {reason}" for name, reason in self._job.left_out.items()}
        return {name: kinds[name] for name in self._job.table.columns if name in kinds}

    @property
    def text_models_(self) -> dict[str, str]:
        """The model that embeds each text column."""
        check_is_fitted(self)
        return text_models_of(self._predictor.encoder)

    @property
    def column_importances_(self) -> dict[Any, float]:
        """How much each feature column counts, largest first. The shares sum to 1."""
        check_is_fitted(self)
        shares = self._job.fitted.importances.tolist() if hasattr(self, "_job") else self._loaded.importances
        return dict(sorted(self._by_column(shares).items(), key=lambda item: -item[1]))

    def _by_column(self, values: Sequence[Any]) -> dict[Any, Any]:
        encoder = self._predictor.encoder
        unnamed = isinstance(encoder, MatrixEncoder) and not (encoder.header or encoder.is_embedding)
        return dict(enumerate(values) if unnamed else zip(encoder.names, values, strict=False))

    @property
    def _fitted_job(self) -> Job:
        check_is_fitted(self)
        if not hasattr(self, "_job"):
            raise AttributeError("A loaded model only predicts: its file does not hold the fitted rows.")
        return self._job

    def _read(self, X: Any) -> Source:
        check_parameters(self, metric=("auto", "euclidean", "cosine", *PAIRWISE), scale=("auto", True, False))
        table = read_rows_to_fit(self, X)
        if not table.count_rows():
            raise InputError("X has no rows. Pass at least one.")
        if (self.text is not None or self.images is not None) and not table.columns:
            raise InputError("`text` and `images` name columns, so X must be a data frame.")
        return table

    def _read_y(self, y: Any, table: Source) -> tuple[Labels, str | None]:
        """The labels, and the table's column that holds them."""
        labels = Labels()
        column = None
        classes = read_classes(self.classes)
        if isinstance(y, str):
            if not isinstance(table, Table):
                raise InputError(
                    "y can name a column only of a file, or of a frame in memory. Pass the labels."
                )
            given = GivenLabels(table, y, unlabeled=marks_of(self.unlabeled), classes=classes)
            labels = given.labels
            column = given.column
        elif y is not None or self.classes is None:
            labels = read_labels(y, table.count_rows(), self.unlabeled, classes)
            column = column_holding(labels, getattr(y, "name", None), table)
        if not len(labels.rows) and self.classes is None:
            raise InputError(NO_LABELS)
        if self.classes is None:
            warn_of_doubts(labels, table.count_rows(), knows_markers=self.unlabeled is not None)
        return labels, column

    def _settings(self, label_column: str | None) -> Settings:
        return Settings(
            label_column,
            Overrides(text=_names(self.text), images=_names(self.images)),
            text_model=self.text_model,
            classes=read_classes(self.classes),
            class_prior=self.class_prior,
            metric=self.metric,
            scale=self.scale if self.scale == "auto" else bool(self.scale),
            machine=self._machine,
        )

    def _start(self, table: Source, labels: Labels, column: str | None, pool: Any = None) -> Job:
        if results.is_lazy(table) and (pool is not None or self.metric in PAIRWISE):
            raise InputError("`pool` and matrices of distances or affinities need X in memory, not in Dask.")
        if self.metric in PAIRWISE:
            pool = np.arange(table.count_rows())
        elif pool is not None:
            pool = read_pool(pool, table.count_rows())
        return Job(table, self._settings(column), labels, pool)

    def _take(self, job: Job) -> None:
        self._job = job
        self._predictor = job.predictor
        fit = job.fitted
        used = set(job.encoder.names) if job.table.columns else set()
        self._inputs = [c if c in used else None for c in job.table.columns if c != job.settings.label_column]
        self.transduction_, self.confidence_, self.isolated_ = (
            results.lazy_prediction(job.table, job.predictor, self._machine, job.labels)
            if results.is_lazy(job.table)
            else job.predictor.named(job.labeling())
        )
        self.classes_ = np.sort(job.labels.classes)
        self.center_indices_ = job.pool[fit.centers]
        self.scaled_ = bool(fit.scaled)
        self.estimated_accuracy_, *interval = map(float, fit.assessment.accuracy)
        self.accuracy_interval_ = tuple(interval)
        for name in ("label_distributions_", "cells_"):
            self.__dict__.pop(name, None)

    def _to_save(self) -> SavedModel:
        is_by_name = self._job.settings.label_column or not self._job.table.is_frame
        saved = self._job.saved_model()
        parameters = {**saved.parameters, "unlabeled": marks_of(self.unlabeled)}  # which `score` needs
        return saved._replace(parameters=parameters, inputs=() if is_by_name else self._inputs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric in PAIRWISE
        tags.input_tags.allow_nan = self.metric not in PAIRWISE
        return tags


def suggest(X: Any, n: int, **parameters: Any) -> Array:
    """Return the `n` rows of `X` most worth labeling, best first, from no labels at all.

    They are typical rows that between them cover the table. `parameters` are those of `PeakSpreading`.

    Examples
    --------
    >>> rows = suggest([[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]], 2)
    >>> sorted((rows // 3).tolist())
    [0, 1]
    """
    model = PeakSpreading(**parameters)
    with model._fitting():
        return model._start(model._read(X), Labels(), None).suggest(n)


def _names(columns: Any) -> list[str]:
    if columns is None:
        return []
    return [str(name) for name in ([columns] if isinstance(columns, str | int) else columns)]
