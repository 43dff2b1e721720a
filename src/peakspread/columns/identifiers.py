"""The one rule for identifiers: values that name things, and do not measure them."""

import re

import numpy as np
import polars as pl

from peakspread.columns.kinds import NumberColumn, recognize
from peakspread.columns.spellings import is_text
from peakspread.numerics.arrays import Array
from peakspread.sources.missing import without_marks
from peakspread.sources.names import plain_name

# user_id, "id number", "ID (new)", userId, CustomerID, but not "paid" or "mean_id_count"
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid))\s*(\(.*\)\s*)?$|[a-z]I[dD]\s*$|^(?i:id)[_ ]")
_ROW_NUMBER_NAME = re.compile(
    r"(.* |row)?(number|num|no\.?)|.*(#|nr\.?|nummer|编号|序号)|row|idx|index( level \d+)?|unnamed: 0"
)
# Seconds or finer since 1970, or 202401311200.
_TIMESTAMP = re.compile(r"1\d{9}(\d{3})*|(19|20)\d\d[01]\d[0-3]\d(\d\d)*")
_PHONE_DIGITS = 10
_EXACT_DIGITS = 15  # nothing is measured more finely, and a float holds no more
_FEWEST_VALUES = 10  # fewer may have one length, or be close together, by chance
_ROWS_A_STEP = 30  # with steps this small, the values of a measurement would have repeated


def is_identifier_name(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.search(name))


def identifier_columns(cells: pl.DataFrame) -> list[str]:
    """The columns that tell these rows apart, first those whose names say so.

    Their values never repeat, though some cells may be empty, and they are words or codes. A row number
    counts only under an identifier's name, since it may be given anew when the table is sorted.
    """
    names = [column.name for column in cells.get_columns() if _tells_rows_apart(column)]
    return sorted(names, key=lambda name: not is_identifier_name(name))


def are_codes(cells: pl.Series, numbers: Array) -> bool:
    """Whether a column's whole numbers name things, as its name, leading zeros or their length show."""
    if is_identifier_name(cells.name):
        return True
    if is_text(cells) and cells.cast(pl.String).str.contains(r"^\s*0\d+\s*$").any():
        return True
    return _are_long(numbers)


def are_row_numbers(name: str, numbers: Array, share_seen: float) -> bool:
    """Whether whole numbers never repeat, and either lie close together or are named as row numbers.

    `numbers` are spread over the column, and `share_seen` says how much of it they are.
    """
    steps = np.diff(np.sort(numbers))
    if not steps.all():
        return False
    if _ROW_NUMBER_NAME.fullmatch(plain_name(name)):
        return True
    # The median lets the numbering jump between sites or classes, as in 1001, 1002, 2001.
    largest_step = max(1.1 / share_seen, len(numbers) / _ROWS_A_STEP)
    return len(numbers) >= _FEWEST_VALUES and bool(np.median(steps) <= largest_step)


def are_whole(numbers: Array) -> bool:
    return bool(np.isfinite(numbers).all() and (numbers == np.floor(numbers)).all())


def _tells_rows_apart(cells: pl.Series) -> bool:
    if not (is_text(cells) or cells.dtype.is_numeric()):
        return False
    values = without_marks(cells.cast(pl.String)) if is_text(cells) else cells
    values = values.drop_nulls()
    if values.is_empty() or _has_repeats(values):
        return False
    column = recognize(values)
    if column is None:
        return True
    if not isinstance(column, NumberColumn):
        return False
    numbers = column.read_leniently(values).drop_nulls().to_numpy()
    return is_identifier_name(cells.name) or (are_whole(numbers) and are_codes(values, numbers))


def _has_repeats(values: pl.Series) -> bool:
    opening = values.head(1_000)  # which settles most columns quickly
    return opening.n_unique() < len(opening) or values.n_unique() < len(values)


def _are_long(numbers: Array) -> bool:
    """Whether they are as long as phone numbers or hashes, and are neither times nor round amounts."""
    if numbers.max() < 10 ** (_PHONE_DIGITS - 1):
        return False
    distinct = np.unique(np.abs(numbers))
    are_times = all(_TIMESTAMP.fullmatch(f"{end:.0f}") for end in distinct[[0, -1]])
    if len(distinct) < _FEWEST_VALUES or are_times:
        return False
    n_digits = np.log10(distinct.clip(1)).astype(int) + 1
    usual_digits = int(np.median(n_digits))
    have_one_length = np.mean(n_digits == usual_digits) > 0.9
    if usual_digits > _EXACT_DIGITS:
        return bool(have_one_length or np.abs(numbers).max() <= 2.0**64)
    are_round = np.mean(distinct % 10 == 0) > 0.5
    return bool(usual_digits >= _PHONE_DIGITS and have_one_length and not are_round)
