"""A header is told from a title above it and from a first row of data."""

from pathlib import Path

import numpy as np
import pytest

NUMBERS = np.random.default_rng(0).normal(50, 10, size=(40, 4)).round(2)
SENTENCES = [
    "please send me the bill for",
    "where is my card, it never came to",
    "I want to close the account of",
]
COLUMNS = {
    "number": lambda row: NUMBERS[row, 0],
    "other": lambda row: NUMBERS[row, 1],
    "third": lambda row: NUMBERS[row, 2],
    "gappy": lambda row: NUMBERS[row, 3] if row else "?",
    "class": lambda row: ("red", "blue")[row % 2],
    "sparse": lambda row: ("red", "blue", "green")[row] if row < 3 else "",
    "unlabeled": lambda row: "" if row < 9 else "red",
    "date": lambda row: f"2024-01-{row % 28 + 1:02}",
    "price": lambda row: f"${NUMBERS[row, 0]:.2f}",
    "code": lambda row: f"A{11 + row % 4}",
    "file": lambda row: f"img_{row}.jpg",
    "text": lambda row: f"{SENTENCES[row % 3]} {chr(65 + row % 26) * (1 + row // 26)}",
}


def save(kinds, header=None):
    rows = [[COLUMNS[kind](row) for kind in kinds.split()] for row in range(40)]
    lines = ["\t".join(map(str, row)) for row in ([header.split(",")] if header else []) + rows]
    Path("in.tsv").write_text("\n".join(lines))
    return "in.tsv"


@pytest.mark.parametrize(
    "kinds",
    [
        "number other",
        "number other class",
        "number other sparse",
        "number other unlabeled",
        "number gappy other class",
        "date price",
        "file class",
        "class text",
    ],
)
def test_a_first_row_of_data_is_not_taken_for_names(files, kinds):
    assert files.refusal(save(kinds)).options == ("header-row 0", "header-row N")
    assert files.read("in.tsv", header_row=0).height == 40
    assert files.read("in.tsv", header_row=1).height == 39


@pytest.mark.parametrize(
    ("kinds", "header"),
    [
        ("number other class", "x,y,color"),
        ("number other third", "0,1,2"),
        ("number other class", "0,1,label"),
        ("file number other third", "country,2019,2020,2021"),
        ("number other third sparse", "40,50,60,label"),
        ("number other third sparse", "401.5,403,410,label"),
        ("text class", "text,red"),
        ("text sparse", "What do you want to tell us?,label"),
        ("file date", "file,day"),
        ("code code code sparse", "A1,A2,A3,label"),
    ],
)
def test_names_that_resemble_data_are_names(files, kinds, header):
    assert files.read(save(kinds, header)).columns == header.split(",")


@pytest.mark.parametrize("names", [["1", "2", "3"], ['"Mazda RX4"', '"Datsun, 710"', '"Valiant"']])
def test_the_row_names_of_r_get_a_column(files, names):
    text = '"mpg","label"\n' + "".join(f"{name},2{at}.5,NA\n" for at, name in enumerate(names))
    assert files.parse(text).drop("column_1").rows() == [("20.5", "NA"), ("21.5", "NA"), ("22.5", "NA")]
    assert Path(files.copy("in.csv", "out.csv")).read_text().startswith(",mpg,label,new\n")


def test_other_rows_longer_than_the_header_are_not_shifted(files):
    assert files.parse("x,y\n1,2,\n3,4,\n").rows() == [("1", "2"), ("3", "4")]
    Path("in.csv").write_text("x,y\n1.5,2,a\n3.5,4,b\n")
    assert "the header has 2 cells and this row has 3" in str(files.refusal("in.csv"))
