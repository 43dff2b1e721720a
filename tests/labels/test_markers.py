"""What counts as unlabeled, in files and in Python."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given as given_examples
from hypothesis import settings
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score

from peakspread import LabeledFolds, PeakSpreading
from peakspread.errors import InputError
from peakspread.labels.runs import coded_rows, count_values, run_of_array, run_of_cells
from peakspread.labels.vectors import read_labels


def spelled_out(counts):
    return [value for value, count in counts.items() for _ in range(count)]


def table_of(counts):
    cells = spelled_out(counts)
    return pl.DataFrame({"x": range(len(cells)), "label": cells})


@pytest.mark.parametrize(
    ("counts", "classes"),
    [
        ({"a": 1, "b": 1, "": 1, "#N/A": 1, "NA": 1, "NaN": 1, "null": 1, "?": 2}, "a b"),
        ({"cat": 5, "dog": 5, "": 90, "NaN": 1, "?": 5}, "cat dog"),
        ({"cat": 50, "dog": 45, "NA": 5}, "cat dog"),
        ({"EU": 5, "US": 5, "NA": 90}, "EU US"),
        ({"none": 5, "Na": 5, "unknown": 5, "": 90}, "Na none unknown"),
        ({"yes": 5, "no": 5, "N/A": 90}, "no yes"),
        ({"-2": 20, "-1": 40, "0": 20, "1": 20}, "-1 -2 0 1"),
        ({"0": 5, "1": 5, "-1": 5, "NA": 85}, "-1 0 1"),
        ({"0": 5, "1": 5, "-1": 40, "": 50}, "-1 0 1"),
        ({"+": 5, "-": 95}, "+ -"),
        ({"0": 1, "1": 1, "-1": 2, "-1.0": 1}, "0 1"),
        ({"0": 5, "1": 5, "-1": 89, "": 1}, "0 1"),
        ({"cat": 45, "dog": 45, "-1": 10}, "cat dog"),
        ({"0": 5, "1": 5, "-1": 5, "": 85}, "-1 0 1"),
        ({"0": 30, "1": 30, "-1": 30}, "-1 0 1"),
        ({"0": 5, "1": 5, "-999": 90}, "0 1"),
        ({"0": 5, "1": 5, "-1.000000000000000000e+00": 90}, "0 1"),
        ({"0": 5, "1": 5, "65535": 90}, "0 1"),
        ({"254": 5, "253": 5, "255": 90}, "253 254 255"),
    ],
)
def test_the_classes_of_a_file(given, counts, classes):
    found = given(table_of(counts))
    assert sorted(found.labels.classes) == classes.split()
    assert found.blanks.total() == sum(n for value, n in counts.items() if value not in classes.split())


@pytest.mark.parametrize(
    ("counts", "value"),
    [
        ({"NA": 5, "EU": 5, "APAC": 5, "": 85}, "NA"),
        ({"NA": 50, "EU": 30, "APAC": 20}, "NA"),
        ({"NA": 5, "Europe": 5, "Asia": 5, "": 85}, "NA"),
        ({"1": 5, "-1": 95}, "-1"),
        ({"-2": 10, "-1": 60, "0": 20, "1": 10}, "-1"),
        ({"yes": 5, "no": 5, "N/A": 1, "": 89}, "N/A"),
        ({"yes": 40, "no": 40, "N/A": 20}, "N/A"),
        ({"mild": 5, "severe": 5, "None": 90}, "None"),
        ({"0": 30, "1": 30, "-999": 40}, "-999"),
        ({"cat": 5, "dog": 5, "TODO": 89, "": 1}, "TODO"),
        ({"cat": 5, "dog": 5, "---": 90}, "---"),
        ({"0": 10, "255": 90}, "255"),
    ],
)
def test_what_may_be_either_is_refused_until_the_user_says(given, counts, value):
    with pytest.raises(InputError, match=f"'{value}' fills") as refusal:
        given(table_of(counts))
    assert refusal.value.options == (f"unlabeled {value}", 'unlabeled ""')
    names = set(counts) - {""}
    assert set(given(table_of(counts), unlabeled=[value.lower()]).labels.classes) == names - {value}
    assert set(given(table_of(counts), unlabeled=[""]).labels.classes) == names
    assert set(given(table_of(counts), classes=dict.fromkeys(names)).labels.classes) == names


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (np.array([0, 1] + [-1] * 98).astype(np.uint8), [0, 1]),
        (np.array([0, 1] + [-1] * 98).astype(np.uint64), [0, 1]),
        (pd.Series(["a", "b"] + ["-1"] * 98), ["a", "b"]),
        (pl.Series([0, 1, None] + [-999] * 97), [0, 1]),
        ([0, 1] * 49 + [-1, -1], [0, 1]),
        ([1] * 5 + [-1] * 95, [1]),
        (["NA", "EU", None, ""], ["NA", "EU"]),
        (["unknown", "known", None, None], ["unknown", "known"]),
        ([0] * 96 + [1, 1, 2, 2], [0, 1, 2]),
        (np.array([0, 128, 255] * 9, np.uint8), [0, 128, 255]),
    ],
)
def test_the_classes_in_python(y, classes):
    assert read_labels(y, len(y)).classes.tolist() == classes


@pytest.mark.parametrize(
    "y",
    [
        [-1, 1] * 50,
        [-1, 0, 1] + [None] * 9,
        [-1, 0, 1, 2, 3] + [None] * 9,
        [-2, -1, 0, 1],
        ["a", "b"] + ["?"] * 98,
    ],
)
def test_python_refuses_too(y):
    with pytest.raises(ValueError, match="Set `unlabeled`"):
        read_labels(y, len(y))
    assert len(read_labels(y, len(y), unlabeled="").rows) == len(y) - y.count(None)


@pytest.mark.parametrize(("names", "marker"), [("abc", "offen"), ("123", "0")])
def test_a_label_that_leaves_no_row_to_label_is_asked_about(pets, cli, names, marker):
    X, truth, y = pets(names, marker)
    pl.DataFrame(X).with_columns(label=pl.Series(y)).write_csv("in.csv")
    assert f"--unlabeled {marker}" in cli.refusal("label", "in.csv")
    assert cli.table("label", "in.csv", "--unlabeled", marker)["predicted_label"].to_list() == truth


def test_a_large_majority_is_a_class(cli):
    y = np.repeat([0, 1, 2], [280, 10, 10])
    X = 5 * np.eye(3)[y] + np.random.default_rng(0).normal(size=(300, 3))
    with pytest.warns(UserWarning, match="'0' fills 280 of 300 rows"):
        assert PeakSpreading().fit(X, y).classes_.tolist() == [0, 1, 2]
    table = pl.DataFrame(X).with_columns(label=y)
    table.write_csv("full.csv")
    table.with_columns(label=pl.when(pl.int_range(300) >= 10).then("label")).write_csv("partly.csv")
    pl.concat([table] * 51).write_csv("large.csv")
    for arguments in (
        ["partly.csv"],
        ["large.csv"],
        ["full.csv", "--save-model", "model.npz"],
        ["full.csv", "--report", "report.html"],
    ):
        assert len(cli.summary("label", *arguments)["classes"]) == 3


def test_folds_and_scores_follow_the_marker(pets):
    X, truth, y = pets((-1, 0, 1), 7)
    folds = LabeledFolds(2, unlabeled=7)
    assert cross_val_score(PeakSpreading(unlabeled=7), X, y, cv=folds).tolist() == [1, 1]
    X, truth, y = pets((0, 1, 2), -1)
    assert PeakSpreading().fit(X, y).score(X, [1 if label == 1 else -1 for label in truth]) == 1


@settings(derandomize=True, max_examples=50, deadline=None)
@given_examples(st.lists(st.lists(st.sampled_from(["a", "b", "c", None]), min_size=1), min_size=1))
def test_runs_hold_every_cell(parts):
    cells = [cell for part in parts for cell in part]
    for runs in (
        [run_of_cells(pl.Series(part, dtype=pl.String)) for part in parts],
        [run_of_array(np.array(part, object)) for part in parts],
    ):
        rows, codes = coded_rows(runs, {"a": 0, "b": 1})
        assert list(zip(rows, codes, strict=True)) == [
            (row, "ab".index(cell)) for row, cell in enumerate(cells) if cell in ("a", "b")
        ]
        assert count_values(runs)["c"] == cells.count("c")
