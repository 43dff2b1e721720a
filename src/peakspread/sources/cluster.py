"""Run a function over batches on a Dask cluster."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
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


def map_batches(
    client: Any, work: Callable[[Batch], Result], batches: Iterator[Batch], columns: Sequence[str]
) -> Iterator[tuple[Batch, Result]]:
    """Yield each batch with its result, in order. Only `columns` travel to the workers."""
    warnings.filterwarnings("ignore", "Sending large graph")
    # Data inside a task, unlike scattered data, outlives the worker that held it.
    shared = client.submit(pickle.loads, pickle.dumps(work), pure=False)
    window = min(2 * sum(client.nthreads().values()) + 1, _MOST_IN_FLIGHT)
    running: deque[tuple[Batch, Any]] = deque()
    for batch in batches:
        sent = pickle.dumps(Batch(batch.start, batch.cells[list(columns)]))
        running.append((batch, client.submit(_apply, shared, sent, pure=False)))
        if len(running) >= window:
            done, future = running.popleft()
            yield done, future.result()
    for done, future in running:
        yield done, future.result()


def _apply(work: Callable[[Batch], Result], sent: bytes) -> Result:
    return work(pickle.loads(sent))
