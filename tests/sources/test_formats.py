"""Every format in and out, whatever its name, and a clear refusal of the others."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from peakspread.errors import InputError
from peakspread.sources.files import format_of

EXPECTED = ["cat", "dog"] * 30
PACKED = ["CSV.GZ", "csv.bz2", "csv.xz", "csv.zst", "csv.zip", "jsonl.gz", "json.zip", "parquet", "xlsx"]


@pytest.mark.parametrize("suffix", ["tsv", "jsonl", "json", *PACKED])
def test_what_is_written_reads_back_from_a_file_and_a_pipe(files, blobs, monkeypatch, suffix):
    blobs().write_csv("in.csv")
    result = files.read(files.copy("in.csv", f"out.{suffix}"))
    assert result.cast({"x": float, "y": float}).equals(blobs().with_columns(new=pl.lit("yes")))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(f"out.{suffix}").read_bytes())))
    assert files.read("-").equals(result)
    assert {path.name for path in Path().iterdir()} == {"in.csv", f"out.{suffix}"}


@pytest.mark.parametrize("suffix", ["csv.gz", "jsonl", "parquet", "xlsx"])
def test_the_command_labels_each_format(cli, blobs, suffix):
    blobs().write_csv("in.csv")
    assert cli.run("label", "in.csv", "-o", f"out.{suffix}").status == 0
    result = cli.table("label", f"out.{suffix}")
    assert result["predicted_label"].to_list() == result["predicted_label_2"].to_list() == EXPECTED


@pytest.mark.parametrize("suffix", ["json", *PACKED])
def test_a_file_that_was_cut_short_is_refused(files, blobs, suffix):
    blobs().write_csv("in.csv")
    path = Path(files.copy("in.csv", f"cut.{suffix}"))
    path.write_bytes(path.read_bytes()[:-40])
    assert path.name in str(files.refusal(path))


def test_other_programs_read_our_compression(files, blobs):
    blobs().write_csv("in.csv")
    packed, plain = (Path(files.copy("in.csv", name)).read_bytes() for name in ("out.csv.gz", "out.csv"))
    assert gzip.decompress(packed) == plain


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.feather", pl.DataFrame({"x": [1.5]}).write_ipc(None).getvalue()),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)),
        ("a.ods", zipped(mimetype="application/vnd.oasis.opendocument.spreadsheet")),
        ("a.npz", zipped(X="\x93NUMPY")),
        ("a.rds", gzip.compress(b"X\n\0\0\0\3\0\4\3\1" * 9)),
        ("a.csv", b"%PDF-1.4\n1 0 obj"),
        ("a.xml", b"<?xml version='1.0'?>\n<rows/>"),
        ("a.xls", b'<table border="1">\n</table>'),
        ("a.xls", b"<html><table></table></html>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsupported_format_is_called_that(files, name, content):
    Path(name).write_bytes(content)
    refusal = files.refusal(name)
    assert f"format of {name} is not supported" in str(refusal)
    assert not refusal.options


@pytest.mark.parametrize("name", ["a.npy", "a.sqlite", "a.parquet.gz", "a.doc"])
def test_a_name_that_cannot_be_written_is_refused(name):
    with pytest.raises(InputError, match="Cannot tell how to write"):
        format_of(name)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.xlsx", "a.parquet", "a.npy", "a.sqlite", "a.zip"])
def test_an_empty_file_is_refused(files, name):
    Path(name).touch()
    assert name in str(files.refusal(name))


RECORDS = [
    {"id": 2**64 + 1, "user": {"age": 30, "home": {"city": "Oslo"}}, "odd": 1, "v": [1, 2.5]},
    {"id": 7, "user": None, "odd": [1, "a"], "v": None, "late": "\u2028"},
    {},
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("in.json", json.dumps(RECORDS)),
        ("in.txt", json.dumps(RECORDS, indent=2)),
    ],
    ids=["lines", "array", "indented array"],
)
def test_json_is_read_by_dotted_names_and_keeps_its_own_keys_and_types(files, name, text):
    assert files.parse(text, name).to_dict(as_series=False) == {
        "id": [str(2**64 + 1), "7", None],
        "user.age": [30, None, None],
        "user.home.city": ["Oslo", None, None],
        "odd": ["1", '[1, "a"]', None],
        "v": [[1, 2.5], None, None],
        "late": [None, "\u2028", None],
    }
    expected = [record | {"new": "yes"} for record in RECORDS]
    assert json.loads(Path(files.copy(name, "out.json")).read_bytes()) == expected
    assert list(map(json.loads, Path(files.copy(name, "out.jsonl")).read_bytes().splitlines())) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"x": 1}\n{"x": \n', "row 2 of in.json"),
        ("[[1, 2], [3, 4]]", "not an object"),
        ('{"x": {"0": 1, "1": 2}, "y": {"0": 3, "1": 4}}', "one JSON object around"),
        ('{"count": 2, "rows": [{"x": 1}, {"x": 2}]}', "one JSON object around"),
        ('{"x": "\\ud83d"}', "half a character"),
    ],
)
def test_json_that_is_no_list_of_objects_is_refused(files, text, cause):
    Path("in.json").write_text(text)
    assert cause in str(files.refusal("in.json"))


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
