"""Run blocks of rows on all cores.

An entry point sets the number of threads once, with `using_threads`. The code under it then calls
`map_blocks` or `map_each` and passes no count along. Outside `using_threads`, both run on the calling thread.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that it is found and limited too)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # task, rows done, rows in all


class _Settings(NamedTuple):
    """What the innermost `using_threads` asked for."""

    n_threads: int = 1
    progress: Progress | None = None


# Worker threads see the default, so a nested `map_blocks` stays on its thread.
_settings = ContextVar("settings", default=_Settings())  # noqa: B039  (immutable)


@cache
def _blas() -> Any:
    """The controller of BLAS, the libraries in which NumPy and SciPy multiply matrices."""
    return ThreadpoolController().select(user_api="blas")


def _release_blas() -> None:
    """threadpoolctl ignores other threads until the one that last set a limit has left a `with` block."""
    with _blas().limit():
        pass


class _SerialBlas:
    """Hold BLAS to one thread while any caller is inside.

    Our blocks already fill the cores, and a serial product has the same bits on any core count.
    The limit is process-wide, so overlapping callers are counted and the last one lifts it.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all callers. A forked child must, since it inherits none of their threads."""
        self._lock = threading.Lock()
        self._callers = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._callers == 0:
                self._limit = _blas().limit(limits=1)
                _release_blas()
            self._callers += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._callers -= 1
            if self._callers == 0:
                self._limit.restore_original_limits()
                _release_blas()


_serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_serial_blas.reset)


def thread_count(n_jobs: int | None) -> int:
    """A positive `n_jobs` is the count. None or -1 means all cores, -2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, _cores() + 1 + (n_jobs or -1))


@cache
def _cores() -> int:
    """The number of cores that this process may use."""
    from joblib import cpu_count  # honors affinity masks and container quotas

    return int(cpu_count())


@contextmanager
def using_threads(n_threads: int, progress: Progress | None = None) -> Iterator[None]:
    """Let `map_blocks` use `n_threads` and report to `progress` within this context."""
    token = _settings.set(_Settings(n_threads, progress))
    try:
        with _serial_blas:
            yield
    finally:
        _settings.reset(token)


def map_blocks(work: Callable[[slice], Result], n_rows: int, block_size: int, task: str = "") -> list[Result]:
    """Return `work(block)` for each slice of `block_size` rows out of `n_rows`, in order.

    Blocks do not depend on the thread count, so neither do results. Keep each well under a second:
    Ctrl-C waits for the ones that are running. Progress is reported for a named `task`.
    """
    n_threads, progress = _settings.get()
    blocks = [slice(start, min(start + block_size, n_rows)) for start in range(0, n_rows, block_size)]
    executor = ThreadPoolExecutor(n_threads) if n_threads > 1 and len(blocks) > 1 else None
    results = []
    try:
        pending_results = executor.map(work, blocks) if executor else map(work, blocks)
        for block, result in zip(blocks, pending_results, strict=True):
            results.append(result)
            if progress and task:
                progress(task, block.stop, n_rows)
    finally:
        if executor:
            executor.shutdown(cancel_futures=True)
    return results


def map_each(work: Callable[[Item], Result], items: Sequence[Item], threaded: bool = True) -> list[Result]:
    """Return `work(item)` for each item, in order. Unless `threaded`, all run on the calling thread."""
    if not threaded:
        return [work(item) for item in items]
    return map_blocks(lambda block: work(items[block.start]), len(items), block_size=1)
