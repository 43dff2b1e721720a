"""Lazy results of a fitted labeler, a task for each block of rows."""

from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed
from sklearn.base import clone

from peakspread.estimators.labeler import Prediction
from peakspread.estimators.partitioned import is_dask
from peakspread.estimators.partitioned.blocks import reading, with_sizes
from peakspread.estimators.partitioned.given import GivenLabels
from peakspread.estimators.running import running
from peakspread.stages.arrays import Array

_RESULT = np.dtype([("code", np.int32), ("confidence", np.float32), ("isolated", bool)])


class LazyResults:
    """Results for `blocks` from the model as it is now. Rows with a `given` code keep that class."""

    def __init__(self, model: Any, blocks: Any, given: Any = None) -> None:
        self._classes, self._blocks, self._given = model.classes_, blocks, given
        # One node of the graph holds the model, so a worker gets it once, and again if it restarts.
        self._model = delayed(_for_workers(model), traverse=False)

    def labeling(self) -> Prediction:
        results = self._map(_labeling, _RESULT)
        labels = results["code"].map_blocks(self._classes.take, meta=self._classes[:0])
        return Prediction(labels, results["confidence"], results["isolated"])

    def distributions(self) -> Any:
        return self._map(_distributions, np.float64, n_columns=len(self._classes))

    def cells(self, cell_of_reference: Array) -> Any:
        nearest = self._map(_nearest_references, np.int32)
        cells = delayed(cell_of_reference)
        return da.blockwise(np.take, "i", cells, None, nearest, "i", meta=cell_of_reference[:0])

    def accuracy(self, y: Any, weights: Any) -> float:
        self._blocks = with_sizes(self._blocks)
        given = GivenLabels(y, self._blocks.chunks[0])
        codes = given.codes()
        truth = codes.map_blocks(given.classes.take, meta=given.classes[:0])
        hits = da.map_blocks(_equal, self.labeling().labels, truth, meta=np.empty(0, bool))
        counted = codes >= 0
        if weights is not None:
            weights = with_sizes(da.asarray(weights if is_dask(weights) else np.asarray(weights)))
            counted = da.where(counted, weights.rechunk(codes.chunks), 0)
        right, total = compute((hits * counted).sum(), counted.sum())
        return float(right / total)

    def _map(self, work: Callable[..., Array], dtype: Any, n_columns: int | None = None) -> Any:
        sizes = self._blocks.chunks[0]
        places = da.from_array(np.array(list(enumerate(sizes)), float), chunks=(1, 2))
        return da.blockwise(
            *(_run, "ik" if n_columns else "i", work, None, self._model, None),
            *(self._blocks, "ij", places, "ip", self._given, None if self._given is None else "i"),
            new_axes={"k": n_columns} if n_columns else {},
            adjust_chunks={"i": sizes},
            align_arrays=False,
            concatenate=True,
            meta=np.empty((0, 0) if n_columns else 0, dtype),
            token="peakspread",
        )


def _equal(labels: Array, truth: Array) -> Any:
    return labels == truth


def _for_workers(model: Any) -> Any:
    """Only what prediction needs, on one thread: a worker runs a task on each of its own."""
    slim = clone(model).set_params(n_jobs=1, verbose=False)
    no_rows = np.empty(0, np.int64)
    slim._classifier = model._classifier
    slim._labels = model._labels._replace(rows=no_rows, codes=no_rows)
    slim.classes_, slim.n_features_in_ = model.classes_, model.n_features_in_
    return slim


def _run(work: Callable[..., Array], model: Any, block: Any, place: Array, given: Array | None) -> Array:
    number, size = place[0]
    with reading(block, int(number), size):
        return work(model, block, np.full(block.shape[0], -1) if given is None else given)


def _labeling(model: Any, block: Any, given: Array) -> Array:
    results, rows = np.empty(len(given), _RESULT), np.flatnonzero(given >= 0)
    if len(results):
        labels, results["confidence"], results["isolated"] = model.predict_with_confidence(block)
        results["code"] = np.searchsorted(model.classes_, labels)
    results[rows] = 0, 1, False
    results["code"][rows] = given[rows]
    return results


def _distributions(model: Any, block: Any, given: Array) -> Array:
    table: Array = model.predict_proba(block) if len(given) else np.empty((0, len(model.classes_)))
    table[given >= 0] = given[given >= 0, None] == np.arange(len(model.classes_))
    return table


def _nearest_references(model: Any, block: Any, given: Array) -> Array:
    with running(1):
        return model._anchor(block).landmarks[:, 0] if len(given) else np.empty(0, np.int32)
