"""How the work is run: the device, the threads, a progress bar and the compile notice."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, NamedTuple

from numba.core import event

from peakspread.errors import InputError
from peakspread.numerics.threads import thread_count, using_threads
from peakspread.progress import tell
from peakspread.structure.neighbors.devices import check_device


class Machine(NamedTuple):
    """The settings that belong to a run, and so to no model."""

    device: str = "cpu"
    n_jobs: int | None = None  # all cores for None or -1, all but one for -2, and so on
    progress: bool = False

    def for_worker(self) -> "Machine":
        """A cluster's worker runs a task on each of its own threads."""
        return Machine(self.device, n_jobs=1)

    @contextmanager
    def running(self) -> Iterator[None]:
        """The context in which to call the learner."""
        check_device(self.device)
        if not isinstance(self.n_jobs, Integral | None) or self.n_jobs == 0:
            raise InputError(f"n_jobs must be None or a non-zero integer, not {self.n_jobs!r}.")
        bar = _ProgressBar()
        try:
            with using_threads(thread_count(self.n_jobs), bar if self.progress else tell):
                yield
        finally:
            bar.close()


class _ProgressBar:
    """One bar on standard error for the task at hand."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, task: str, done: int, total: int) -> None:
        from tqdm.auto import tqdm

        tell(task, done, total)
        if self._bar is None:
            self._bar = tqdm(desc=task, total=total, unit=" rows", unit_scale=True, leave=False)
        self._bar.update(done - self._bar.n)
        if done == total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explain, once, the wait for kernels that are not in numba's cache."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith("peakspread."):
            self.given = True
            tell("Compiling for this machine, which later runs skip")
            logging.getLogger("peakspread").warning(
                "peakspread is compiling its kernels for this machine. Later runs skip this wait."
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
