"""Where results go. They all appear when the command succeeds, and none if it fails."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from peakspread.atomic import atomic_path, scratch_folder
from peakspread.errors import InputError
from peakspread.sources.files.formats import is_folder


@contextmanager
def staged(outputs: Sequence[str | None], inputs: Sequence[str]) -> Iterator[dict[str | None, Path]]:
    """Yield a temporary path for each output that is not None. "-" is standard output."""
    names = [name for name in outputs if name is not None]
    for at, name in enumerate(names):
        if any(_same(name, other) for other in names[:at]) or name in names[:at]:
            raise InputError(f"Two results would both go to {name}. Give each its own file.")
        if any(_same(name, source) for source in inputs):
            raise InputError(f"Writing {name} would change the input. Choose another place.")
    with ExitStack() as stack:
        paths: dict[str | None, Path] = {}
        for name in names:
            if is_folder(name):
                paths[name] = stack.enter_context(_new_folder(name))
                continue
            if Path(name).is_dir():
                raise InputError(f"Cannot write {name}: it is a folder.")
            # Renaming a file onto a pipe or a device would replace it.
            is_stream = name == "-" or (Path(name).exists() and not Path(name).is_file())
            try:
                paths[name] = stack.enter_context(_spooled(name) if is_stream else atomic_path(name))
            except OSError as error:
                raise InputError(f"Cannot write {name}: {error.strerror}.") from None
        yield paths


def _same(output: str, other: str) -> bool:
    """Whether `output` is the file `other` under any name, or lies in the folder `other`."""
    if output == "-" or other == "-":
        return other == "-" and output != "-" and _is_standard_input(Path(output))
    path, other_path = Path(output).resolve(), Path(other).resolve()
    return path.is_relative_to(other_path) or (
        path.exists() and other_path.exists() and path.samefile(other_path)
    )


def _is_standard_input(path: Path) -> bool:
    try:
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    except OSError:
        return False


@contextmanager
def _new_folder(name: str) -> Iterator[Path]:
    final = Path(name).resolve()
    if final.exists() and (final.is_file() or any(final.iterdir())):
        raise InputError(f"Cannot write {name}: it exists and is not empty. Choose another place.")
    with scratch_folder(final.parent) as folder:
        yield folder
        folder.replace(final)


@contextmanager
def _spooled(name: str) -> Iterator[Path]:
    with scratch_folder() as folder:
        path = folder / "output"
        yield path
        with (
            path.open("rb") as result,
            nullcontext(sys.stdout.buffer) if name == "-" else open(name, "wb") as out,
        ):
            shutil.copyfileobj(result, out, 2**20)
            out.flush()
