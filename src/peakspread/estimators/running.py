"""The setting in which estimators call the stages: threads, a progress bar, the compile notice."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from numba.core import event

from peakspread.stages.threads import thread_count, using_threads


@contextmanager
def running(n_jobs: int | None, verbose: bool = False) -> Iterator[None]:
    """Run stages on `n_jobs` threads: all cores for None or -1, all but one for -2, and so on."""
    if n_jobs is None:
        n_jobs = -1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}.")
    bar = _ProgressBar()
    try:
        with using_threads(thread_count(n_jobs), bar if verbose else None):
            yield
    finally:
        bar.close()


class _ProgressBar:
    """One bar on standard error for the task at hand."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, task: str, done: int, total: int) -> None:
        from tqdm.auto import tqdm

        if self._bar is None:
            self._bar = tqdm(desc=task, total=total, unit=" rows", unit_scale=True, leave=False)
        self._bar.update(done - self._bar.n)
        if done == total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


class _CompileNotice(event.Listener):
    """Explain, once, the wait for kernels that are not in numba's cache."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith("peakspread."):
            self.given = True
            logging.getLogger("peakspread").warning(
                "peakspread is compiling its kernels for this machine. Later runs skip this wait."
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
