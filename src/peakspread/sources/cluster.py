"""Run a function over batches or parts of a table on a Dask cluster."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from peakspread.errors import InputError
from peakspread.sources.source import Batch

Result = TypeVar("Result")
_MOST_IN_FLIGHT = 32  # each waits in this process to be written
_WORKER_WAIT_SECONDS = 60


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Yield a client of the scheduler at `address`, or None without one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "A cluster needs the `dask` extra. In peakspread's source folder, run: pip install '.[dask]'"
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except OSError as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
            yield client
        except (KilledWorker, CancelledError, TimeoutError) as error:
            raise InputError(f"The cluster at {address} failed: {error}") from None


def map_on_workers(
    client: Any, work: Callable[..., Result], shared: Any, items: Sequence[Any]
) -> list[Result]:
    """Return `work(shared, item)` of each item."""
    task = _share(client, partial(work, shared))
    return list(client.gather([_submit(client, task, item) for item in items]))


def map_batches(
    client: Any, work: Callable[[Batch], Result], batches: Iterator[Batch], columns: Sequence[str]
) -> Iterator[tuple[Batch, Result]]:
    """Yield each batch with its result, in order. Only `columns` travel to the workers."""
    task = _share(client, work)
    n_threads = sum(client.nthreads().values())
    window = min(2 * n_threads + 1, _MOST_IN_FLIGHT)
    running: deque[tuple[Batch, Any]] = deque()
    for batch in batches:
        sent = Batch(batch.start, batch.cells[list(columns)])
        running.append((batch, _submit(client, task, sent)))
        if len(running) >= window:
            done, future = running.popleft()
            yield done, future.result()
    for done, future in running:
        yield done, future.result()


def _share(client: Any, work: Callable[..., Any]) -> Any:
    """Data inside a task, unlike scattered data, outlives the worker that held it."""
    warnings.filterwarnings("ignore", "Sending large graph")
    return client.submit(pickle.loads, pickle.dumps(work), pure=False)


def _submit(client: Any, work: Any, item: Any) -> Any:
    return client.submit(_apply, work, pickle.dumps(item), pure=False)


def _apply(work: Callable[[Any], Result], sent: bytes) -> Result:
    return work(pickle.loads(sent))
