"""No output replaces labels that someone typed."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest

from peakspread.errors import InputError
from peakspread.labels.protection import check_replaceable

FORM = "row,label,best_guess,skip,x,asked,row_check\n1,{},cat,{},a,suggested,k1\n2,,cat,,a,suggested,k2\n"


@pytest.mark.parametrize(
    "text",
    [
        FORM.format("cat", ""),
        FORM.format("", "x"),
        FORM.format("", ""),  # the guesses may have been typed over
        FORM.format("cat,too,many", ""),
        "x,label\n1.5,cat\n",
        "x,Tierart\n1.5,Katze\n2.5,\n",
        "cat\ndog\n",
        '{"x": 1.5, "label": "cat"}',
    ],
)
def test_typed_labels_are_kept(tmp_path, text):
    (tmp_path / "old.txt").write_text(text)
    with pytest.raises(InputError, match="Choose another name, or delete the file first"):
        check_replaceable(str(tmp_path / "old.txt"))


def test_a_store_and_a_second_sheet_are_kept(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.npz")) as database:
        database.execute("CREATE TABLE history (label)")
    book = openpyxl.Workbook()
    book.active.append(["x", "y"]), book.active.append([0.5, 1.5])
    book.create_sheet().append(["cat"])
    book.save(tmp_path / "book.xlsx")
    for name in ("store.npz", "book.xlsx"):
        with pytest.raises(InputError, match="may hold labels"):
            check_replaceable(str(tmp_path / name))


@pytest.mark.parametrize("text", ["", "old\n", "x,y,label\r\n"])
def test_a_file_without_rows_is_replaced(cli, blobs, text):
    blobs().write_csv("in.csv")
    Path("out.csv").write_text(text)
    assert cli.run("suggest", "in.csv", "-n", 3, "-o", "out.csv").status == 0
    assert len(Path("out.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize("option", ["-o", "--report", "--save-model"])
def test_our_output_is_replaced_until_it_is_corrected(cli, blobs, option):
    blobs().write_csv("in.csv")
    for _ in range(2):
        assert cli.run("label", "in.csv", "-o", "out.csv").status == 0
    corrected = Path("out.csv").read_text().replace(",,cat", ",,dog", 1)
    Path("out.csv").write_text(corrected)
    assert "may hold labels" in cli.refusal("label", "in.csv", option, "out.csv")
    assert Path("out.csv").read_text() == corrected


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl.gz"])
def test_a_copy_of_our_output_is_replaced_whatever_its_time(cli, blobs, ending):
    blobs().write_csv("in.csv")
    assert cli.run("label", "in.csv", "-o", f"out.{ending}").status == 0
    shutil.copyfile(f"out.{ending}", f"copy.{ending}")
    os.utime(f"copy.{ending}", (1e9, 1e9))
    blobs(n_labeled=10).write_csv("in.csv")
    assert cli.run("label", "in.csv", "-o", f"copy.{ending}").status == 0
    assert Path(f"copy.{ending}").read_bytes() != Path(f"out.{ending}").read_bytes()


def test_our_output_is_replaced_where_the_cache_cannot_be_written(cli, blobs, monkeypatch):
    blobs().write_csv("in.csv")
    monkeypatch.setenv("PEAKSPREAD_CACHE", str(Path("in.csv", "cache").resolve()))
    for _ in range(2):
        assert cli.run("label", "in.csv", "-o", "out.csv").status == 0
    Path("out.csv").write_text(Path("out.csv").read_text().replace(",,cat", ",,dog", 1))
    assert "may hold labels" in cli.refusal("label", "in.csv", "-o", "out.csv")


def test_a_correction_that_keeps_the_size_and_the_time_is_noticed(cli, blobs):
    blobs().write_csv("in.csv")
    assert cli.run("label", "in.csv", "-o", "out.csv").status == 0
    output = Path("out.csv")
    written = output.stat()
    output.write_bytes(output.read_bytes().replace(b",,cat", b",,dog", 1))
    os.utime(output, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert "may hold labels" in cli.refusal("label", "in.csv", "-o", "out.csv")
