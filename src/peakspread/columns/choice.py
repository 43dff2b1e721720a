"""Decide from a sample of the rows which columns are features, and of what kind."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns.encoder import KINDS, Column, category_of, holds_vectors
from peakspread.columns.values import any_days, filled, to_numbers, without_unit
from peakspread.errors import InputError
from peakspread.sources.names import find_column, listed, plain_name
from peakspread.sources.table import MAX_COLUMNS

RESULT_COLUMNS = ("predicted_label", "confidence", "status")
EXPLANATION_COLUMNS = ("runner_up", "nearest_labeled_row")
MAX_LEVELS = 100
_TYPE_ROWS = 1_000  # enough to tell numbers and dates from words
_UNIT = r"\d\s*([\p{L}°][\p{L}/²³]{0,9})\s*$"
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uuid|guid))\s*$|[a-z]I[dD]\s*$|^(?i:id)[_ ]")
_ROW_NUMBER = re.compile(
    r"(.* |row)?(number|num|no\.?)|.*(#|nr\.?|nummer|编号|序号)|row|idx|index( level \d+)?|unnamed: 0"
)


class Overrides(NamedTuple):
    """What the user said of the columns."""

    features: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    text: Sequence[str] = ()
    images: Sequence[str] = ()

    def among(self, columns: Sequence[str]) -> "Overrides":
        """Spell each name as the table does. A comma separates names unless it is part of one."""
        return Overrides(
            *(
                [
                    find_column(name, columns, flag)
                    for entry in entries
                    for name in ([entry] if entry in columns else entry.split(","))
                ]
                for flag, entries in self._asdict().items()
            )
        )


def choose_columns(
    cells: pl.DataFrame, n_rows: int, overrides: Overrides, text_model: str
) -> tuple[list[Column], dict[str, str]]:
    """Return the features, and the reason for each column that is left out."""
    features, left_out = [], {}
    earlier = _earlier_results(cells.columns)
    for column in cells:
        name = column.name
        choice: Column | str
        if name in overrides.ignore:
            choice = "--ignore"
        elif name in overrides.text:
            choice = Column(name, "text", model=text_model)
        elif name in overrides.categorical:
            choice = _category(column, insist=True)
        elif name in overrides.features:
            choice = _judge(column, n_rows, insist=True)
        elif overrides.features:
            choice = "not in --features"
        else:
            choice = "earlier result" if name in earlier else _judge(column, n_rows, insist=False)
        if isinstance(choice, Column):
            features.append(choice)
        else:
            left_out[name] = choice
    if not features:
        reasons = listed([f"{name} ({reason})" for name, reason in left_out.items()]) or "there is no other"
        raise InputError(f"No column can serve as a feature: {reasons}. See --features and --text-column.")
    if (width := sum(feature.length for feature in features)) > MAX_COLUMNS:
        raise InputError(f"The features fill {width:,} columns; the limit is {MAX_COLUMNS:,}. See --ignore.")
    return sorted(features, key=lambda column: KINDS.index(column.kind)), left_out


def _earlier_results(columns: list[str]) -> list[str]:
    """The columns that a run of ours added, so that its output can be labeled again."""
    stems = [re.sub(r"_\d+$", "", name) for name in columns]
    starts = [at for at in range(len(columns)) if tuple(stems[at : at + 3]) == RESULT_COLUMNS]
    ends = [at + (5 if tuple(stems[at + 3 : at + 5]) == EXPLANATION_COLUMNS else 3) for at in starts]
    return [name for start, end in zip(starts, ends, strict=True) for name in columns[start:end]]


def _judge(column: pl.Series, n_rows: int, insist: bool) -> Column | str:
    """A feature, or the reason for none. With `insist`, only what cannot be encoded is left out."""
    name, known = column.name, column.drop_nulls()
    if known.is_empty():
        return "empty"
    if holds_vectors(known):
        lengths = (
            (known.arr.len() if known.dtype == pl.Array else known.list.len()).replace(0, None).drop_nulls()
        )
        return Column(name, "embedding", length=lengths.mode().sort()[0]) if len(lengths) else "empty"
    if known.dtype in (pl.Categorical, pl.Enum):
        return _category(column, insist)
    if known.dtype.is_nested() or known.dtype == pl.Binary:
        return "neither numbers nor words"
    some = known.gather_every(1 + len(known) // _TYPE_ROWS)
    feature = _scalar_feature(some)
    if feature is None:
        return _category(column, insist)
    # A few rows are enough to accept most columns, but it takes all to reject one.
    span = _crowded_span(len(known), n_rows * len(known) // len(column))
    reason = None if insist else _flaw(feature, some, span) and _flaw(feature, known, span)
    return _category(column, insist) if reason == "code" else reason or feature


def _scalar_feature(cells: pl.Series) -> Column | None:
    """The column as numbers or dates, if that is what it holds."""
    if cells.dtype.is_temporal():
        return Column(cells.name, "date")
    if cells.dtype != pl.String:
        return Column(cells.name, "number") if cells.dtype.is_numeric() else None
    if cells.cast(pl.Float64, strict=False).null_count() == 0:
        return Column(cells.name, "number")
    cells = cells.filter(filled(cells))
    # A few stray words among numbers are mistakes to point out, not a reason to drop the column.
    enough = max(len(cells) - max(2, len(cells) // 10), len(cells) // 2 + 1)
    for unit in ("", *cells.str.extract(_UNIT).drop_nulls().mode().sort().head(1)):
        if to_numbers(without_unit(cells, unit), ".").count() >= enough:
            return Column(cells.name, "number", unit=unit)
    return Column(cells.name, "date") if any_days(cells).count() >= enough else None


def _flaw(feature: Column, cells: pl.Series, span: float) -> str | None:
    """Why these numbers or dates measure nothing, if so."""
    values = any_days(cells) if feature.kind == "date" else to_numbers(without_unit(cells, feature.unit), ".")
    values = values.drop_nulls().drop_nans()
    if values.is_empty() or (values.min() == values.max() and values.is_finite().all()):
        return "constant" if len(values) else "empty"
    if feature.kind == "date" or not (values == values.floor()).all():
        return None
    if _counts_rows(feature.name, values, span):
        return "row number"
    leading_zeros = cells.dtype == pl.String and cells.str.contains(r"^\s*0\d+\s*$").any()
    return "code" if leading_zeros or _IDENTIFIER.search(feature.name) else None


def _crowded_span(n_seen: int, n_values: int) -> float:
    """A range that the values nearly fill, or in which chance would repeat ten of those seen."""
    return max(1.1 * n_values, n_seen**2 / 20)


def _counts_rows(name: str, numbers: pl.Series, span: float) -> bool:
    """Whole numbers that crowd within `span` and yet never repeat, or that are named as row numbers."""
    if numbers.n_unique() < len(numbers):
        return False
    # Numbering often jumps between sites or classes, as in 1001, 1002, 2001, which would leak the class.
    gaps = np.sort(np.diff(numbers.sort().to_numpy()))
    crowded = len(numbers) >= 10 and gaps[: len(gaps) - len(gaps) // 10].sum() < span
    return bool(crowded or _ROW_NUMBER.fullmatch(plain_name(name)))


def _category(column: pl.Series, insist: bool) -> Column | str:
    counts = (
        category_of(column).alias("level").value_counts().sort(["count", "level"], descending=[True, False])
    )
    named = counts.filter(pl.col("level") != "")
    if not insist:
        if len(counts) == 1:
            return "constant" if len(named) else "empty"
        # A level tells something only where rows share it.
        if len(named) > min(MAX_LEVELS, named["count"].sum() / 2):
            if 2 * named["level"].str.contains(" ").sum() > len(named):
                return "free text"
            return "identifier" if len(named) > named["count"].sum() / 2 else f"over {MAX_LEVELS} categories"
    return Column(column.name, "category", ["", *named["level"].head(MAX_LEVELS).sort()])
