"""Write a file so that its final name never holds a partial result."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX, _SUFFIX = ".peakspread-", ".partial"


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` on success and is removed on any failure."""
    final = Path(path).resolve()
    with scratch_folder(final.parent) as folder:
        temporary = folder / final.name
        temporary.touch()
        if final.exists():
            shutil.copymode(final, temporary)  # a private file stays private
        yield temporary
        temporary.replace(final)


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
