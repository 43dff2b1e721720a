"""Letter case, typos, several labels in a cell, and listed classes."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from peakspread import PeakSpreading
from peakspread.errors import InputError
from peakspread.labels.class_list import read_class_list
from peakspread.labels.doubts import doubt_of_typo, is_typo
from peakspread.labels.vectors import read_labels


def table_of(cells):
    return pl.DataFrame({"x": range(len(cells)), "label": cells})


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ("yes|Yes |yes|no|No|no.", ["yes", "No"]),
        ("1|1.0|007|10", ["1", "007", "10"]),
        ("cat|cat|cat\u200b|cat\x00", ["cat"]),
        ("ok|ok|OK|bad", ["ok", "bad"]),
        ("Smith, J.|Smith, A.|Smith", ["Smith, J.", "Smith, A.", "Smith"]),
    ],
)
def test_a_class_goes_by_its_most_common_spelling(given, cells, classes):
    assert given(table_of(cells.split("|"))).labels.classes.tolist() == classes


def test_symbols_in_two_cases_must_be_listed(given):
    table = table_of(["CO", "Co", "n", "CO", "Co"])
    with pytest.raises(InputError, match="'CO' and 'Co' differ only in letter case"):
        given(table)
    found = given(table, classes=dict.fromkeys(["CO", "Co", "N"]))
    assert list(found.by_row.values()) == ["CO", "Co", "N", "CO", "Co"]


@pytest.mark.parametrize(
    "cells",
    [
        "aabb aabb AABB AABB wild",
        "aabb AABB",
        "Polish Polish Polish polish polish wax",
        "hid hId had hAd hid hId had hAd",
        "CO Co NO No",
    ],
)
def test_spellings_that_may_be_two_classes_are_asked_about(given, cells):
    cells = cells.split()
    with pytest.raises(InputError, match="differ only in letter case"):
        given(table_of(cells))
    assert list(given(table_of(cells), classes=dict.fromkeys(cells)).by_row.values()) == cells
    lower = [cell.lower() for cell in cells]
    assert list(given(table_of(cells), classes=dict.fromkeys(lower)).by_row.values()) == lower


def test_letter_case_is_compared_between_the_table_and_a_file(given):
    def read(in_table, in_file):
        return given(table_of([in_table, in_table, "wild", None]), f"row,label\n4,{in_file}\n")

    for spellings in [("aabb", "AABB"), ("aa", "Aa"), ("CO", "Co")]:
        with pytest.raises(InputError, match="differ only in letter case"):
            read(*spellings)
    with pytest.raises(InputError, match="'aabb' and 'Aabb' differ"):
        given(table_of(["aabb", "AaCc", None]), "row,label\n3,Aabb\n")
    assert read("red fox", "Red Fox").by_row[3] == read("red fox", "Red fox").by_row[3] == "red fox"


@pytest.mark.parametrize(
    "pair",
    [
        "kiten kitten",
        "kittne kitten",
        "kittem kitten",
        "dogg dog",
        "pupy puppy",
        "cta cat",
        "tigr tiger",
        "KITEN KITTEN",
        "spam, spam",
        "fox-cub fox_cub",
        "собка собака",
    ],
)
def test_a_rare_typo_is_asked_about(pair):
    typed, meant = pair.split()

    def doubt(n_typed, n_meant):
        return doubt_of_typo(read_labels([typed] * n_typed + [meant] * n_meant, n_typed + n_meant))

    for counts in [(1, 3), (2, 20)]:
        assert f"{typed!r} may be a typo for {meant!r}" in str(doubt(*counts))
    assert doubt(1, 2) is doubt(3, 9) is None


@pytest.mark.parametrize(
    "pair",
    [
        "class 2|class 1",
        "class B|class A",
        "setosa_b|setosa",
        "type II|type I",
        "stage ii|stage iii",
        "CD4-|CD4",
        "car|cat",
        "time|timer",
        "timer|time",
        "house|mouse",
        "moose|mouse",
        "walks|walk",
        "ethane|methane",
        "C2|C1",
        "grade b|grade a",
        "XII|XIII",
        "factor vii|factor viii",
        "AGU|AUG",
        "Gln|Glu",
        "Iris-virginica|Iris-versicolor",
        "10-20|1020",
    ],
)
def test_look_alikes_that_are_classes(pair):
    assert not is_typo(*pair.split("|"))


def test_a_look_alike_is_a_class_once_it_is_listed(pets, cli):
    X, truth, y = pets(("planet", "cat", "plane"))
    y[5:15:3] = [None] * 4
    assert PeakSpreading(classes=truth[:3]).fit(X, y).transduction_.tolist() == truth
    pl.DataFrame(X).with_columns(label=pl.Series(y)).write_csv("in.csv")
    for arguments in ((X, y), ("in.csv", "label")):
        with pytest.warns(UserWarning, match="'plane' may be a typo"):
            assert PeakSpreading().fit(*arguments).transduction_.tolist() == truth
    assert "'plane' may be a typo for 'planet'" in cli.refusal("label", "in.csv")
    assert cli.table("label", "in.csv", "--classes", *truth[:3])["predicted_label"].to_list() == truth


@pytest.mark.parametrize("cell", ["cat;dog", "Dog, cat", "cat|dog", "['cat', 'bird']", "cat、dog"])
def test_several_labels_in_a_cell_are_refused(given, cell):
    with pytest.raises(InputError, match="A row takes one label"):
        given(table_of(["cat", "dog", cell]))
    with pytest.raises(InputError, match="A row takes one label"):
        read_labels(["cat", "dog", cell], 3)


def test_lists_of_labels_are_refused(given):
    for y in ([["a"], ["a", "b"]], np.eye(2), [("a",), ("a", "b")], pl.Series([["a"], ["a", "b"]])):
        with pytest.raises(InputError, match="A row takes one label"):
            read_labels(y, 2)
    table_of([["a"], ["a", "b"]]).write_parquet("in.parquet")
    with pytest.raises(InputError, match="A row takes one label"):
        given(Path("in.parquet"))
    table_of([["a"], [], ["b"]]).write_parquet("in.parquet")
    assert given(Path("in.parquet")).by_row == {0: "a", 2: "b"}


def test_labels_match_the_listed_names_loosely(given):
    found = given(table_of(["CAT.", None, " dog"]), classes=read_class_list(["Cat", "Dog", "Fox"]))
    assert (found.by_row, found.labels.classes.tolist()) == ({0: "Cat", 2: "Dog"}, ["Cat", "Dog", "Fox"])
    table_of([2.0, None, -1.0]).write_parquet("in.parquet")
    assert given(Path("in.parquet"), classes=read_class_list(["1,2"])).by_row == {0: 2}
    with pytest.raises(InputError, match=r"'KITEN' is no listed class. The nearest is 'kitten'"):
        given(table_of(["pup", "KITEN"]), classes=read_class_list(["kitten", "pup"]))


DESCRIBED = {"bill": "invoices, fees", "LOC:city": None}


@pytest.mark.parametrize(
    ("name", "text", "classes"),
    [
        ("c.txt", "bill: invoices, fees\n\nLOC:city\n", DESCRIBED),
        ("c.txt", "bill\tinvoices, fees\nLOC:city\n", DESCRIBED),
        ("c.csv", "id;Name;Description\n1;bill;invoices, fees\n2;LOC:city;\n", DESCRIBED),
        ("c.json", '{"bill": "invoices, fees", "LOC:city": null}', DESCRIBED),
        ("c.json", '["a", "b"]', {"a": None, "b": None}),
        ("c.csv", "class\n1\n2\n", {1: None, 2: None}),
        ("c.csv", "a,0.5,1\nb,1,0\n", {"a": [0.5, 1], "b": [1, 0]}),
        ("c.jsonl", '{"name": "a", "vector": [0.5, 1]}\n', {"a": [0.5, 1]}),
    ],
)
def test_a_file_of_classes(tmp_path, name, text, classes):
    (tmp_path / name).write_text(text)
    assert read_class_list([str(tmp_path / name)]) == classes
