"""Rows that sum up other rows are found from their numbers, and no others are."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakspread.columns.summaries import summary_rows

EXACT = np.random.default_rng(0).normal(20, 5, (120, 3))
DATA = EXACT.round(2)
SUM, MEAN = DATA.sum(axis=0), DATA.mean(axis=0).round(2)
COUNTS = np.random.default_rng(0).integers(1, 200, (120, 1)).astype(float)


def grouped(data, sizes, *statistics):
    """Blocks of data, each with its summaries below it."""
    parts = np.split(data, np.cumsum(sizes)[:-1])
    return [block for part in parts for block in (part, *(f(part, axis=0).round(2) for f in statistics))]


@pytest.mark.parametrize(
    "blocks",
    [
        [DATA, SUM],
        [SUM, DATA],
        [DATA, MEAN],
        [DATA, SUM.round()],
        [DATA, DATA.var(axis=0, ddof=1).round(2), MEAN],
        [DATA, SUM, np.full(3, len(DATA))],
        [DATA, EXACT.sum(axis=0).round(2)],
        [DATA, np.array([np.nan, SUM[1], np.nan])],
        [DATA, np.array([SUM[0], SUM[1], MEAN[2]])],
        [DATA, SUM, MEAN, DATA.std(axis=0, ddof=1).round(3)],
        [DATA, DATA.min(axis=0), DATA.max(axis=0), MEAN],
        [DATA, MEAN, DATA.std(axis=0).round(3), np.median(DATA, axis=0), DATA.min(axis=0), DATA.max(axis=0)],
        [COUNTS, COUNTS.sum(axis=0)],
        grouped(DATA, [40, 50, 30], np.sum),
        grouped(DATA, [40, 50, 30], np.mean),
        grouped(DATA, [40, 50, 30], np.sum, np.mean),
        grouped(COUNTS, [40, 50, 30], np.sum),
        [*grouped(DATA, [1, 40, 1, 1, 76, 1], np.sum), SUM],
        [*grouped(DATA, [4] * 30, np.sum), SUM],
        [SUM, *grouped(DATA, [40, 50, 30], np.sum)[::-1]],
        [
            *(*grouped(DATA[:50], [20, 30], np.sum), DATA[:50].sum(axis=0)),
            *(*grouped(DATA[50:], [30, 40], np.sum), DATA[50:].sum(axis=0), SUM),
        ],
    ],
)
def test_summaries_are_found(blocks):
    is_summary = np.concatenate([[True] if block.ndim == 1 else [False] * len(block) for block in blocks])
    assert summary_rows(np.vstack(blocks)).tolist() == np.flatnonzero(is_summary).tolist()


@pytest.mark.parametrize(
    "data",
    [
        np.outer(np.arange(1, 50), [0.1, 0.2, 0.7]),
        np.stack(np.meshgrid(*[np.linspace(0, 1, 31)] * 3), axis=-1).reshape(-1, 3),
        DATA.cumsum(axis=0),
        np.repeat(DATA, 2, axis=0),
        np.sort(DATA, axis=0),
        np.vstack([DATA, 1000 * DATA[:1]]),
        np.zeros((50, 3)),
    ],
)
def test_orderly_data_is_no_summary(data):
    assert summary_rows(data).tolist() == []


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.integers(0, 999),
    st.integers(1, 200),
    st.integers(1, 6),
    st.sampled_from([1, 5, 100]),
    st.integers(0, 2),
    st.sampled_from([0, 1_000]),
)
def test_random_data_is_no_summary(seed, n_rows, n_columns, scale, decimals, offset):
    data = offset + np.random.default_rng(seed).exponential(scale, (n_rows, n_columns)).round(decimals)
    assert summary_rows(data).tolist() == []


def test_a_row_of_totals_is_named_and_left_unlabeled(cli, blobs):
    days = pl.Series([str(date(2024, 1, 1) + timedelta(row % 7)) for row in range(60)])
    table = blobs().with_columns(day=days, n=np.arange(60))
    total = pl.DataFrame({"x": round(table["x"].sum(), 2), "y": round(table["y"].sum(), 2), "day": "合计"})
    pl.concat([table, total], how="diagonal").write_csv("in.csv")
    table.write_csv("plain.csv")
    cli.table("label", "plain.csv", "--save-model", "plain.npz")
    labeled = cli.table("label", "in.csv", "--save-model", "m.npz")
    assert cli.table("predict", "m.npz", "plain.csv").equals(cli.table("predict", "plain.npz", "plain.csv"))
    for result in (labeled, cli.table("predict", "m.npz", "in.csv")):
        assert result["predicted_label"].to_list() == ["cat", "dog"] * 30 + [None]
    assert [entry["row"] for entry in cli.summary("label", "in.csv")["rows_left_out"]] == [61]
    assert 61 not in cli.summary("suggest", "in.csv", "-n", 100)["suggested"]
