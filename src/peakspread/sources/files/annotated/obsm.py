"""An entry of `obsm`, and whether its axes are those that a model was fitted on.

A PCA that is computed on another file has other axes under the same name, and so has whatever is built on it.
"""

from typing import Any

import numpy as np
from scipy import sparse

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.sources.files.annotated.storage import Storage
from peakspread.sources.source import Origin

_PCA = "obsm/X_pca"
_LEADING = 5  # columns, which every method of PCA gets accurately
_KEPT_CELLS = 20
_ROWS_A_BLOCK = 10_000


class ObsmReader:
    """With the `origin` of a fitted model, an entry with other axes is refused."""

    def __init__(self, storage: Storage, key: str, origin: Origin | None) -> None:
        self.key = key
        self.note = f"The features are {key}."
        self._storage = storage
        with storage.matrix(key) as matrix:
            self.width: int = matrix.shape[1]
        if origin is not None and self._has_other_axes(origin):
            raise InputError(
                f"{storage.name} has a PCA of its own, so its {key} does not have the axes that the model "
                "was fitted on. Project its cells with the fitted file's loadings, or fit the model on X, "
                "or label both files as one."
            )

    def origin(self) -> Origin:
        """The leading coordinates of a few cells, and a mark of the loadings."""
        cells = self._leading_columns(self.key)
        cells = cells[np.isfinite(cells).all(axis=1) & cells.any(axis=1)]
        step = max(len(cells) // _KEPT_CELLS, 1)
        return {"cells": cells[::step][:_KEPT_CELLS].tolist(), "loadings": self._largest_loadings()}

    def vectors(self, rows: Any) -> Array:
        """Return some rows of the entry as a float32 array."""
        if hasattr(rows, "compute"):  # a Dask array
            rows = rows.compute()
        try:
            return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, np.float32)
        except (TypeError, ValueError):
            raise InputError(f"{self.key} of {self._storage.name} holds more than numbers.") from None

    def _has_other_axes(self, origin: Origin) -> bool:
        cells = self._leading_columns(self.key)
        for fitted in origin.get("cells", ()):
            if len(fitted) == cells.shape[1] and (cells == np.float32(fitted)).all(axis=1).any():
                return False
        loadings = self._largest_loadings()
        if loadings and len(loadings) == len(origin.get("loadings", ())):
            return not np.allclose(loadings, origin["loadings"], rtol=1e-4)
        has_pca = _PCA in self._storage.matrix_keys()
        return _is_own_pca(cells) or (has_pca and _is_own_pca(self._leading_columns(_PCA)))

    def _leading_columns(self, key: str) -> Array:
        with self._storage.matrix(key) as matrix:
            n_cells = matrix.shape[0]
            blocks = [
                self.vectors(matrix[start : min(start + _ROWS_A_BLOCK, n_cells)])[:, :_LEADING].copy()
                for start in range(0, n_cells, _ROWS_A_BLOCK)
            ]
        return np.concatenate(blocks) if blocks else np.empty((0, _LEADING), np.float32)

    def _largest_loadings(self) -> list[float]:
        """Of each leading component. They tell two PCAs apart, whatever the order of the genes."""
        loadings = self._storage.loadings()
        return [] if loadings is None else np.asarray(loadings)[:, :_LEADING].max(axis=0, initial=0).tolist()


def _is_own_pca(cells: Array) -> bool:
    """Over the cells that a PCA was computed on, its columns have mean zero and are uncorrelated."""
    if len(cells) < 2 or not cells.any():
        return False
    cells = cells.astype(np.float64)
    sizes = np.sqrt(np.mean(cells**2, axis=0))
    is_used = sizes > 1e-4 * sizes.max()  # with very few cells, the last components are rounding errors
    scaled = cells[:, is_used] / sizes[is_used]
    correlations = scaled.T @ scaled / len(scaled)
    is_centered = np.allclose(scaled.mean(axis=0), 0, atol=1e-3)
    is_uncorrelated = np.allclose(correlations, np.eye(len(correlations)), atol=1e-2)
    return bool(is_used.any() and is_centered and is_uncorrelated)
