"""Turn a matrix of cells by genes, which is X or a layer, into one vector a cell."""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.sources.files.annotated.storage import Storage
from peakspread.sources.names import listed
from peakspread.sources.source import Origin

MOST_DIMENSIONS = 1024  # 100,000 cells then take 400 MB
_COUNTS_A_CELL = 10_000  # the usual scale in single-cell work
_MOST_MISSING = 0.1  # of a model's genes; a file often drops those that its cells do not express
_ROWS_LOOKED_AT = 1000


class GeneReader:
    """With the `origin` of a fitted model, the vectors have that model's genes, in its order."""

    def __init__(self, storage: Storage, key: str, origin: Origin | None) -> None:
        self.key = key
        self._genes = storage.genes()
        self.width = len(self._genes)
        with storage.matrix(key) as matrix:
            values = sparse.csr_array(_as_floats(matrix[: min(_ROWS_LOOKED_AT, matrix.shape[0])])).data
        self._is_counts = bool((values == np.abs(values.round())).all())
        self.note = f"The features are {key}{', as log-normalized counts' * self._is_counts}."
        self._selection = None
        if origin is not None:
            self._follow(origin, storage.name)
        self._folding = _folding(self._genes) if len(self._genes) > MOST_DIMENSIONS else None

    def origin(self) -> Origin:
        return {"genes": self._genes, "counts": self._is_counts}

    def vectors(self, rows: Any) -> Array:
        """Return float32 vectors, (cells, at most `MOST_DIMENSIONS`), for some rows of the matrix."""
        rows = _as_floats(rows)
        if self._selection is not None:
            rows = rows @ self._selection
        if self._is_counts:
            rows = sparse.csr_array(rows)
            scales = _COUNTS_A_CELL / np.maximum(rows.sum(axis=1), 1)
            rows = (sparse.diags_array(scales) @ rows).log1p()
        if self._folding is not None:
            rows = rows @ self._folding
        return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, np.float32)

    def _follow(self, origin: Origin, source: str) -> None:
        if origin.get("counts") != self._is_counts:
            scale = "raw counts" if origin.get("counts") else "values that are not raw counts"
            raise InputError(
                f"The model was fitted on {scale}, unlike those in {self.key} of {source}. "
                "Prepare both in the same way."
            )
        fitted = origin["genes"]
        place_of = {gene: place for place, gene in enumerate(_numbered(self._genes))}
        places = np.array([place_of.get(gene, -1) for gene in _numbered(fitted)])
        missing = [fitted[at] for at in np.flatnonzero(places < 0)]
        lack = f"{source} lacks {len(missing):,} of the model's {len(fitted):,} genes: {listed(missing, 5)}."
        if len(missing) > _MOST_MISSING * len(fitted):
            raise InputError(f"{lack} Name the genes alike in both, or fit again on those that both have.")
        if missing:
            self.note += f" {lack} They count as zero."
        found = np.flatnonzero(places >= 0)
        ones = np.ones(len(found), np.float32)
        self._selection = sparse.csr_array((ones, (places[found], found)), shape=(self.width, len(fitted)))
        self._genes = fitted


def _as_floats(rows: Any) -> Any:
    if hasattr(rows, "compute"):  # a Dask array
        rows = rows.compute()
    return rows.astype(np.float32)


def _numbered(genes: Sequence[str]) -> list[tuple[str, int]]:
    """Names may repeat. The second gene of a name then goes with the other file's second."""
    seen: Counter[str] = Counter()
    numbered = []
    for gene in genes:
        seen[gene] += 1
        numbered.append((gene, seen[gene]))
    return numbered


def _folding(genes: Sequence[str]) -> Any:
    """Feature hashing (Weinberger et al. 2009), which roughly keeps distances: (genes, `MOST_DIMENSIONS`)."""
    hashes = np.array([zlib.crc32(gene.encode()) for gene in genes], np.int64)
    signs = np.where(hashes >> 31, -1, 1).astype(np.float32)
    places = (np.arange(len(hashes)), hashes % MOST_DIMENSIONS)
    return sparse.csr_array((signs, places), shape=(len(hashes), MOST_DIMENSIONS))
