"""What every model needs in order to run: its packages, its files and its threads."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from peakspread.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the `{extra}` extra ({error}). "
            f"In peakspread's source folder, run: pip install '.[{extra}]'"
        ) from error


@contextmanager
def loading(kind: str, model: str, device: str) -> Iterator[None]:
    try:
        yield
    # PyTorch reports a missing GPU with an AssertionError or a RuntimeError.
    except (AssertionError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"Cannot load the {kind} model {model!r} on device {device!r}: {error}") from error


@contextmanager
def torch_threads(n_threads: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(n_threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def map_alone(work: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None) -> list[Result]:
    """Run `work` on each item alone, on `n_jobs` threads, so that no result depends on another item."""
    from peakspread.numerics.threads import map_blocks, thread_count, using_threads

    n_threads = thread_count(n_jobs)
    block_size = max(1, len(items) // (16 * n_threads))  # enough blocks that the threads end together
    with using_threads(n_threads):
        blocks = map_blocks(lambda block: [work(item) for item in items[block]], len(items), block_size)
    return [result for block in blocks for result in block]
