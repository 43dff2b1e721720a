"""The kinds of column. To add one, write its module here and list its class in `KINDS`."""

import polars as pl

from peakspread.columns.kinds.category import CategoryColumn
from peakspread.columns.kinds.column import Column, Context, ScalarColumn, VectorColumn
from peakspread.columns.kinds.date import DateColumn
from peakspread.columns.kinds.embedding import EmbeddingColumn
from peakspread.columns.kinds.image import ImageColumn
from peakspread.columns.kinds.number import NumberColumn
from peakspread.columns.kinds.text import TextColumn
from peakspread.columns.sample import CellSample

__all__ = [
    "KINDS",
    "CategoryColumn",
    "Column",
    "Context",
    "DateColumn",
    "EmbeddingColumn",
    "ImageColumn",
    "NumberColumn",
    "ScalarColumn",
    "TextColumn",
    "VectorColumn",
    "recognize",
]

# In the order of `Features`. Texts lead the vectors, since class names are compared with the first.
_CLASSES: list[type[Column]] = [
    NumberColumn,
    DateColumn,
    CategoryColumn,
    TextColumn,
    ImageColumn,
    EmbeddingColumn,
]
KINDS = {cls.kind: cls for cls in _CLASSES}


def recognize(cells: pl.Series) -> Column | None:
    """The column of the first kind that these cells have by their type or their form. None for words."""
    sample = CellSample(cells)
    columns = (kind.recognize(sample) for kind in KINDS.values())
    return next((column for column in columns if column is not None), None)
