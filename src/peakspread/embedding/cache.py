"""Remember vectors between runs, and show the progress of those still to be made."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from peakspread.errors import InputError
from peakspread.progress import tell

if TYPE_CHECKING:
    from peakspread.numerics.arrays import Array


class VectorCache(NamedTuple):
    """The vectors that one model made in one way."""

    kind: str  # "text" or "image"
    model: str
    recipe: str  # a change to how vectors are made needs a new one

    def path(self) -> Path:
        # A model in a folder may be trained again, so its files' dates count too.
        files = sorted(Path(self.model).resolve().rglob("*")) if Path(self.model).is_dir() else []
        dated_files = [(str(file), file.lstat().st_mtime_ns) for file in files]
        identity = repr((dated_files or self.model, self.recipe))
        return cache_folder() / self.kind / f"{key_of(identity.encode()).hex()[:16]}.sqlite"


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("PEAKSPREAD_CACHE") or user_cache_path("peakspread"))


def key_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def cached_vectors(
    cache: VectorCache,
    keys: Sequence[bytes | None],
    embed: Callable[[list[int]], Sequence["Array | None"]],
    batch_size: int,
    progress: bool,
) -> "Array":
    """Return a float32 row for each key, calling `embed` with the positions of those not yet known.

    A row is NaN where the key is None, or `embed` gives None. At least one key must have a vector.
    An interruption loses one batch at most.
    """
    import numpy as np
    from tqdm.auto import tqdm

    positions = {key: position for position, key in enumerate(keys) if key}
    with _opened(cache) as database:
        query = "SELECT vector FROM vectors WHERE key = ?"
        found = {key: vector for key in positions for (vector,) in database.execute(query, (key,))}
        missing = [key for key in positions if key not in found]
        hidden = not (progress and missing)
        with tqdm(
            desc="Embedding", total=len(missing), unit=f" {cache.kind}s", leave=False, disable=hidden
        ) as bar:
            for start in range(0, len(missing), batch_size):
                tell(f"Embedding {cache.kind}s", start, len(missing))
                batch = missing[start : start + batch_size]
                made = zip(batch, embed([positions[key] for key in batch]), strict=True)
                new = {key: vector.astype("<f4").tobytes() for key, vector in made if vector is not None}
                with database:
                    database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
                found.update(new)
                bar.update(len(batch))
    gap = np.full(len(next(iter(found.values()))) // 4, np.nan, "<f4").tobytes()
    rows = bytearray().join(found.get(key or b"", gap) for key in keys)
    return np.frombuffer(rows, "<f4").reshape(len(keys), -1)


@contextmanager
def _opened(cache: VectorCache) -> Iterator[sqlite3.Connection]:
    path = cache.path()
    try:
        # A vector gives much of its content away, so only the owner may read them.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            yield database
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"Cannot use the {cache.kind} cache {path}: {error}. "
            "Delete it, or set PEAKSPREAD_CACHE to another place."
        ) from error
