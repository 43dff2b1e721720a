"""What the server knows from its start: the input, how far opening it has come, and then the workspace."""

import hashlib
import threading
from pathlib import Path

from peakspread.sources.files.folders import files_in, is_parquet_folder, is_picture
from peakspread.web.messages import Identity, Opening
from peakspread.web.workspace import Workspace


class Site:
    def __init__(self, source: Path, store: Path, scratch: Path) -> None:
        """Downloads are written in the folder `scratch`."""
        self.source = source
        self.store = store
        self.scratch = scratch
        self._as_opened = _fingerprint(_files_of(source))
        # SQLite's latest commits lie in a second file. They reach the table at the next start, not before.
        commits = [log for log in [Path(f"{source.resolve()}-wal")] if log.is_file() and log.stat().st_size]
        self.fingerprint = self._as_opened + _fingerprint(commits)
        self.workspace: Workspace | None = None
        self.opening: Opening = {"phase": "loading", "task": "Reading the table"}
        self.failure_seen = threading.Event()

    def report_progress(self, task: str, done: int = 0, total: int | None = None) -> None:
        self.opening = {"phase": "loading", "task": task, "done": done, "total": total}

    def fail(self, message: str) -> None:
        self.opening = {"phase": "failed", "failure": message}

    def has_changed(self) -> bool:
        """Whether the input is no longer the file whose row numbers the labels now use."""
        return _fingerprint(_files_of(self.source)) != self._as_opened

    def identity(self) -> Identity:
        return {
            "name": _printable(self.source.name if self.fingerprint else "standard input"),
            "store": _printable(str(self.store)),
            "file": hashlib.sha256(bytes(self.store.resolve())).hexdigest()[:16],
            "table": self.fingerprint,
        }


def _files_of(source: Path) -> list[Path]:
    """The files that hold the input's rows. A pipe has none."""
    if source.is_dir():
        return [source / file for file in files_in(source) if is_picture(file) or is_parquet_folder([file])]
    return [source] if source.is_file() else []


def _fingerprint(files: list[Path]) -> str:
    """It changes when one of the files is written, renamed, added or removed. It is empty for none."""
    statuses = ((file.resolve(), file.stat()) for file in files if file.exists())
    marks = [(path, status.st_size, status.st_mtime_ns) for path, status in statuses]
    return hashlib.sha256(ascii(marks).encode()).hexdigest()[:16] if marks else ""


def _printable(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="replace").decode()
