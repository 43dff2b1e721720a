"""Which cells are labels, which columns are features, and what numbers they become."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from peakspread.columns.features import Encoder

from peakspread.columns.choice import Wishes, choose_features
from peakspread.columns.values import Notation, find_notation

NAN = np.nan
DAY = (date(2024, 2, 1) - date(1970, 1, 1)).days


def encoded(values, stated=(None, None), separator=","):
    cells = pl.DataFrame({"a": values})
    features, _ = choose_features(cells, len(values), Wishes(), "")
    notation = find_notation(cells.get_columns(), Notation(*stated), separator)
    return Encoder(features, notation).encode(cells, np.arange(len(values)))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", " 2.5 ", "1e3", "−4", "+5", "６"], [1, 2.5, 1000, -4, 5, 6]),
        (["1.5", "2", "3", "NA", "?", "#DIV/0!", "", None], [1.5, 2, 3, NAN, NAN, NAN, NAN, NAN]),
        (["1,5", "1,234", "1.234", "1.234,5", "1\xa0234,5"], [1.5, 1.234, 1234, 1234.5, 1234.5]),
        (["1.5", "1,234", "1.234", "1,234,567.5"], [1.5, 1234, 1.234, 1234567.5]),
        (["$1,200.50", "(3.5)", "4.5-", "12%"], [1200.5, -3.5, -4.5, 12]),
        (["1.5 kg", "2 kg", "30kg"], [1.5, 2, 30]),
        (["1,5 m²", "2,125 m²"], [1.5, 2.125]),
        (["2024-02-01", "2024-02-01T12:00:00Z", "2024-02-01 12:00+06:00"], [DAY, DAY + 0.5, DAY + 0.25]),
        (["01/02/2024", "13/02/24", "1.2.2024 06:00"], [DAY, DAY + 12, DAY + 0.25]),
        (["2/1/2024", "2/13/2024 6:00 PM"], [DAY, DAY + 12.75]),
        (["1 Feb 2024", "February 2, 2024", "03-Feb-24"], [DAY, DAY + 1, DAY + 2]),
        ([date(2024, 2, 1), date(2024, 2, 3), None], [DAY, DAY + 2, NAN]),
        ([timedelta(hours=12), timedelta(days=2)], [0.5, 2]),
    ],
)
def test_cells_become_numbers(cells, numbers):
    np.testing.assert_array_equal(encoded(cells)[:, 0], numbers)


def test_an_ambiguous_cell_is_not_guessed():
    with pytest.raises(ValueError, match=r"Row 2.*'1,234'.*--decimal"):
        encoded(["12", "1,234"])
    assert encoded(["12", "1,234"], (".", None))[1] == 1234
    assert encoded(["12", "1,234"], separator=";")[1] == 1.234
    with pytest.raises(ValueError, match=r"Row 1.*--date-order"):
        encoded(["01/02/2024", "03/02/2024"])
    assert encoded(["01/02/2024", "03/02/2024"], (None, "dmy"))[0] == DAY


def test_categories_ignore_spelling_and_count_empty_as_a_level():
    indicators = encoded(["Red", " red", "blue", "BLUE", None])
    assert indicators.tolist() == [[0, 0, 1], [0, 0, 1], [0, 1, 0], [0, 1, 0], [1, 0, 0]]


def test_a_list_column_is_an_embedding():
    np.testing.assert_array_equal(encoded([[1.0, 2], None, [3.0, 4]]), [[1, 2], [NAN, NAN], [3, 4]])
    assert encoded(pl.Series(np.eye(3, dtype=np.float32))).dtype == np.float32
    with pytest.raises(ValueError, match=r"Row 3.*does not have 2 numbers"):
        encoded([[1.0, 2], [3.0, 4], [5.0]])


@pytest.fixture
def mixed(cli, blobs):
    rows = np.arange(60)
    blobs().with_columns(
        n=rows + 1,
        shuffled=np.random.default_rng(0).permutation(60) + 1000,
        customerId=rows**2 + 5000,
        store_id=rows % 3,
        zip=pl.Series([f"{row * 37:05}" for row in rows]),
        key=pl.Series([f"k{row}x" for row in rows]),
        note=pl.Series([f"call number {row} today" for row in rows]),
        same=pl.lit("yes"),
        blank=None,
        paid=rows % 7,
        color=pl.Series(["red", "blue"] * 30),
        day=pl.Series([date(2024, 1, 1 + row % 28) for row in rows]),
    ).write_csv("in.csv")


@pytest.mark.usefixtures("mixed")
def test_the_summary_says_which_columns_are_left_out_and_why(cli):
    summary = cli.summary("label", "in.csv")
    numbers = dict.fromkeys(["x", "y", "paid"], "number")
    assert summary["features"] == numbers | {"store_id": "category", "color": "category", "day": "date"}
    assert summary["left_out"] == {
        **dict.fromkeys(["n", "shuffled"], "row number"),
        **dict.fromkeys(["customerId", "zip", "key"], "identifier"),
        **{"note": "free text", "same": "constant", "blank": "empty"},
    }


@pytest.mark.usefixtures("mixed")
def test_options_override_the_choice(cli):
    chosen = cli.summary("label", "in.csv", "--features", "X,n", "key", "--categorical", "paid")["features"]
    assert chosen == {"x": "number", "n": "number", "key": "category", "paid": "category"}
    assert cli.summary("label", "in.csv", "--ignore", "y")["left_out"]["y"] == "--ignore"


def test_a_text_column_is_embedded_and_compared_by_angle(cli, monkeypatch):
    def embed(texts, model, **options):
        assert model == "tiny"
        return np.array([[text.count("a"), text.count("b")] for text in texts], np.float32)

    monkeypatch.setattr("peakspread.columns.features.embed_texts", embed)
    texts = ["a" * 9 * n + "b" * n if n % 2 else "b" * 9 * n + "a" * n for n in range(1, 41)]
    pl.DataFrame({"text": texts, "label": ["A"] + [None] * 38 + ["B"]}).write_csv("in.csv")
    assert "--text-column" in cli.refusal("label", "in.csv")
    result = cli.table("label", "in.csv", "--text-column", "text", "--text-model", "tiny")
    assert result["predicted_label"].to_list() == ["A", "B"] * 20


def write_labels(labels):
    Path("in.csv").write_text("x,Class\n" + "".join(f"{at}.5,{label}\n" for at, label in enumerate(labels)))


@pytest.mark.parametrize(
    ("labels", "flags", "classes", "unlabeled"),
    [
        (
            ["a", "b", "", "NA", "NaN", "null", "?", "?"],
            [],
            "a b",
            {"": 1, "NA": 1, "NaN": 1, "null": 1, "?": 2},
        ),
        (["yes", "Yes ", "yes", "no", ""], [], "no yes", {"": 1}),
        (["none", "Na", ""], [], "Na none", {"": 1}),
        (["1", "1.0", "007", "10", ""], [], "1 007 10", {"": 1}),
        (["0", "1", "-1", "-1", "-1.0"], [], "0 1", {"-1": 2, "-1.0": 1}),
        (["0", "-1", "-1", "-1", ""], [], "-1 0", {"": 1}),
        (["0", "1", "1", "-1"], [], "-1 0 1", {}),
        (["1", "-1", ""], [], "-1 1", {"": 1}),
        (["1", "-1", "-1"], ["--unlabeled", "-1"], "1", {"-1": 2}),
        (["1", "-1", "-1"], ["--unlabeled", ""], "-1 1", {}),
        (["NA", "EU", "TODO", ""], ["--unlabeled", "todo"], "EU NA", {"": 1, "TODO": 1}),
    ],
)
def test_what_counts_as_unlabeled(cli, labels, flags, classes, unlabeled):
    write_labels(labels)
    summary = cli.summary("label", "in.csv", *flags)
    assert [entry["label"] for entry in summary["classes"]] == classes.split()
    assert summary["unlabeled"] == unlabeled


def test_just_minus_one_and_one_is_ambiguous(cli):
    write_labels(["1", "-1", "-1"])
    assert "--unlabeled" in cli.refusal("label", "in.csv")
