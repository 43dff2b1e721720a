"""What the server knows from its start: the input, how far opening it has come, and then the workspace."""

import hashlib
import threading
from pathlib import Path

from peakspread.web.messages import Identity, Opening
from peakspread.web.workspace import Workspace


class Site:
    def __init__(self, source: Path, store: Path, scratch: Path) -> None:
        """Downloads are written in the folder `scratch`."""
        self.source = source
        self.store = store
        self.scratch = scratch
        self.fingerprint = self._fingerprint()
        self.workspace: Workspace | None = None
        self.opening: Opening = {"phase": "loading", "task": "Reading the table"}
        self.failure_seen = threading.Event()

    def report_progress(self, task: str, done: int = 0, total: int | None = None) -> None:
        self.opening = {"phase": "loading", "task": task, "done": done, "total": total}

    def fail(self, message: str) -> None:
        self.opening = {"phase": "failed", "failure": message}

    def has_changed(self) -> bool:
        """Whether the input is no longer the file whose row numbers the labels now use."""
        return self._fingerprint() != self.fingerprint

    def _fingerprint(self) -> str:
        if not (self.source.is_file() or self.source.is_dir()):
            return ""  # a pipe
        status = self.source.stat()
        return f"{status.st_size}.{status.st_mtime_ns}"

    def identity(self) -> Identity:
        return {
            "name": _printable(self.source.name if self.fingerprint else "standard input"),
            "store": _printable(str(self.store)),
            "file": hashlib.sha256(bytes(self.store.resolve())).hexdigest()[:16],
            "table": self.fingerprint,
        }


def _printable(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="replace").decode()
