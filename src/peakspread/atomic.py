"""Write a file so that its final name never holds a partial result."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` on success and is removed on any failure."""
    final = Path(path).resolve()
    temporary = final.with_name(f".{secrets.token_hex(4)}.{final.name}")
    try:
        temporary.touch()
        if final.exists():
            shutil.copymode(final, temporary)  # a private file stays private
        yield temporary
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)
