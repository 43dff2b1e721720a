"""A NumPy array, read through a memory map."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from peakspread.sources.table import Table, batch_rows


class ArrayTable(Table):
    def __init__(self, name: str, path: Path) -> None:
        try:
            array = np.load(path, mmap_mode="r", allow_pickle=False)
        except ValueError as error:
            raise ValueError(f"Cannot read {name} as an array of numbers or text: {error}") from None
        if array.ndim not in (1, 2) or array.dtype.kind not in "biufU":
            raise ValueError(f"{name} holds {array.dtype} in the shape {array.shape}, which is not a table.")
        self._array = array[:, None] if array.ndim == 1 else array
        super().__init__(name, [f"column_{place + 1}" for place in range(self._array.shape[1])])

    def _read(self) -> Iterator[pl.DataFrame]:
        size = batch_rows(len(self.columns))
        for start in range(0, len(self._array), size):
            values = np.array(
                self._array[start : start + size], self._array.dtype.newbyteorder("="), order="F"
            )
            yield pl.DataFrame(values, self.columns, orient="row")

    def count_rows(self) -> int:
        return len(self._array)
