"""Where results go. They all appear when the command succeeds, and none if it fails."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from peakspread.atomic import draft_of, publish, scratch_folder
from peakspread.errors import InputError
from peakspread.sources.files.formats import is_folder


@contextmanager
def staged(outputs: Sequence[str | None], inputs: Sequence[str]) -> Iterator[dict[str | None, Path]]:
    """Yield a temporary path for each output that is not None. "-" is standard output."""
    names = [name for name in outputs if name is not None]
    _check_apart(names, inputs)
    paths: dict[str | None, Path] = {}
    files = []
    with ExitStack() as stack:
        for name in names:
            if is_folder(name):
                staging = _new_folder(name)
            elif Path(name).is_dir():
                raise InputError(f"Cannot write {name}: it is a folder.")
            elif _is_stream(name):
                staging = _spooled(name)
            else:
                staging = draft_of(name)
                files.append(name)
            try:
                paths[name] = stack.enter_context(staging)
            except OSError as error:
                raise InputError(f"Cannot write {name}: {error.strerror}.") from None
        yield paths

        # One file that cannot be replaced must not cost the other results.
        refusals = []
        for name in files:
            try:
                publish(paths[name], name)
            except InputError as error:
                refusals.append(str(error))
    if refusals:
        raise InputError(" ".join(refusals))


def _check_apart(names: Sequence[str], inputs: Sequence[str]) -> None:
    for at, name in enumerate(names):
        if any(name == other or _same(name, other) for other in names[:at]):
            raise InputError(f"Two results would both go to {name}. Give each its own file.")
        if any(_same(name, source) for source in inputs):
            raise InputError(f"Writing {name} would change the input. Choose another place.")


def _same(output: str, other: str) -> bool:
    """Whether `output` is the file `other` under any name, or lies in the folder `other`."""
    if output == "-":
        return False
    if other == "-":
        return _is_standard_input(Path(output))
    path = Path(output).resolve()
    other_path = Path(other).resolve()
    if path.is_relative_to(other_path):
        return True
    return path.exists() and other_path.exists() and path.samefile(other_path)


def _is_standard_input(path: Path) -> bool:
    try:
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    except OSError:
        return False


def _is_stream(name: str) -> bool:
    """Renaming a file onto a pipe or a device would replace it."""
    return name == "-" or (Path(name).exists() and not Path(name).is_file())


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
