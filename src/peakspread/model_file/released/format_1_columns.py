"""Read the columns of a format 1 file, whose cells were encoded otherwise than today."""

from dataclasses import dataclass

import polars as pl

from peakspread.columns.kinds import (
    CategoryColumn,
    Column,
    Context,
    DateColumn,
    EmbeddingColumn,
    NumberColumn,
    TextColumn,
)
from peakspread.columns.quantities import to_quantities
from peakspread.columns.values import Notation, word_keys
from peakspread.embedding.text import TextReader
from peakspread.embedding.text_models import TextModel
from peakspread.features import Embedding
from peakspread.model_file.checks import Json
from peakspread.sources.table import as_text


@dataclass(frozen=True)
class Format1Number(NumberColumn):
    """12% is 12, so a bare number may stand among percentages."""

    def read(self, cells: pl.Series, notation: Notation) -> pl.Series:
        return to_quantities(as_text(cells), self.unit, notation.decimal, percent=1)

    def check_percent_signs(self, texts: pl.Series, values: pl.Series, context: Context) -> None:
        pass


@dataclass(frozen=True)
class Format1Category(CategoryColumn):
    """A mark such as NA is a level like any other."""

    def keys(self, spellings: pl.Series) -> pl.Series:
        return word_keys(spellings)


class FirstWindowReader(TextReader):
    """The model reads as much of a text's opening as it can take, and a missing text is an empty one."""

    recipe = "first window"

    def is_missing(self, text: str) -> bool:
        return False

    def windows(self, text: str, model: TextModel) -> list[str]:
        return [text]


@dataclass(frozen=True)
class Format1Text(TextColumn):
    def encode(self, cells: pl.Series, context: Context) -> Embedding:
        return self.embed(as_text(cells), context, FirstWindowReader())


def read_column(saved: Json) -> Column:
    name = saved["name"]
    match saved["kind"]:
        case "number":
            return Format1Number(name, saved["unit"])
        case "date":
            return DateColumn(name)
        case "category":
            return Format1Category(name, ["", *filter(None, saved["levels"])])
        case "text":
            return Format1Text(name, saved["model"])
        case "embedding":
            return EmbeddingColumn(name, saved["length"])
    raise ValueError("a column is of no known kind")
