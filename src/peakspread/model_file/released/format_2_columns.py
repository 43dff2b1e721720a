"""Read the columns of a format 2 file."""

from dataclasses import dataclass

import polars as pl

from peakspread.columns.content import to_texts
from peakspread.columns.encoder import Encoder
from peakspread.columns.kinds import (
    CategoryColumn,
    Column,
    Context,
    DateColumn,
    EmbeddingColumn,
    NumberColumn,
    TextColumn,
)
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.values import Notation
from peakspread.features import Embedding
from peakspread.model_file.checks import Json
from peakspread.model_file.released import format_1_columns
from peakspread.model_file.released.format_2_pictures import SquareImageColumn


@dataclass(frozen=True)
class Format2Text(TextColumn):
    """Release 0.2 read no n-grams."""

    def encode(self, cells: pl.Series, context: Context) -> Embedding:
        return self.embed(to_texts(cells), context)


def read_encoder(saved: Json) -> Encoder | MatrixEncoder:
    if saved["kind"] != "table":
        return MatrixEncoder(saved["width"], saved["kind"] == "vectors", tuple(saved["names"]))
    columns = [_read_column(column) for column in saved["columns"]]
    return Encoder(columns, Notation(saved["decimal_mark"], saved["date_order"]))


def _read_column(saved: Json) -> Column:
    if saved["read_as_format_1"]:  # release 0.2 saved a model of format 1 again
        return format_1_columns.read_column(saved)
    name = saved["name"]
    match saved["kind"]:
        case "number":
            return NumberColumn(name, saved["unit"])
        case "date":
            return DateColumn(name, counts_minutes=False)
        case "category":
            return CategoryColumn(name, saved["levels"])
        case "text":
            return Format2Text(name, saved["model"])
        case "image":
            return SquareImageColumn(name, saved["model"])
        case "embedding":
            return EmbeddingColumn(name, saved["length"])
    raise ValueError("a column is of no known kind")
