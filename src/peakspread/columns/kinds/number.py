"""A column of numbers, typed or written as people write them."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from peakspread.columns.kinds.column import Context, ScalarColumn
from peakspread.columns.numbers import plain_numbers
from peakspread.columns.quantities import common_unit, lack_percent_sign, to_quantities
from peakspread.columns.sample import CellSample
from peakspread.columns.values import Notation
from peakspread.sources.table import as_text


@dataclass(frozen=True)
class NumberColumn(ScalarColumn):
    kind = "number"
    unit: str = ""  # beside each number, as in "12 kg" or "EUR 8.38"

    @classmethod
    def recognize(cls, sample: CellSample) -> Self | None:
        # A frame's category type says that its numbers are no quantities.
        if sample.dtype.is_numeric() or (sample.dtype == pl.String and sample.spells_plain_numbers):
            return cls(sample.name)
        if not sample.spells_figures:
            return None
        for unit in dict.fromkeys(["", common_unit(sample.distinct)]):
            values = to_quantities(sample.cells, unit, ".")
            if sample.is_mostly_read(values) or _are_flagged_measurements(sample.cells, values):
                return cls(sample.name, unit)
        return None

    def read(self, cells: pl.Series, notation: Notation) -> pl.Series:
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64)
        return to_quantities(as_text(cells), self.unit, notation.decimal)

    def read_leniently(self, cells: pl.Series) -> pl.Series:
        return self.read(cells, Notation(decimal="."))

    def ambiguity(self) -> tuple[str, ...]:
        return (
            "may have a decimal comma or a thousands comma. Write the numbers without commas, or say which",
            "decimal comma",
            "decimal point",
        )

    def encode(self, cells: pl.Series, context: Context) -> pl.Series:
        if _is_numpy_type(cells.dtype):
            return cells  # so that float32 stays float32
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64)
        texts = as_text(cells)
        values = plain_numbers(texts, context.notation.decimal)
        if values.null_count() == texts.null_count():
            return values
        values = super().encode(texts, context)
        self.check_percent_signs(texts, values, context)
        return values

    def check_percent_signs(self, texts: pl.Series, values: pl.Series, context: Context) -> None:
        bare = lack_percent_sign(texts, values).arg_true()
        if len(bare):
            problem = "has no percent sign, as other cells have. Write all of them the same way"
            context.refuse(texts, bare[0], problem)


def _is_numpy_type(dtype: pl.DataType) -> bool:
    return dtype.is_float() or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128))


def _are_flagged_measurements(cells: pl.Series, values: pl.Series) -> bool:
    """Distinct fractions are measurements, also beside cells like 1.5*, but not beside codes like V45.8."""
    fractions = values.filter(values % 1 > 0)
    has_codes = cells.str.contains(r"^\s*\p{L}\d").any()
    return 2 * fractions.n_unique() > len(cells) and not has_codes
