"""Rows are found again by their content."""

from datetime import date, datetime

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from peakspread.labels.matching import locate, row_keys
from peakspread.sources.table import MemoryTable

TYPED = pl.DataFrame(
    {
        "n": [7, None],
        "x": pl.Series([0.1, -0.0], dtype=pl.Float32),
        "serial": [12345678901234567, 12345678901234568],
        "day": [date(2024, 1, 31), None],
        "at": [datetime(2024, 1, 31, 9, 30), datetime(2024, 1, 31, 9, 30, 0, 500_000)],
        "ok": [True, False],
        "word": ["Crème  brûlée", None],
        "vector": [[0.5, 1e-7], None],
    }
)
AS_TEXT = pl.DataFrame(
    {
        "Word": [" crème brûlée", ""],
        "N": ["7.0", "NA"],
        "x": ["0,1", "0"],
        "serial": ["12345678901234567", "12345678901234568"],
        "day": ["2024-01-31 00:00:00", None],
        "at": ["2024-01-31T09:30:00", "2024-01-31 09:30:00.5"],
        "ok": ["TRUE", "False"],
        "vector": ["[0.5, 1e-07]", None],
    }
)


def test_keys_are_the_same_in_every_format_and_release():
    assert row_keys(TYPED) == row_keys(AS_TEXT) == ["keb527f07ab95f00e", "kac32e719f64432f9"]


def test_every_cell_and_its_column_count():
    changed = [TYPED.with_columns(pl.col(name).reverse())[0] for name in TYPED.columns]
    changed += [TYPED.rename({"n": "x", "x": "n"})[0], TYPED.with_columns(pl.col("vector").list.reverse())[0]]
    assert len({row_keys(row)[0] for row in [TYPED[0], *changed]}) == 1 + len(changed)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 5), min_size=1, max_size=12), st.lists(st.integers(0, 9)), st.randoms())
def test_rows_are_found_after_growth_and_shuffling(values, added, random):
    hints = np.array(random.sample(range(len(values)), 1 + len(values) // 2))
    keys = row_keys(pl.DataFrame({"x": values})[hints])
    later = random.sample(values + added, len(values + added))
    rows = locate(MemoryTable("t", pl.DataFrame({"x": later, "label": "a"})), keys, hints, "label")
    assert [later[row] for row in rows] == [values[hint] for hint in hints]
    assert len(set(rows)) == len(hints)


def test_a_row_stays_where_it_was_and_a_lost_one_is_minus_one():
    table = MemoryTable("t", pl.DataFrame({"x": [1, 1, 1]}))
    keys = row_keys(pl.DataFrame({"x": [1, 1, 2]}))
    assert locate(table, keys, np.array([2, 2, 7])).tolist() == [2, 2, -1]
