"""Find the columns that an earlier run added. As features, they would hand its labels to the next run."""

import re
from collections.abc import Sequence

import polars as pl

from peakspread.sources.missing import has_value
from peakspread.sources.names import plain_name
from peakspread.sources.table import as_text

RESULT_COLUMNS = ("predicted_label", "confidence", "status")
EXPLANATION_COLUMNS = ("runner_up", "nearest_labeled_row")
STATUSES = ("inferred", "isolated", "given", "empty")

# We, pandas, Polars and spreadsheets each have a way to keep names apart: _2, .1, _x, _right, (2).
_ENDING = r"(?:[ .]*\(?(\d+)\)?| x| y| right)?"


def earlier_results(names: Sequence[str], cells: pl.DataFrame) -> set[str]:
    """`names` are all of the table's columns. `cells` lacks the label column, which may be such a result."""
    labels = _named(names, r".*predicted ?label\b.*?")
    nearest = _named(names, "nearest labeled row")
    statuses = [name for name in _named(cells.columns, "status") if _holds_statuses(cells[name])]
    found = {*labels, *nearest, *statuses}
    if not found:
        return found
    # These two names are common, and a column of the user's own has a lower number than ours.
    n_runs = max(1, len(statuses), len(labels), *labels.values())
    confidences = [name for name in _named(cells.columns, "confidence") if _holds_shares(cells[name])]
    runners_up = list(_named(names, "runner up"))
    return found | {*confidences[-n_runs:], *runners_up[-n_runs:]}


def _named(names: Sequence[str], stem: str) -> dict[str, int]:
    """The names with this stem, each with its number (1 for none), from the lowest number up."""
    pattern = re.compile(stem + _ENDING)
    matches = {name: pattern.fullmatch(plain_name(name)) for name in names}
    numbers = {name: int(match[1] or 1) for name, match in matches.items() if match}
    return dict(sorted(numbers.items(), key=lambda item: item[1]))


def _filled_texts(cells: pl.Series) -> pl.Series:
    texts = as_text(cells).unique()
    return texts.filter(has_value(texts)).str.strip_chars()


def _holds_statuses(cells: pl.Series) -> bool:
    texts = _filled_texts(cells)
    return len(texts) > 0 and set(texts.str.to_lowercase()) <= set(STATUSES)


def _holds_shares(cells: pl.Series) -> bool:
    """Whether each value is between 0 and 1, or was formatted as a percentage."""
    texts = _filled_texts(cells)
    numbers = texts.str.replace(",", ".").cast(pl.Float64, strict=False)
    is_share = numbers.is_between(0, 1).fill_null(False) | texts.str.ends_with("%")
    return bool(is_share.all())
