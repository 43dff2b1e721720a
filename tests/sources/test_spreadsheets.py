"""What someone who works in a spreadsheet expects to get back."""

from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

from peakspread.columns.dates import to_days
from peakspread.columns.notation import find_notation
from peakspread.columns.values import Notation


def sheet_rows(path):
    return list(openpyxl.load_workbook(path).active.values)


@pytest.mark.parametrize("command", ["label", "suggest"])
def test_european_numbers_keep_their_value_in_excel(cli, blobs, command):
    blobs().with_columns(sold=pl.lit("1.250")).write_csv("in.csv", separator=";", decimal_comma=True)
    assert cli.run(command, "in.csv", "-o", "out.xlsx").status == 0
    header, first, *_ = sheet_rows("out.xlsx")
    assert first[header.index("x")] in blobs()["x"].to_list()
    assert first[header.index("sold")] == "1.250"


def test_numbering_is_left_out_even_if_it_jumps_between_classes(cli, blobs):
    rows = np.arange(60)
    blobs().with_columns(
        sample=1000 * (1 + rows % 2) + rows // 2,
        Kundennummer=rows**4,
        income=rows**4,
        age=pl.Series([20 + 3 * row if row < 12 else None for row in rows]),
    ).write_csv("in.csv")
    assert cli.summary("label", "in.csv")["left_out"] == {
        "sample": "row number",
        "Kundennummer": "row number",
    }


def test_dates_with_dashes_and_times_of_day_are_features(cli, blobs):
    blobs().with_columns(
        day=pl.Series([f"{1 + row % 28:02}-{1 + row % 9:02}-2024" for row in range(60)]),
        at=pl.Series([f"{row % 24}:{row:02}" for row in range(60)]),
    ).write_csv("in.csv")
    assert list(cli.summary("label", "in.csv")["features"].values())[2:] == ["date", "date"]
    assert to_days(pl.Series(["02-01-1970", "6:00", "6:00 PM"]), "dmy").to_list() == [1, 0.25, 0.75]


def test_a_table_in_the_place_of_the_model_is_named(cli, blobs):
    blobs().write_csv("in.csv")
    cli.table("label", "in.csv", "--save-model", "model.npz")
    assert "in.csv" in cli.refusal("predict", "in.csv", "model.npz")


def test_the_summary_aligns_wide_characters(cli, blobs):
    Path("in.csv").write_text(blobs().write_csv().replace("cat", "猫咪"), "utf-8")
    assert "  dog        3        27\n  猫咪       3        27\n" in cli.run("label", "in.csv").err


def test_a_comma_in_dollars_marks_thousands():
    assert find_notation([pl.Series(["$70,813", "$900"])], Notation(), ",").decimal == "."
    assert find_notation([pl.Series(["70,813", "900"])], Notation(), ",").decimal is None


def test_points_that_may_all_mark_thousands_are_not_taken_for_decimals(cli):
    Path("in.csv").write_text("sold;day;label\n950;31.01.2024;a\n1.250;01.02.2024;b\n1.240;01.02.2024;\n")
    assert "'1.250' may have a decimal point or a thousands point" in cli.refusal("label", "in.csv")
    assert cli.run("label", "in.csv", "--decimal", "comma").status == 0
    assert find_notation([pl.Series(["1.250", "1.250.000"])], Notation(), ",").decimal == ","
    assert find_notation([pl.Series(["1.250", "0.125"])], Notation(), ";").decimal == "."
