"""CSV as people save it gives the clean file's cells, and comes back as it went in."""

import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from peakspread.sources.files import ReadOptions, delimited, open_table, unguarded, write_form, write_table
from peakspread.sources.files.rows import Rows

EXPECTED = ["cat", "dog"] * 30


def semicolons(text):
    return text.replace(",", ";")


def decimal_commas(text):
    return semicolons(text).replace(".", ",")


def quoted(text):
    return re.sub(r"[^,\n]+", r'"\g<0>"', text)


def line_6(change):
    return lambda text: "".join(change(ln) if at == 6 else ln for at, ln in enumerate(text.splitlines(True)))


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
    "CR doubled": lambda text: text.replace("\n", "\r\r\n"),
    "blank lines at the end": lambda text: text + "\n \n\n",
    "byte-order mark": lambda text: "\ufeff" + quoted(text),
    "header spelling": lambda text: text.replace("x,y,label", " X ,Y, LABEL "),
    "spaces and quotes": lambda text: quoted(text).replace(",", ", "),
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "last cell left out": lambda text: text.replace(",\n", "\n"),
    "the same with decimal commas": lambda text: decimal_commas(text.replace(",\n", "\n")),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_cells(files, blobs, form):
    x, y, label, *rest = files.parse(FORMS[form](blobs().write_csv()))
    assert [column.name.strip().lower() for column in (x, y, label)] == ["x", "y", "label"]
    assert y.str.replace(",", ".").cast(float).equals(blobs()["y"])
    assert [(cell and cell.strip()) or None for cell in label] == blobs()["label"].to_list()
    assert not any(column.count() for column in rest)


def test_a_european_file_gets_its_results_in_its_own_notation(cli, blobs):
    lines = decimal_commas(blobs().write_csv()).replace("dog", " DOG. ", 1).splitlines()
    Path("in.csv").write_text("\r\n".join(lines), newline="")
    assert cli.run("label", "in.csv", "-o", "out.csv").status == 0
    start = f"{lines[0]};predicted_label;confidence;status\r\n{lines[1]};cat;1,0;given\r\n"
    assert Path("out.csv").read_bytes().startswith(start.encode())


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8", "猫 😀"),
        ("utf-8-sig", "café"),
        ("utf-16", "café"),
        ("utf-16-le", "café"),
        ("utf-32", "café"),
        ("cp1252", "café €"),
        ("gbk", "正常"),
    ],
)
def test_the_title_encoding_separator_and_line_ends_are_kept(files, blobs, encoding, word):
    lines = decimal_commas(blobs().write_csv()).replace("cat", word).splitlines()
    Path("in.csv").write_bytes("\r\n".join(["Pets;;", "", *lines]).encode(encoding))
    assert files.read("in.csv")["label"][0] == word
    expected = ["Pets;;", "", f"{lines[0]};new", *(f"{line};yes" for line in lines[1:]), ""]
    assert Path(files.copy("in.csv", "out.csv")).read_bytes() == "\r\n".join(expected).encode(encoding)
    assert Path(files.copy("in.csv", "out.tsv")).read_text(encoding).startswith("x\ty\t")


def test_an_encoding_can_be_stated(files, blobs):
    Path("in.csv").write_bytes(blobs().write_csv().replace("cat", "кошка").encode("cp1251"))
    assert files.read("in.csv", encoding="cp1251")["label"][0] == "кошка"
    refusal = files.refusal("in.csv", encoding="utf-8")
    assert "in.csv is not valid utf-8 near 'x,y,label" in str(refusal)
    assert refusal.options == ("encoding",)
    assert "no encoding named" in str(files.refusal("in.csv", encoding="klingon"))


@pytest.mark.parametrize("late", ["3.5", "3,5"])
def test_a_decimal_and_an_accent_that_first_appear_on_row_50000(cli, files, late):
    rows = [f"{row % 7 + 100 * (row % 2)};{'ab'[row % 2] if row < 4 else ''}\n" for row in range(49_999)]
    Path("in.csv").write_bytes(f"x;label\n{''.join(rows)}{late};é\n{late};\n".encode("cp1252"))
    assert cli.run("label", "in.csv", "-o", "out.csv").status == 0
    assert files.read("out.csv").row(-2)[:3] == (late, "é", "é")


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


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize(
    "strays",
    [
        {(3, 0): '5" wide'},
        {(3, 0): '"Big bolt'},
        {(3, 0): '"Big" bolt', (9, 0): 'a "big" bolt'},
        {(3, 0): '"Big bolt', (9, 0): 'pipe 5"'},
        {(3, 0): '"Big bolt', (4, 0): 'pipe 5"'},
        {(3, 0): '"Big bolt', (9, 3): 'pipe 5"'},
        {(3, 3): '"', (9, 3): '"'},
        {(3, 3): '"Big bolt', (9, 3): 'pipe 5"', (12, 0): '"Small', (19, 0): 'nail 2"'},
    ],
)
def test_stray_quotes_are_part_of_their_cells(files, separator, strays):
    rows = [tuple(strays.get((row, at), f"{at}-{row}") for at in range(4)) for row in range(20)]
    text = "".join(separator.join(row) + "\n" for row in [("item", "size", "price", "note"), *rows])
    assert files.parse(text).rows() == rows
    assert files.parse(text.replace("\n", "\r\n")).rows() == rows
    mixed = files.parse(text.replace(f"0-0{separator}", f'"a{separator}b"{separator}', 1))
    assert mixed.rows() == [(f"a{separator}b", *rows[0][1:]), *rows[1:]]


def test_verses_whose_lines_each_end_with_a_comma_stay_one_cell(files):
    verses = [
        "Roses are red,\nviolets blue,\nsugar is sweet,\nso are you",
        "No comma\nhere",
        "1,000\nthanks",
        "你好,我的\n卡片,丢了\n谢谢",
    ]
    cells = files.parse("text,label\n" + "".join(f'"{verse}",a\n' for verse in verses), header_row=1)
    assert cells["text"].to_list() == verses


@pytest.mark.parametrize("letter", ["Dear Bob,\nthanks", "One,\ntwo,\nthree", "a, b\n\nc, d\ne, f\nso\ng"])
def test_a_letter_whose_lines_look_like_rows_stays_one_cell(files, letter):
    cells = files.parse(f'text,label\nhello,a\n"{letter}",b\nbye,\n' + f'"{letter}",\n' * 5)
    assert cells["text"].to_list() == ["hello", letter, "bye", *[letter] * 5]


@pytest.mark.parametrize("block", [8, 2**20])
def test_empty_rows_keep_their_place(files, monkeypatch, block):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
    cells = files.parse("x,y,z\n\n1,2,a\n,,\n \n , ,\n3,4,b\n,,\n\n")
    assert cells.rows() == [(None,) * 3, ("1", "2", "a"), *[(None,) * 3] * 3, ("3", "4", "b"), (None,) * 3]
    labels = files.parse("a\n\nb\n\n\n", header_row=0, keep_empty_rows=True)
    assert labels.to_series().to_list() == ["a", None, "b", None, None]


@pytest.mark.parametrize(
    ("line", "count"), [("1,2,a,3\n", 4), ("1\n", 1), ('1,2,"a, b\n', 4), ('"1,2,a"\n', 1)]
)
def test_a_row_of_the_wrong_width_is_named(files, blobs, monkeypatch, line, count):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 20)
    Path("in.csv").write_text(line_6(lambda _: line)(blobs().write_csv()))
    assert f"row 6 of in.csv: the header has 3 cells and this row has {count}" in str(files.refusal("in.csv"))


def test_a_word_among_numbers_is_named(cli, blobs):
    Path("in.csv").write_text(line_6(lambda line: "about 3,2,\n")(blobs().write_csv()))
    assert "'about 3' is not a number" in cli.refusal("label", "in.csv")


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


RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "'=1", "＝1+1"]
HARMLESS = ["-1", "+3.5", "-1e-3", "-", "a=b", "'tis", None]


def test_no_cell_of_a_form_runs_as_a_formula(files):
    cells = pl.DataFrame({"=name": RISKY + HARMLESS, "n": range(15)})
    write_form(Path("form.csv"), "form.csv", cells)
    written = files.read("form.csv")["'=name"]
    assert written.to_list() == ["'" + cell for cell in RISKY] + HARMLESS
    assert unguarded(written).to_list() == RISKY + HARMLESS


def test_an_added_class_name_does_not_run_as_a_formula(files):
    files.parse("x,note\n1,=A1\n2,b\n")
    result = files.read(files.copy("in.csv", "out.csv", {"class": ["=cmd()", "-1"]}))
    assert result.rows() == [("1", "=A1", "'=cmd()"), ("2", "b", "-1")]


def test_a_csv_file_needs_no_library_of_another_format(files):
    files.parse("x,y\n1,2\n")
    program = (
        "import sys, pathlib, polars as pl; from peakspread.sources import files\n"
        "with files.open_table('in.csv') as table:\n"
        "    parts = [(batch.cells, pl.DataFrame()) for batch in table.batches()]\n"
        "    files.write_table(pathlib.Path('out.csv'), 'out.csv', table, parts)\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, text=True)
    assert not {"pyarrow", "pandas", "lxml", "xlsxwriter", "python_calamine"} & set(loaded.stdout.split())


@settings(derandomize=True, deadline=None, max_examples=100)
@given(rows=st.lists(st.lists(st.text('ab ,"\n\ré', max_size=5), min_size=1, max_size=4), min_size=1))
def test_rows_are_measured_as_the_standard_library_reads_them(rows):
    text = io.StringIO(newline="")
    csv.writer(text).writerows(rows)
    measured = Rows(text.getvalue().encode(), ",")
    assert measured.with_stray_quotes_escaped() is measured
    assert measured.widths.tolist() == [len(row) for row in rows]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(widths=st.lists(st.integers(1, 200), min_size=1))
def test_long_rows_are_measured(widths):
    assert Rows(b"".join(b"," * (width - 1) + b"\n" for width in widths), ",").widths.tolist() == widths


@settings(derandomize=True, deadline=None, max_examples=100)
@given(text=st.text('ab ,"\n\r', max_size=30))
def test_polars_finds_the_measured_rows_in_any_text(text):
    rows = Rows(f"{text}\n".encode(), ",").mended(2)
    assert rows.cells(["a", "b"]).height == len(rows.ends)
    assert rows.ends[-1] == len(rows.data)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    rows=st.lists(st.tuples(*[st.text('ab1 ,;\t"\n\ré', max_size=6)] * 2), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t"),
    block=st.integers(1, 60),
)
def test_any_cells_survive_blocks_of_any_size(tmp_path_factory, rows, separator, block):
    # Lines that are each a row are read as rows.
    assume(not any("\n" in cell and cell.count(separator) > 1 for row in rows for cell in row))
    source, target = (tmp_path_factory.getbasetemp() / name for name in ("any.csv", "copy.csv"))
    rows = [["key", "a", "b"], *(["k", *row] for row in rows)]
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    with (
        pytest.MonkeyPatch.context() as patch,
        open_table(str(source), ReadOptions("utf-8", separator, header_row=1)) as table,
    ):
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        write_table(target, "copy.csv", table, ((batch.cells, pl.DataFrame()) for batch in table.batches()))
    with target.open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file, delimiter=separator)) == rows


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("last", [4, 9])
def test_stray_quotes_in_a_narrow_table_and_beside_real_line_breaks(files, separator, last):
    items = {3: '"Big bolt', last: 'pipe 5"', 12: "two\nlines", 15: "Flat 2, Rose House\n12, High Street"}
    rows = [(f"{row}", items.get(row, "bolt"), f"{row / 8}") for row in range(20)]
    lines = [separator.join(f'"{cell}"' if "\n" in cell else cell for cell in row) for row in rows]
    assert files.parse("\n".join([separator.join(["id", "item", "size"]), *lines])).rows() == rows
