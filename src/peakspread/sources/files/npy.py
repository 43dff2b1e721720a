"""A NumPy array, read through a memory map."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.sources.names import numbered_names
from peakspread.sources.table import ReadOptions, Table, batch_rows


class ArrayTable(Table):
    def __init__(self, name: str, path: Path, options: ReadOptions) -> None:
        try:
            array = np.load(path, mmap_mode="r", allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise InputError(f"Cannot read {name} as an array of numbers or text: {error}") from None
        if array.ndim not in (1, 2) or array.dtype.kind not in "biufU":
            raise InputError(f"{name} holds {array.dtype} in the shape {array.shape}, which is not a table.")
        self._array = array[:, None] if array.ndim == 1 else array
        super().__init__(name, numbered_names(self._array.shape[1]))

    def _read(self) -> Iterator[pl.DataFrame]:
        size = batch_rows(len(self.columns))
        native_type = self._array.dtype.newbyteorder("=")
        for start in range(0, len(self._array), size):
            values = np.array(self._array[start : start + size], native_type, order="F")
            yield pl.DataFrame(values, self.columns, orient="row")

    def count_rows(self) -> int:
        return len(self._array)


read = ArrayTable
