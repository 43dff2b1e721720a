"""Turn texts into vectors with sentence-transformers, remembering them between runs."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from peakspread.stages.arrays import Array

DEFAULT_TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_TEXTS_A_COMMIT = 512  # the most work that an interruption loses


def embed_texts(
    texts: Sequence[str | None],
    model: str = DEFAULT_TEXT_MODEL,
    *,
    device: str = "cpu",
    progress: bool = False,
) -> "Array":
    """Return one float32 row of unit length for each text. A missing text counts as an empty one.

    `model` is a name on the Hugging Face hub or a folder. It is loaded only if a text is not in the cache.
    """
    import numpy as np

    positions: dict[str, int] = {}
    order = [positions.setdefault(text or "", len(positions)) for text in texts]
    path = _cache_path(model)
    try:
        with closing(_open_cache(path)) as cache:
            # With no texts, the empty one still tells the number of columns.
            vectors = _vectors(list(positions) or [""], cache, model, device, progress)
    except (OSError, sqlite3.Error) as error:
        raise ValueError(
            f"Cannot use the text cache {path}: {error}. Delete it, or set PEAKSPREAD_CACHE to another place."
        ) from error
    return np.frombuffer(b"".join(vectors), "<f4").reshape(len(vectors), -1)[order]


def _vectors(
    texts: list[str], cache: sqlite3.Connection, model: str, device: str, progress: bool
) -> list[bytes]:
    from tqdm.auto import tqdm

    keys = {text: hashlib.sha256(text.encode()).digest() for text in texts}
    found = {
        text: vector
        for text, key in keys.items()
        for (vector,) in cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,))
    }
    # A batch is padded to its longest text, so texts of like length go together.
    missing = sorted((text for text in texts if text not in found), key=len)
    if missing:
        encoder = _load_encoder(model, device, progress)
        with tqdm(
            desc="Embedding", total=len(missing), unit=" texts", leave=False, disable=not progress
        ) as bar:
            for start in range(0, len(missing), _TEXTS_A_COMMIT):
                batch = missing[start : start + _TEXTS_A_COMMIT]
                encoded = encoder.encode(batch, normalize_embeddings=True, show_progress_bar=False)
                found.update(zip(batch, (row.astype("<f4").tobytes() for row in encoded), strict=True))
                with cache:
                    rows = [(keys[text], found[text]) for text in batch]
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                bar.update(len(batch))
    return [found[text] for text in texts]


def _cache_path(model: str) -> Path:
    """One file a model. A model in a folder may be trained again, so its files' dates count too."""
    from platformdirs import user_cache_path

    files = sorted(Path(model).resolve().rglob("*")) if Path(model).is_dir() else []
    identity = repr([(str(file), file.lstat().st_mtime_ns) for file in files] or model)
    folder = Path(os.environ.get("PEAKSPREAD_CACHE") or user_cache_path("peakspread"))
    return folder / "text" / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.sqlite"


def _open_cache(path: Path) -> sqlite3.Connection:
    # A vector gives much of its text away, so only the owner may read them.
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    cache = sqlite3.connect(path, timeout=60)
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    return cache


@lru_cache(maxsize=1)
def _load_encoder(model: str, device: str, progress: bool) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError as error:
        raise ValueError(
            f"Embedding text needs the `text` extra ({error}). "
            "In peakspread's source folder, run: pip install '.[text]'"
        ) from error
    if not progress:
        disable_progress_bar()
    try:
        return SentenceTransformer(model, device=device)
    # PyTorch reports a missing GPU with an AssertionError or a RuntimeError.
    except (AssertionError, OSError, RuntimeError, ValueError) as error:
        raise ValueError(f"Cannot load the text model {model!r} on device {device!r}: {error}") from error
