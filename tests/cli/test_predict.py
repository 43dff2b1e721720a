"""`label --save-model` and `predict`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import peakspread


@pytest.fixture
def table(cli, blobs):
    table = blobs().with_columns(color=pl.Series(["red", "blue"] * 30), id=pl.int_range(60))
    table.write_csv("in.csv")
    return table


@pytest.mark.parametrize("method", ["default", "paper"])
def test_columns_are_matched_by_name_in_any_order_and_format(cli, table, method):
    labeled = cli.table("label", "in.csv", "--save-model", "model.npz", "--method", method)
    table.select(Color="color", extra=pl.lit(1), Y="y", x="x").write_parquet("new.parquet")
    predicted = cli.table("predict", "model.npz", "new.parquet")
    assert predicted.columns[:4] == ["Color", "extra", "Y", "x"]
    assert predicted[6:, -3:].equals(labeled[6:, -3:])


def test_a_new_process_predicts_the_same(cli, table):
    cli.run("label", "in.csv", "--save-model", "model.npz")
    command = [sys.executable, "-m", "peakspread", "predict", "model.npz", "-"]
    out = subprocess.check_output(command, input=Path("in.csv").read_bytes(), stderr=subprocess.DEVNULL)
    assert out == cli.run("predict", "model.npz", "in.csv").out


def test_a_new_notation_a_new_category_and_a_missing_value(cli, table):
    cli.run("label", "in.csv", "--save-model", "model.npz")
    Path("new.csv").write_text("x;y;color\n0,125;0,5;green\n20,125;;BLUE\n")
    cli.run("predict", "model.npz", "new.csv", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet")["predicted_label"].to_list() == ["cat", "dog"]


def test_a_model_saved_from_python(cli, table):
    peakspread.PeakSpreading().fit(table["x", "y"], table["label"]).save("named.npz")
    assert cli.table("predict", "named.npz", "in.csv")["predicted_label"].to_list() == ["cat", "dog"] * 30
    np.save("X.npy", X := table["x", "y"].to_numpy())
    peakspread.PeakSpreading().fit(X, [9, 4] + [-1] * 58).save("plain.npz")
    assert cli.table("predict", "plain.npz", "X.npy")["predicted_label"].to_list() == ["9", "4"] * 30


def test_refusals(cli, table):
    cli.run("label", "in.csv", "--save-model", "model.npz")
    table.drop("y").write_csv("new.csv")
    assert "'y', named by the model, is missing" in cli.refusal("predict", "model.npz", "new.csv")
    table.clear().write_csv("new.csv")
    assert "no rows" in cli.refusal("predict", "model.npz", "new.csv")
    Path("cut.npz").write_bytes(Path("model.npz").read_bytes()[:-100])
    assert "cut.npz" in cli.refusal("predict", "cut.npz", "in.csv")
