"""`suggest`, and its file's way through a spreadsheet into `label --labels`."""

from pathlib import Path

import openpyxl
import polars as pl
import pytest

import peakspread
from peakspread.labels.given import GivenLabels
from peakspread.sources.files import open_table

EXPECTED = ["cat", "dog"] * 30


def filled_in(form):
    return form.with_columns(label=pl.Series([EXPECTED[int(row) - 1] for row in form["row"]]))


@pytest.fixture
def unlabeled(cli, blobs):
    table = blobs().drop("label").with_columns(code=pl.lit("007"), day=pl.lit("2024-01-31"))
    table.write_csv("in.csv")
    return table


def test_the_rows_are_those_of_the_library(cli, unlabeled):
    form = cli.table("suggest", "in.csv", "-n", 5)
    rows = peakspread.suggest(unlabeled["x", "y"].to_numpy(), 5)
    assert form.columns == ["row", "label", "skip", "x", "y", "code", "day", "asked", "row_check"]
    assert form["row"].cast(int).to_list() == (rows + 1).tolist()
    assert form["x"].cast(float).equals(unlabeled["x"][rows])
    assert form["label"].count() == 0


def test_labeled_rows_are_not_suggested(cli, blobs):
    blobs(60, 50).write_csv("in.csv")
    assert sorted(cli.summary("suggest", "in.csv")["suggested"]) == list(range(51, 61))
    blobs(60, 60).write_csv("in.csv")
    assert "Every row is labeled" in cli.refusal("suggest", "in.csv")


def test_two_rounds_survive_a_spreadsheet(cli, unlabeled):
    first = filled_in(cli.table("suggest", "in.csv", "-n", 8)).sort("x")
    # Sorted, rounded, retyped and saved in another dialect.
    first = first.with_columns(pl.col("x").cast(float).round(), code=7, day=pl.lit("31.01.24"))
    Path("one.csv").write_text(first.write_csv(separator=";", decimal_comma=True), encoding="utf-16")

    assert cli.run("suggest", "in.csv", "--labels", "one.csv", "-n", 4, "-o", "two.xlsx").status == 0
    book = openpyxl.load_workbook("two.xlsx")
    second = [row.value for row in book.active["A"][1:]]
    for row, label, *_ in book.active[2:4]:  # the last is left empty
        label.value = EXPECTED[row.value - 1].title()
    book.save("two.xlsx")

    result = cli.table("label", "in.csv", "--labels", "one.csv", "two.xlsx")
    assert result["predicted_label"].str.to_lowercase().to_list() == EXPECTED
    given = (result["status"] == "given").arg_true() + 1
    assert given.to_list() == sorted([*first["row"].cast(int), *second[:3]])


def test_the_table_may_change_its_format_and_gain_labels(cli, unlabeled, blobs):
    filled_in(cli.table("suggest", "in.csv", "-n", 8)).write_csv("form.csv")
    unlabeled.with_columns(blobs()["label"], pl.col("day").str.to_datetime()).write_parquet("in.pq")
    assert cli.table("label", "in.pq", "--labels", "form.csv")["predicted_label"].to_list() == EXPECTED


@pytest.mark.parametrize("without_check", [False, True])
@pytest.mark.parametrize("other", [lambda t: t.with_columns(x=t["x"] + 1), pl.DataFrame.head])
def test_a_file_for_other_data_is_refused(cli, unlabeled, other, without_check):
    form = filled_in(cli.table("suggest", "in.csv", "-n", 8))
    form.drop(["row_check"] * without_check).write_csv("form.csv")
    assert cli.run("label", "in.csv", "--labels", "form.csv").status == 0
    other(unlabeled).write_csv("other.csv")
    assert "form.csv belongs to other data" in cli.refusal("label", "other.csv", "--labels", "form.csv")


@pytest.mark.parametrize("with_column", [False, True])
def test_forms_outlive_new_rows_and_a_new_order(cli, unlabeled, with_column):
    table = pl.concat([unlabeled[:6]] * 2)  # each row twice
    table.write_csv("in.csv")
    form = filled_in(cli.table("audit", "in.csv", "-n", 12))
    form[:6].write_csv("one.csv")
    form[6:].write_csv("two.csv")
    later = pl.concat([table, unlabeled[6:]]).reverse()
    (later.with_columns(source=pl.lit("web")) if with_column else later).write_excel("in.xlsx")
    result = cli.table("label", "in.xlsx", "--labels", "one.csv", "two.csv")
    assert result["predicted_label"].to_list() == (EXPECTED + EXPECTED[:6])[::-1]
    assert (result["status"] == "given").to_list() == [False] * 54 + [True] * 12


def test_a_correction_is_counted(cli, blobs):
    blobs().write_csv("in.csv")
    Path("more.csv").write_text("row,label\n1,dog\n2,dog\n")
    assert "Labels changed by a later file: 1" in cli.run("label", "in.csv", "--labels", "more.csv").err


def test_a_skipped_row_does_not_come_back(cli, blobs):
    blobs(60, 56).write_csv("in.csv")
    form = cli.table("suggest", "in.csv")
    assert form["best_guess"].equals(filled_in(form)["label"])
    form.with_columns(skip=pl.Series(["x", "TRUE", "no", None])).write_csv("form.csv")
    for command in ("suggest", "audit"):
        assert set(cli.table(command, "in.csv", "--labels", "form.csv")["row"]) == set(form["row"][2:])


def test_an_audit_hides_the_guess_and_measures(cli, blobs):
    blobs().write_csv("in.csv")
    form = cli.table("audit", "in.csv", "-n", 20)
    assert "best_guess" not in form.columns
    filled_in(form)[:15].write_csv("form.csv")
    with open_table("in.csv") as table:
        audited = GivenLabels(table, None, ["form.csv"]).labels.audited
    assert (audited + 1).tolist() == sorted(map(int, form["row"][:15]))


def test_a_form_shows_only_what_helps_and_runs_nothing(cli, blobs):
    table = blobs().with_columns(pl.col("label").replace("cat", "=cat"), note=pl.lit("=1+1"), secret=7)
    table.with_columns(vector=pl.concat_list("x", "y"), photo=pl.lit(b"bytes")).write_parquet("in.pq")
    form = cli.table("suggest", "in.pq", "--ignore", "secret")
    assert form.columns == ["row", "label", "best_guess", "skip", "x", "y", "note", "asked", "row_check"]
    assert (set(form["note"]), set(form["best_guess"])) == ({"'=1+1"}, {"'=cat", "dog"})
    form.with_columns(label="best_guess").write_csv("form.csv")
    assert len(cli.summary("label", "in.pq", "--labels", "form.csv")["classes"]) == 2

    cli.run("suggest", "in.pq", "-o", "form.xlsx")
    sheet, choices = openpyxl.load_workbook("form.xlsx").worksheets
    assert str(sheet.data_validations.dataValidation[0].sqref) == "B2:B31"
    assert [(cell.value, cell.data_type) for cell in choices["A"]] == [("=cat", "s"), ("dog", "s")]


def test_the_file_is_read_in_the_dialect_that_was_stated_for_its_table(cli, blobs):
    Path("in.csv").write_text(blobs().drop("label").write_csv(separator=":"))
    flags = ["--encoding", "cp1251", "--separator", ":"]
    form = cli.run("suggest", "in.csv", "-n", 2, *flags).out
    Path("form.csv").write_bytes(form.replace(b"::", ":кошка:".encode("cp1251")))
    assert cli.summary("label", "in.csv", "--labels", "form.csv", *flags)["classes"][0]["label"] == "кошка"


def test_a_table_with_a_row_column_of_its_own(cli, blobs):
    blobs().drop("label").with_columns(row=pl.int_range(60, 0, -1)).write_csv("in.csv")
    filled_in(cli.table("suggest", "in.csv", "-n", 8)).write_csv("form.csv")
    assert cli.table("label", "in.csv", "--labels", "form.csv")["predicted_label"].to_list() == EXPECTED


def test_a_form_that_hides_a_column_applies_after_the_table_gains_one(cli, unlabeled):
    unlabeled.with_columns(email=pl.format("{}@example.com", pl.int_range(pl.len()))).write_csv("in.csv")
    filled_in(cli.table("suggest", "in.csv", "-n", 8, "--ignore", "email")).write_csv("form.csv")
    cli.summary("label", "in.csv", "--labels", "form.csv", "--ignore", "email", "-o", "once.csv")
    assert (
        cli.summary("label", "once.csv", "--labels", "form.csv", "-o", "twice.csv")["unmatched_labels"] == {}
    )


def test_the_summary_names_a_form_that_gave_no_label(cli, blobs):
    blobs().write_csv("in.csv")
    cli.run("suggest", "in.csv", "-o", "form.csv")
    notes = cli.summary("label", "in.csv", "--labels", "form.csv", "-o", "out.csv")["notes"]
    assert any(note.startswith("form.csv gave no label") for note in notes)
