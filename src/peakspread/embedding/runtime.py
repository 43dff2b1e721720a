"""What every model needs in order to run: its packages, its files and its threads."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from peakspread.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def needing_extra(extra: str, purpose: str, *options: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the `{extra}` extra ({error}). "
            f"In peakspread's source folder, run: pip install '.[{extra}]'",
            *options,
        ) from error


def download(kind: str, model: str, revision: str, files: Sequence[str]) -> Path:
    """Return the folder that holds these files of a model. The hub is asked only for those not yet there."""
    from huggingface_hub import hf_hub_download

    hub_log = logging.getLogger("huggingface_hub")
    level = hub_log.level
    hub_log.setLevel(logging.ERROR)  # it would report each new attempt
    try:
        paths = [Path(hf_hub_download(model, file, revision=revision)) for file in files]
    except Exception as error:  # each of the hub's HTTP clients has errors of its own
        raise InputError(
            f"Cannot download the {kind} model {model!r}: {_first_line(error)}. "
            "Check the connection and the free space on the disk, and run this again."
        ) from error
    finally:
        hub_log.setLevel(level)
    return paths[0].parents[files[0].count("/")]


@contextmanager
def reading_download(kind: str, model: str, folder: Path) -> Iterator[None]:
    """Around the code that opens the files which `download` put in `folder`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the tokenizer raises a bare Exception, and ONNX Runtime its own kinds
        all_revisions = folder.parent.parent
        raise InputError(
            f"The {kind} model {model!r} is damaged: {_first_line(error)}. "
            f"Delete the folder {all_revisions}, and run this again to download it anew."
        ) from error


@contextmanager
def loading(kind: str, model: str, device: str) -> Iterator[None]:
    """Around the code that has PyTorch find a model of the user's choice, or move one to a device."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # from the hub, from each format of weights, and from PyTorch
        raise InputError(
            f"Cannot load the {kind} model {model!r} on device {device!r}: {_first_line(error)}. "
            "Check the name, the device and the connection. If the model's files are damaged, delete them "
            "from the Hugging Face cache."
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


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
