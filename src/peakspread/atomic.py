"""Write a file so that its final name never holds a partial result."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from peakspread.errors import InputError

_PREFIX = ".peakspread-"
_SUFFIX = ".partial"
_IN_USE = "it is open in another program, such as Excel, or you may not change it"


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` on success and is removed on any failure."""
    with draft_of(path) as draft:
        yield draft
        publish(draft, path)


@contextmanager
def draft_of(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty, private file on the disk of `path`. It is removed afterwards, unless published."""
    final = Path(path).resolve()
    if final.is_file():
        try:
            os.replace(final, final)  # changes nothing, but Windows refuses it for a file that is open
        except PermissionError:
            raise InputError(f"Cannot write {path}: {_IN_USE}. Close it, or choose another name.") from None
    with scratch_folder(final.parent) as folder:
        draft = folder / final.name
        draft.touch()
        yield draft


def publish(draft: Path, path: str | os.PathLike[str]) -> None:
    """Put `draft` in the place of `path`. If that is refused, keep it under another name, and say which."""
    final = Path(path).resolve()
    if final.exists():
        shutil.copymode(final, draft)  # a private file stays private
    try:
        draft.replace(final)
    except PermissionError:
        spare = _free_path(final)
        draft.replace(spare)
        raise InputError(f"Cannot replace {path}: {_IN_USE}. The result is in {spare} instead.") from None


def _free_path(taken: Path) -> Path:
    """`out_2.csv.gz` for `out.csv.gz`, or the first such name that is free."""
    stem, dot, endings = taken.name.partition(".")
    numbered = (taken.with_name(f"{stem}_{number}{dot}{endings}") for number in itertools.count(2))
    return next(path for path in numbered if not os.path.lexists(path))


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder that is removed afterwards or, if this run is killed, by the next one."""
    parent = parent or Path(tempfile.gettempdir())
    _remove_abandoned(parent)
    with tempfile.TemporaryDirectory(_SUFFIX, _PREFIX, parent) as name, FileLock(Path(name, "lock")):
        Path(name, "work").mkdir()
        yield Path(name, "work")


def _remove_abandoned(parent: Path) -> None:
    """A lock ends with its process, and is taken before any work is begun."""
    for folder in parent.glob(f"{_PREFIX}*{_SUFFIX}"):
        with suppress(OSError):  # it is in use, or another user's
            if (folder / "work").is_dir() and not folder.is_symlink():
                FileLock(folder / "lock", blocking=False).acquire().lock.release()
                shutil.rmtree(folder)
