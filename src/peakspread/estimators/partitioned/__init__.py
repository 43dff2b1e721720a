"""Dask tables. Dask is optional, so the other modules here are imported only once such a table is passed."""

from copy import copy
from typing import TYPE_CHECKING, Any

from sklearn.utils.validation import check_is_fitted

from peakspread.estimators.labeler import Labeler, Prediction
from peakspread.estimators.labels import Labels
from peakspread.stages.arrays import Array, Matrix

if TYPE_CHECKING:
    from peakspread.estimators.partitioned.results import LazyResults
    from peakspread.estimators.partitioned.table import PartitionedTable


def is_dask(table: Any) -> bool:
    return type(table).__module__.partition(".")[0] == "dask"


class PartitionedLabeler(Labeler):
    """A labeler that fits on part of a Dask table. Its results are lazy arrays with the same partitions."""

    _table: "PartitionedTable | None"  # None after a fit in memory

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def _fit(self, X: Matrix, labels: Labels, pool: Array | None) -> None:
        raise NotImplementedError

    def _read_partitioned(self, X: Any, pool: Array | None = None) -> "PartitionedTable":
        from peakspread.estimators.partitioned.table import PartitionedTable

        self._check_parameters()
        if self.__sklearn_tags__().input_tags.pairwise or pool is not None:
            raise ValueError("`pool` and matrices of distances or affinities need X in memory, not in Dask.")
        return PartitionedTable(self, X)

    def _fit_partitioned(self, table: "PartitionedTable", y: Any) -> None:
        self._table = table = copy(table)  # gathering changes it, and a failed fit returns to the old one
        labels = table.gather_labeled(y)
        self._fit(table.X, labels, table.pool)
        table.publish(self)

    def _in_table(self, rows: Array) -> Array:
        """Turn positions among the fitted rows into the whole table's row numbers."""
        return self._table.rows[rows] if self._table else rows

    def predict_with_confidence(self, X: Any) -> Prediction:
        """Return the `labels`, `confidence` and `isolated` flags of new rows, in one pass."""
        return self._lazy(X).labeling() if is_dask(X) else super().predict_with_confidence(X)

    def predict_proba(self, X: Any) -> Array:
        return self._lazy(X).distributions() if is_dask(X) else super().predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labeled rows of `X`."""
        return self._lazy(X).accuracy(y, sample_weight) if is_dask(X) else super().score(X, y, sample_weight)

    def _lazy(self, X: Any) -> "LazyResults":
        from peakspread.estimators.partitioned.blocks import as_blocks
        from peakspread.estimators.partitioned.results import LazyResults

        check_is_fitted(self)
        return LazyResults(self, as_blocks(self, X, reset=False))
