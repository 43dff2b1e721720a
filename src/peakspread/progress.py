"""Let an interface without a terminal, such as the page, hear how far long work has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]  # task, rows done, rows in all if that is known

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def tell(task: str, done: int = 0, total: int | None = None) -> None:
    if watcher := _watcher.get():
        watcher(task, done, total)
