"""A Dask array or data frame. It is never collected: only gathered rows come to this process."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import dask.array as da
import numpy as np
import polars as pl
from dask import config
from dask.base import compute
from dask.delayed import delayed
from dask.highlevelgraph import HighLevelGraph
from scipy import sparse

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.sources.source import Batch, Cells, Source


class DaskSource(Source):
    """`read` turns a partition into cells, and refuses bad ones. It runs on the workers."""

    def __init__(self, table: Any, read: Callable[[Any], Cells], columns: list[str]) -> None:
        self._read = read
        self.columns = columns
        if isinstance(table, da.Array):
            table = table.rechunk({1: -1}) if table.numblocks[1] > 1 else table
            self._partitions = list(table.to_delayed().ravel())
            self.sizes = table.chunks[0]
        else:
            with config.set({"optimization.tune.active": False}):  # it would merge small partitions
                self._partitions = table.to_delayed()
            self.sizes = (np.nan,) * len(self._partitions)

    @cached_property
    def starts(self) -> Array:
        """Each partition's first row, and the end. Unknown sizes take a pass over the table."""
        if np.isnan(sum(self.sizes)):
            self.sizes = compute(*map(delayed(_size), self._partitions))
        return np.cumsum([0, *self.sizes])

    def count_rows(self) -> int:
        return int(self.starts[-1])

    def gather(self, rows: Array) -> Cells:
        """Only the partitions that hold one of the `rows` are computed."""
        wanted = np.split(rows, np.searchsorted(rows, self.starts[1:-1]))
        tasks = [self._task(at, _take, some - self.starts[at]) for at, some in enumerate(wanted) if len(some)]
        parts = compute(*tasks)
        if isinstance(parts[0], pl.DataFrame):
            return pl.concat(parts, how="vertical_relaxed", rechunk=True)
        return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)

    def batches(self) -> Iterator[Batch]:
        for at in np.flatnonzero(np.diff(self.starts)).tolist():
            yield Batch(int(self.starts[at]), self._task(at, _take, slice(None)).compute())

    def map(self, work: Callable[..., Array], empty: Array, shared: Any, own: Sequence[Any] = ()) -> Any:
        """Return `work(cells, shared, own[i])` of each partition i, as a lazy array like `empty`."""
        # One node of the graph holds what is shared, so a worker gets it once, and again if it restarts.
        shared = delayed(shared, traverse=False)
        parts = []
        for at, size in enumerate(self.sizes):
            own_arguments = [delayed(argument, traverse=False) for argument in own[at : at + 1]]
            task = self._task(at, work, shared, *own_arguments, empty=empty)
            parts.append(da.from_delayed(task, (size, *empty.shape[1:]), meta=empty))
        # Unlike `concatenate`, this keeps the empty partitions, so the result lines up with the table.
        name = f"peakspread-{parts[0].name}"
        rest = (0,) * (empty.ndim - 1)
        layer: Any = {(name, at, *rest): (part.name, 0, *rest) for at, part in enumerate(parts)}
        graph = HighLevelGraph.from_collections(name, layer, parts)
        return da.Array(graph, name, (self.sizes, *((n,) for n in empty.shape[1:])), meta=empty)

    def _task(self, at: int, work: Callable[..., Any], *arguments: Any, empty: Any = None) -> Any:
        return delayed(_run)(work, self._read, self._partitions[at], at, self.sizes[at], empty, *arguments)


def _size(partition: Any) -> int:
    return int(partition.shape[0])


def _take(cells: Cells, rows: Array | slice) -> Cells:
    return cells[rows]


def _run(
    work: Callable[..., Any],
    read: Callable[[Any], Cells],
    partition: Any,
    number: int,
    size: float,
    empty: Any,
    *arguments: Any,
) -> Any:
    if not np.isnan(size) and _size(partition) != size:
        raise InputError(
            f"Partition {number} of X has {_size(partition)} rows, not the {size} it had or declared. "
            "X must be the same each time it is computed: persist it, or write it to files."
        )
    try:
        return work(read(partition), *arguments) if _size(partition) else empty
    except InputError as error:
        raise InputError(f"In partition {number}, counting rows from its start: {error}") from error
