"""Windows refuses to replace a file that Excel has open."""

import os
from pathlib import Path

import polars as pl
import pytest

from peakspread.errors import InputError
from peakspread.sources.files.outputs import staged


@pytest.fixture
def open_files(monkeypatch):
    """The names of the files that another program holds."""
    names = set()
    replace = os.replace

    def as_on_windows(old, new):
        if Path(new).name in names:
            raise PermissionError(13, "Access is denied", str(old), None, str(new))
        replace(old, new)

    monkeypatch.setattr(os, "replace", as_on_windows)
    return names


def test_an_open_output_is_named_before_the_input_is_read(cli, open_files):
    Path("out.xlsx").write_text("old")
    open_files.add("out.xlsx")
    assert "Cannot write out.xlsx: it is open in another" in cli.refusal(
        "label", "absent.csv", "-o", "out.xlsx"
    )


def test_an_output_that_is_opened_during_the_run_costs_no_result(files, open_files):
    for name in ("out.csv.gz", "out_2.csv.gz"):
        Path(name).write_text("old")

    def run():
        with staged(["first.html", "out.csv.gz", "last.npz"], []) as paths:
            for path in paths.values():
                path.write_text("new")
            open_files.add("out.csv.gz")

    with pytest.raises(InputError, match=r"Cannot replace out.csv.gz: .* The result is in \S+out_3.csv.gz"):
        run()
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "first.html": "new",
        "out.csv.gz": "old",
        "out_2.csv.gz": "old",
        "out_3.csv.gz": "new",
        "last.npz": "new",
    }


def test_the_command_fails_and_names_the_file_that_it_wrote_instead(cli, blobs, open_files):
    blobs().write_csv("in.csv")
    open_files.add("out.csv")
    status, _, message = cli.run("label", "in.csv", "-o", "out.csv")
    assert status == 1
    assert "out_2.csv" in message
    assert pl.read_csv("out_2.csv")["predicted_label"].to_list() == ["cat", "dog"] * 30
