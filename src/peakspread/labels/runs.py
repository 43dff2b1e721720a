"""Hold a column of labels in little memory, so that one pass can both count and keep it."""

import ast
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.numerics.arrays import Array
from peakspread.sources.table import as_text

SEVERAL = "A row takes one label, but {}. Keep one label a row, or label each class in a run of its own."
_LIST_OF_ONE = re.compile(r"""\[\s*("(?:[^"\\]|\\["\\u])*"|'[^'\\]*'|-?\d+|)\s*\]""")
_GLANCE = 64  # cells, enough to find the value that fills most of a run


class Run(NamedTuple):
    """Consecutive cells. Most hold the mark of unlabeled rows, so only the others are listed."""

    n_rows: int
    usual: Any  # the value of the rows that are not listed
    rows: Array
    codes: Array  # positions in `values`
    values: list[Any]
    dtype: Any


def run_of_cells(cells: pl.Series) -> Run:
    """The values are the cells' texts, or None."""
    cells = _one_each(cells)
    usual = cells.gather_every(1 + len(cells) // _GLANCE).mode().sort().head(1)
    is_other = cells.ne_missing(usual) if usual.count() else cells.is_not_null()
    others = as_text(cells.filter(is_other)).fill_null("")
    values = others.unique(maintain_order=True)
    codes = others.cast(pl.Enum(values)).to_physical().to_numpy()
    rows = is_other.arg_true().to_numpy()
    texts = list(map(_unlisted, values.to_list()))
    return Run(len(cells), _unlisted(as_text(usual).first()), rows, codes, texts, cells.dtype)


def run_of_array(y: Array) -> Run:
    if y.dtype == object:
        return _run_of_objects(y.tolist())
    glance, counts = np.unique(y[:: 1 + len(y) // _GLANCE], return_counts=True)
    usual = glance[counts.argmax()] if len(y) else None
    rows = np.flatnonzero(y != usual if usual == usual else y == y)
    values, codes = np.unique(y[rows], return_inverse=True)
    return Run(len(y), np.asarray(usual).item(), rows, codes.astype(np.int32), values.tolist(), y.dtype)


def _run_of_objects(objects: list[Any]) -> Run:
    # NaN differs from itself, so each would be a value of its own.
    if any(isinstance(value, float) for value in objects[:: 1 + len(objects) // _GLANCE]):
        objects = [None if isinstance(value, float) and value != value else value for value in objects]
    try:
        code_of = {value: code for code, value in enumerate(dict.fromkeys(objects))}
    except TypeError:
        raise InputError(SEVERAL.format("y holds lists")) from None
    run = run_of_array(np.fromiter(map(code_of.__getitem__, objects), np.int32, len(objects)))
    values = list(code_of)
    usual = values[run.usual] if values else None
    return run._replace(usual=usual, values=[values[code] for code in run.values], dtype=np.dtype(object))


def _one_each(cells: pl.Series) -> pl.Series:
    if not isinstance(cells.dtype, pl.List | pl.Array):
        return cells
    lists = cells.cast(pl.List(cells.dtype.inner))
    if len(several := lists.filter(lists.list.len() > 1)):
        raise InputError(SEVERAL.format(f"one holds {several[0].to_list()}"))
    return lists.list.first()


def _unlisted(text: Any) -> Any:
    """The text of a list with one label, as doccano exports it, is that label. An empty list is none."""
    if isinstance(text, str) and (match := _LIST_OF_ONE.fullmatch(text.strip())):
        with suppress(ValueError, SyntaxError):
            return str(ast.literal_eval(match[1])) if match[1] else ""
    return text


def count_values(runs: Sequence[Run]) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    for run in runs:
        counts[run.usual] += run.n_rows - len(run.rows)
        for value, count in zip(run.values, np.bincount(run.codes).tolist(), strict=True):
            counts[value] += count
    return +counts


def coded_rows(runs: Sequence[Run], code_of: Mapping[Any, int]) -> tuple[Array, Array]:
    """The rows whose value has a code, and these codes."""
    all_rows = [np.empty(0, np.int64)]
    all_codes = [np.empty(0, np.int32)]
    start = 0
    for run in runs:
        rows = run.rows
        codes = np.array([code_of.get(value, -1) for value in run.values], np.int32)[run.codes]
        if run.usual in code_of:
            every = np.full(run.n_rows, code_of[run.usual], np.int32)
            every[rows] = codes
            rows = np.arange(run.n_rows)
            codes = every
        all_rows.append(start + rows[codes >= 0].astype(np.int64))
        all_codes.append(codes[codes >= 0])
        start += run.n_rows
    return np.concatenate(all_rows), np.concatenate(all_codes)
