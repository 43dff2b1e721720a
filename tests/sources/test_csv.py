"""CSV as people save it gives the clean file's result, and comes back as it went in."""

import csv
import io
import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakspread.sources.files import ReadOptions, delimited, open_table, write_table

EXPECTED = ["cat", "dog"] * 30


def semicolons(text):
    return text.replace(",", ";")


def decimal_commas(text):
    return semicolons(text).replace(".", ",")


def quoted(text):
    return re.sub(r"[^,\n]+", r'"\g<0>"', text)


def line_6(change):
    return lambda text: "".join(change(ln) if at == 6 else ln for at, ln in enumerate(text.splitlines(True)))


def cells_of(path):
    with open_table(path, ReadOptions()) as table:
        return pl.concat(batch.cells for batch in table.batches())


FORMS = {
    "semicolons": semicolons,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "decimal commas": decimal_commas,
    "quoted decimal commas": lambda text: quoted(text).replace(".", ","),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 20),
    "no last line end": str.rstrip,
    "title": lambda text: "Pets, by size\n\n" + decimal_commas(text),
    "padded title": lambda text: "Pets,,\n,,\n" + text,
    "export details": lambda text: "# Exported,2024\n# By,me\n" + text,
    "separator hint": lambda text: "sep=;\n" + semicolons(text),
    "empty rows": line_6(lambda line: line + "\n,,\n  \n"),
    "header spelling": lambda text: text.replace("x,y,label", " X ,Y, LABEL "),
    "class spelling": line_6(lambda line: line.replace("dog", " DOG. ")),
    "spaces and quotes": lambda text: quoted(text).replace(",", ", "),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "last cell left out": lambda text: text.replace(",\n", "\n"),
    "the same with decimal commas": lambda text: decimal_commas(text.replace(",\n", "\n")),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(cli, blobs, form):
    Path("clean.csv").write_text(blobs().write_csv())
    Path("in.csv").write_text(FORMS[form](blobs().write_csv()), newline="")
    clean = cli.table("label", "clean.csv")
    assert len(cli.summary("label", "in.csv", "-o", "out.parquet")["features"]) == 2
    result = pl.read_parquet("out.parquet")
    assert result["predicted_label"].to_list() == EXPECTED
    assert result["confidence"].equals(clean["confidence"].cast(float))


@pytest.mark.parametrize(
    ("encoding", "word", "named"),
    [
        ("utf-8", "猫 😀", None),
        ("utf-8-sig", "café", None),
        ("utf-16", "café", "utf-16"),
        ("cp1252", "café €", "cp1252"),
        ("gbk", "正常", "gb18030"),
    ],
)
def test_the_encoding_separator_and_line_ends_are_kept(cli, blobs, encoding, word, named):
    lines = decimal_commas(blobs().write_csv()).replace("cat", word).splitlines()
    Path("in.csv").write_bytes("\r\n".join(lines).encode(encoding))
    summary = cli.summary("label", "in.csv", "-o", "out.csv")
    assert word in [entry["label"] for entry in summary["classes"]]
    assert summary["notes"] == ([f"Read as {named} (see --encoding)."] if named else [])
    start = f"{lines[0]};predicted_label;confidence;status\r\n{lines[1]};{word};1,0;given\r\n"
    assert Path("out.csv").read_bytes().startswith(start.encode(encoding))


def test_an_encoding_can_be_stated(cli, blobs):
    Path("in.csv").write_bytes(blobs().write_csv().replace("cat", "кошка").encode("cp1251"))
    assert (
        cli.summary("label", "in.csv", "--encoding", "cp1251", "-o", "o.csv")["classes"][1]["label"]
        == "кошка"
    )
    assert "row 1 of in.csv: it is not valid utf-8" in cli.refusal("label", "in.csv", "--encoding", "utf-8")


@pytest.mark.parametrize("late", ["3.5", "3,5"])
def test_a_decimal_and_an_accent_that_first_appear_on_row_50000(cli, late):
    rows = [f"{row % 7 + 100 * (row % 2)};{'ab'[row % 2] if row < 4 else ''}\n" for row in range(49_999)]
    Path("in.csv").write_bytes(f"x;label\n{''.join(rows)}{late};é\n{late};\n".encode("cp1252"))
    assert cli.run("label", "in.csv", "-o", "out.csv").status == 0
    last = cells_of("out.csv").row(-1)
    assert last[:3] == (late, None, "é")


def test_cells_and_odd_headers_come_out_as_they_went_in(cli, blobs):
    odd = ["007", "1.50", " padded ", 'say "hi"', "two\r\nlines", "=1+1", "a,b", "NA", "1e3", ""] * 6
    rows = [["", "note", "note", "^x$", "y", "label"]]
    rows += [
        [f"r{at}", odd[at], odd[-at], x, y, label or ""]
        for at, (x, y, label) in enumerate(blobs().cast(str).rows())
    ]
    with open("in.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    out = cli.run("label", "in.csv").out.decode()
    assert [row[:6] for row in csv.reader(io.StringIO(out, newline=""))] == rows


def test_a_stray_quote_is_part_of_its_cell(cli, blobs):
    Path("in.csv").write_text("pipe," + blobs().write_csv().replace("\n", '\n5" wide,', 60))
    assert cli.table("label", "in.csv")["pipe"].to_list() == ['5" wide'] * 60


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (line_6(lambda line: "1,2,a,3\n"), "row 6 of in.csv: the header has 3 cells and this row has 4"),
        (line_6(lambda line: "1\n"), "row 6 of in.csv: the header has 3 cells and this row has 1"),
        (line_6(lambda line: '1,2,"open\n'), "row 6 of in.csv: a cell that starts with a quote"),
        (line_6(lambda line: "about 3,2,\n"), "Row 6, column 'x': 'about 3' is not a number"),
        (lambda text: text + "Total,600,\n", "holds totals"),
        (lambda text: "1.5,2.5,1\n3.5,4.5,\n", "--header-row 0"),
    ],
)
def test_a_bad_row_is_named(cli, blobs, change, cause):
    Path("in.csv").write_text(change(blobs().write_csv()))
    assert cause in cli.refusal("label", "in.csv")


def test_a_table_without_a_header(cli, blobs):
    blobs().write_csv("in.csv", include_header=False, separator=":")
    flags = ["--header-row", 0, "--separator", ":", "--label-column", "column_3"]
    assert cli.run("label", "in.csv", *flags, "-o", "out.tsv").status == 0
    assert pl.read_csv("out.tsv", separator="\t")["predicted_label"].to_list() == EXPECTED


def test_a_clash_of_names_loses_no_column(cli, blobs):
    blobs().with_columns(Status=pl.lit("open")).write_csv("in.csv")
    cli.run("label", "in.csv", "-o", "once.csv")
    summary = cli.summary("label", "once.csv", "-o", "twice.csv")
    once, twice = pl.read_csv("once.csv"), pl.read_csv("twice.csv")
    assert once.columns[3:] == ["Status", "predicted_label", "confidence", "status_2"]
    assert twice.columns[7:] == ["predicted_label_2", "confidence_2", "status_3"]
    assert twice[:, :7].equals(once)
    assert list(summary["features"]) == ["x", "y"]
    assert "'status_3'" in summary["notes"][-1]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    rows=st.lists(st.tuples(*[st.text('ab1 ,;\t"\n\ré', max_size=6)] * 2), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t"),
    block=st.integers(1, 60),
)
def test_any_cells_survive_blocks_of_any_size(tmp_path_factory, rows, separator, block):
    source, target = (tmp_path_factory.getbasetemp() / name for name in ("any.csv", "copy.csv"))
    rows = [["key", "a", "b"], *(["k", *row] for row in rows)]
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    with (
        pytest.MonkeyPatch.context() as patch,
        open_table(str(source), ReadOptions("utf-8", separator)) as table,
    ):
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        write_table(target, "copy.csv", table, ((batch.cells, pl.DataFrame()) for batch in table.batches()))
    with target.open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file, delimiter=separator)) == rows
