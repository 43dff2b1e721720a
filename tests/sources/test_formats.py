"""Every format in and out, with its cells and types kept."""

import gzip
import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EXPECTED = ["cat", "dog"] * 30
SUFFIXES = [
    "tsv",
    "CSV.GZ",
    "csv.bz2",
    "csv.xz",
    "csv.zst",
    "csv.zip",
    "jsonl",
    "jsonl.gz",
    "parquet",
    "xlsx",
]


def save_workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("in.xlsx")
    return book


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back_from_a_file_and_a_pipe(cli, blobs, suffix):
    blobs().write_csv("in.csv")
    assert cli.run("label", "in.csv", "-o", f"out.{suffix}").status == 0
    assert cli.run("label", f"out.{suffix}", "-o", "a.parquet").status == 0
    assert cli.run("label", "-", "-o", "b.parquet", stdin=Path(f"out.{suffix}").read_bytes()).status == 0
    result = pl.read_parquet("a.parquet")
    assert result.equals(pl.read_parquet("b.parquet"))
    assert result["x"].cast(float).equals(blobs()["x"])
    assert result["predicted_label"].to_list() == result["predicted_label_2"].to_list() == EXPECTED


@pytest.mark.parametrize("suffix", SUFFIXES[1:6] + SUFFIXES[7:])
def test_a_file_that_was_cut_short_is_refused(cli, blobs, suffix):
    blobs().write_csv("in.csv")
    cli.run("label", "in.csv", "-o", f"cut.{suffix}")
    path = Path(f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[:-40])
    assert path.name in cli.refusal("label", path)


def test_other_programs_read_our_compression(cli, blobs):
    blobs().write_csv("in.csv")
    cli.run("label", "in.csv", "-o", "out.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()) == cli.run("label", "in.csv").out


@pytest.fixture
def typed_parquet(cli, blobs):
    extras = {
        "x": pa.array(blobs()["x"].to_list(), pa.float32()),
        "label": pa.array([7, 8, 7, 8] + [None] * 56, pa.int16()),
        "code": pa.array(["007"] * 60),
        "kind": pa.array(["a", "b"] * 30).dictionary_encode(),
        "price": pa.array([Decimal("1.50")] * 60),
        "at": pa.array([datetime(2024, 1, 1)] * 60, pa.timestamp("ns", "Asia/Tokyo")),
        "took": pa.array([5] * 60, pa.duration("s")),
        "hour": pa.array([5] * 60, pa.time32("ms")),
        "tags": pa.array([["a"], None] * 30),
        "place": pa.array([{"city": "Oslo"}] * 60),
        "counts": pa.array([[("a", 1)]] * 60, pa.map_(pa.string(), pa.int8())),
        "blob": pa.array([b"\xff"] * 60),
        "nothing": pa.nulls(60),
        "*": pa.array([1] * 60),
    }
    pq.write_table(pa.table(extras, metadata={"origin": "test"}), "in.parquet")
    return pq.read_table("in.parquet")


def test_parquet_keeps_its_types(cli, typed_parquet):
    assert cli.run("label", "in.parquet", "-o", "out.parquet").status == 0
    result = pq.read_table("out.parquet")
    assert result.select(typed_parquet.column_names).equals(typed_parquet)
    assert result.schema.metadata[b"origin"] == b"test"
    assert result["predicted_label"].to_pylist() == [7, 8] * 30


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_any_parquet_type_goes_to_any_format(cli, typed_parquet, suffix):
    assert cli.run("label", "in.parquet", "-o", f"out.{suffix}", "--report", "report.html").status == 0
    assert cli.run("suggest", "in.parquet", "-o", f"next.{suffix}").status == 0
    first = cli.table("label", f"out.{suffix}").row(0, named=True)
    assert (first["code"], json.loads(first["place"]), first["blob"]) == ("007", {"city": "Oslo"}, "ff")


def test_a_pandas_index_survives_and_is_no_feature(cli, blobs):
    table = blobs().to_pandas().set_axis(np.arange(60) ** 2)
    table.to_parquet("in.parquet")
    assert list(cli.summary("label", "in.parquet", "-o", "out.parquet")["features"]) == ["x", "y"]
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").iloc[:, :3], table)


def test_a_folder_is_read_in_counting_order_with_its_partitions(cli, blobs):
    for at, part in enumerate(blobs().iter_slices(5)):
        Path(f"data/site={at // 6}").mkdir(parents=True, exist_ok=True)
        (part if at < 2 else part.drop("label")).write_parquet(f"data/site={at // 6}/part.{at}.parquet")
    Path("data/_SUCCESS").touch()
    result = cli.table("label", "data", "--ignore", "site")
    assert result["x"].cast(float).equals(blobs()["x"])
    assert result["site"].to_list() == ["0"] * 30 + ["1"] * 30
    assert result["predicted_label"].to_list() == EXPECTED
    assert "would change the input" in cli.refusal("label", "data", "-o", "data/out.parquet")
    pl.DataFrame({"x": ["text"]}).write_parquet("data/other.parquet")
    assert "as one table" in cli.refusal("label", "data")


def test_excel_keeps_the_values_and_types_of_its_sheet(cli, blobs):
    odd = [
        "007",
        7,
        2.5,
        True,
        datetime(2024, 1, 2, 3, 4),
        "=1+1",
        "#N/A",
        None,
        "TRUE",
        date(2024, 5, 6),
    ] * 6
    rows = [[*row, cell] for row, cell in zip(blobs().rows(), odd, strict=True)]
    book = save_workbook(
        {"Cover": [["About"], ["this"]], "Data": [["Pets"], [], ["x", "y", "label", 2024], *rows]}
    )
    for [cell] in book["Data"]["D4:D63"]:
        cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book["Data"]["A4"].value, book["Data"]["A4"].data_type = repr(0.1 + 0.2), "n"
    book["Data"]["D5"].number_format = "000"
    book.save("in.xlsx")

    assert "'Data'" in cli.summary("label", "in.xlsx", "--ignore", "2024", "-o", "out.xlsx")["notes"][0]
    before, after = (openpyxl.load_workbook(name)["Data"] for name in ("in.xlsx", "out.xlsx"))

    def described(cells):
        return [[(c.value, type(c.value), c.data_type, c.number_format) for c in row] for row in cells]

    assert described(after["A1:D63"]) == described(before["A1:D63"])
    assert [cell.value for cell in after["E"]][3:] == EXPECTED


def test_a_sheet_can_be_chosen(cli, blobs):
    save_workbook({name: [["x", "y", "label"], *blobs(n).rows()] for name, n in (("One", 20), ("Two", 30))})
    assert cli.table("label", "in.xlsx").height == 20
    assert cli.table("label", "in.xlsx", "--sheet", "two").height == 30
    assert "One, Two" in cli.refusal("label", "in.xlsx", "--sheet", "Three")


def test_a_formula_without_a_result_is_refused(cli, blobs):
    save_workbook({"Data": [["x", "y", "label"], *blobs().rows(), [1, "=1+1", None]]})
    assert "Line 62 of in.xlsx has a formula" in cli.refusal("label", "in.xlsx")


def test_text_from_a_csv_file_stays_text_in_excel(cli, blobs):
    table = blobs().with_columns(
        pl.col("label").replace("cat", "=cat()"), code=pl.lit("007"), price=pl.lit("1.50")
    )
    table.write_csv("in.csv")
    cli.run("label", "in.csv", "-o", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2][2:6]
    assert [(c.value, c.data_type) for c in cells] == [
        ("=cat()", "s"),
        ("007", "s"),
        (1.5, "n"),
        ("=cat()", "s"),
    ]
    assert cells[2].number_format == "0.00"


def test_what_a_sheet_cannot_hold_is_refused(cli, blobs, monkeypatch):
    blobs().with_columns(note=pl.lit("a" * 40_000)).write_csv("in.csv")
    assert "Row 1 has a text that Excel cannot hold" in cli.refusal("label", "in.csv", "-o", "out.xlsx")
    monkeypatch.setattr("peakspread.sources.files.excel.MAX_ROWS", 59)
    assert "holds 59 rows" in cli.refusal("label", "in.csv", "-o", "out.xlsx")


def test_json_lines_keep_their_own_keys_and_types(cli, blobs):
    odd = [1, "1", 10**30, [1, "a"], {"deep": None}, "\u2028"] * 10
    records = [{"x": x, "odd": cell} for x, cell in zip(blobs()["x"], odd, strict=True)]
    records[0]["label"], records[1]["label"] = True, False
    Path("in.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    assert cli.run("label", "in.jsonl", "--ignore", "odd", "-o", "out.jsonl").status == 0
    result = [json.loads(line) for line in Path("out.jsonl").read_bytes().splitlines()]
    assert [dict(list(record.items())[:-3]) for record in result] == records
    assert [record["predicted_label"] for record in result] == [True, False] * 30
    Path("in.jsonl").write_text('{"x": 1}\n{"x": \n')
    assert "row 2 of in.jsonl" in cli.refusal("label", "in.jsonl")


def test_an_array_takes_its_labels_from_a_file(cli, blobs):
    np.save("X.npy", blobs()["x", "y"].to_numpy())
    np.save("y.npy", [0, 1, 0, 1] + [-1] * 56)
    Path("y.txt").write_text("cat\ndog\n" + "\n" * 58)
    blobs().select("label").write_csv("y.csv")
    assert cli.table("label", "X.npy", "--labels", "y.npy")["predicted_label"].to_list() == ["0", "1"] * 30
    for name in ("y.txt", "y.csv"):
        assert cli.table("label", "X.npy", "--labels", name)["predicted_label"].to_list() == EXPECTED
    np.save("y.npy", [0, 1])
    assert "2 labels, but the table has 60 rows" in cli.refusal("label", "X.npy", "--labels", "y.npy")
    np.save("y.npy", np.array([None] * 60))
    assert "Cannot read y.npy" in cli.refusal("label", "X.npy", "--labels", "y.npy")
