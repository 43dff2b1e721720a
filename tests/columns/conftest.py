from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from peakspread.columns.choice import Overrides
from peakspread.columns.encoder import Encoder
from peakspread.columns.reading import make_encoder
from peakspread.columns.values import Notation
from peakspread.job.classes import listed_classes
from peakspread.machine import Machine
from peakspread.sources.table import Dialect, MemoryTable


class Reading(NamedTuple):
    encoder: Encoder
    left_out: dict[str, str]
    cells: pl.DataFrame

    @property
    def verdicts(self):
        return {column.name: column.kind for column in self.encoder.columns} | self.left_out

    def features(self, cells=None):
        cells = self.cells if cells is None else pl.DataFrame(cells)
        return self.encoder.encode(cells, np.arange(len(cells)), Machine())


@pytest.fixture
def read():
    """Choose the columns of a table as a job does. Keywords are overrides, or attributes of the source."""

    def choose(cells, stated=(None, None), separator=None, classes=None, **told):
        cells = pl.DataFrame(cells)
        table = MemoryTable("table", cells)
        table.dialect = separator and Dialect(separator)
        overrides = Overrides(**{name: told.pop(name) for name in Overrides._fields if name in told})
        vars(table).update(told)
        rows = np.arange(len(cells))
        encoder, left_out = make_encoder(
            table,
            cells,
            rows,
            len(cells),
            None,
            overrides,
            Notation(*stated),
            "tiny",
            listed_classes(classes),
        )
        return Reading(encoder, left_out, cells)

    return choose
