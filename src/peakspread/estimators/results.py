"""The results for all rows of a source: arrays, or lazy ones with the partitions of a Dask table."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from peakspread.features import Features
from peakspread.labels.labels import Labels
from peakspread.machine import Machine
from peakspread.numerics.arrays import Array
from peakspread.predictor import Prediction, Predictor, joined
from peakspread.sources.source import Batch, Source

Work = Callable[[Batch, Labels], Array]  # from a batch and its given labels to a result for each row
_RESULT = np.dtype([("code", np.int32), ("confidence", np.float32), ("isolated", bool)])


def is_lazy(source: Source) -> bool:
    return hasattr(source, "map")


def prediction(source: Source, predictor: Predictor, machine: Machine) -> Prediction:
    if is_lazy(source):
        return lazy_prediction(source, predictor, machine)
    parts = [predictor.label(batch, machine) for batch in source.batches()]
    return predictor.named(joined(parts))


def lazy_prediction(
    source: Source, predictor: Predictor, machine: Machine, given: Labels | None = None
) -> Prediction:
    results = _of_rows(source, partial(_label, predictor), machine, np.empty(0, _RESULT), given)
    labels = results["code"].map_blocks(predictor.classes.take, meta=predictor.classes[:0])
    return Prediction(labels, results["confidence"], results["isolated"])


def probabilities(source: Source, predictor: Predictor, machine: Machine, given: Labels | None = None) -> Any:
    """The columns are the classes in sorted order."""
    empty = np.empty((0, len(predictor.classes)))
    return _of_rows(source, partial(_probabilities, predictor), machine, empty, given)


def of_features(
    source: Source, predictor: Predictor, machine: Machine, work: Callable[[Features], Array]
) -> Any:
    """A whole number for each row."""
    return _of_rows(source, partial(_of_features, predictor, work), machine, np.empty(0, np.int64), None)


def _of_rows(
    source: Any, work: Callable[..., Array], machine: Machine, empty: Array, given: Labels | None
) -> Any:
    """Join what `work` gives for each batch. `empty` is a result of no rows, which tells Dask its type."""
    if not is_lazy(source):
        labels = given or Labels()
        parts = [work(machine, batch, labels.between(batch.start, batch.stop)) for batch in source.batches()]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    of_partitions = [given.between(*ends) for ends in pairwise(source.starts)] if given else []
    return source.map(_on_worker, empty, partial(work, machine.for_worker()), of_partitions)


def _on_worker(cells: Any, work: Work, given: Labels = Labels()) -> Array:  # noqa: B008  (immutable)
    return work(Batch(0, cells), given)


def _label(predictor: Predictor, machine: Machine, batch: Batch, given: Labels) -> Array:
    results = np.empty(batch.stop - batch.start, _RESULT)
    labeling = given.overrule(predictor.label(batch, machine))
    results["code"] = labeling.codes
    results["confidence"] = labeling.confidence
    results["isolated"] = labeling.isolated
    return results


def _probabilities(predictor: Predictor, machine: Machine, batch: Batch, given: Labels) -> Array:
    table = given.overrule_probabilities(predictor.probabilities(batch, machine))
    return np.asarray(table.take(np.argsort(predictor.classes), axis=1), np.float64)


def _of_features(
    predictor: Predictor, work: Callable[[Features], Array], machine: Machine, batch: Batch, given: Labels
) -> Array:
    return predictor.map_features(work, batch, machine).astype(np.int64)
