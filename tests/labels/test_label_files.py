"""Lists of labels, labels by identifier, and the forms of the first release."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from peakspread.errors import InputError
from peakspread.labels.keys import KeyedTable
from peakspread.labels.label_files import check_cells
from peakspread.sources.table import MemoryTable

RELEASED = Path(__file__).parent / "released"
TABLE = pl.DataFrame({"id": ["007", "a", "A", "10", "11", "12"], "x": [0.5, 1.5, 2.5, 3.5, 4.5, 4.5]})
LIST = "cat\ndog\ncat\n\ndog\n\n"


@pytest.mark.parametrize("text", [LIST, "Label\n" + LIST, LIST + "\n\n", "class\r\n" + LIST + "\n"])
def test_a_list(given, text):
    assert given(TABLE, text).by_row == {0: "cat", 1: "dog", 2: "cat", 4: "dog"}


def test_a_first_line_that_the_count_explains(given):
    assert given(TABLE, "species\n" + "\n" * 5 + "cat\n").by_row == {5: "cat"}
    assert given(TABLE, "target\ndecoy\ntarget\n\n\n\n").by_row == {0: "target", 1: "decoy", 2: "target"}


@pytest.mark.parametrize(
    "text",
    [
        "species\n" + LIST,
        "\n" + LIST,
        "0\n0\n1\n0\n1\n\n\n",
        "species\na\na\na\n\n\n",
        LIST[4:],
        "label\n" + LIST[4:],
    ],
)
def test_a_list_that_may_be_shifted_is_refused(given, text):
    with pytest.raises(InputError, match="6 rows"):
        given(TABLE, text)


@pytest.mark.parametrize(
    ("text", "options", "by_row"),
    [
        ("ID,label\nA,cat\na,dog\n", {}, {2: "cat", 1: "dog"}),
        ("id,species\n12.0,cat\n7,dog\n", {}, {5: "cat", 0: "dog"}),
        ("id,x,label\n12,5,cat\n11,5,dog\n10,4,\nA,3,\na,2,\n007,1,\n", {}, {5: "cat", 4: "dog"}),
        ("key,label\n10,cat\n", {"id_column": "id"}, {3: "cat"}),
        ("x,label\n2.5,cat\n", {}, {2: "cat"}),
        ("Row,Class\n2,dog\n,\n1,Cat\n2,dog\n", {}, {0: "Cat", 1: "dog"}),
    ],
)
def test_labels_join_the_table(given, text, options, by_row):
    assert given(TABLE, text, **options).by_row == by_row


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,label\n4.5,cat\n", "x '4.5', but in.csv has several such rows"),
        ("id,label\n98,cat\n97,dog\n10,dog\n", "in.csv lacks 2 of its 3 rows"),
        ("id,label\n10,cat\n10,dog\n", "labels row 4 both 'cat' and 'dog'"),
        ("row,label\n7,cat\n", "names row '7', and the table has rows 1 to 6"),
    ],
)
def test_labels_that_do_not_join_are_refused(given, text, message):
    with pytest.raises(InputError, match=message):
        given(TABLE, text)


@pytest.mark.parametrize("above", ["", "sep=,\n", "# Exported: 2024-01-31\n"])
def test_a_form_as_people_save_it(given, above):
    first, second = check_cells(KeyedTable(MemoryTable("table", TABLE), 6), TABLE[:2])
    lines = f"Row,Label,Skip,Asked,Row check\n1.0,cat,,Audit.,{first.upper()}\n2,,✓,suggested,{second}\n"
    labels = given(TABLE.reverse(), above + lines).labels
    assert [rows.tolist() for rows in (labels.rows, labels.audited, labels.skipped)] == [[5], [5], [4]]


def test_a_later_file_corrects_an_earlier_one(given):
    table = TABLE.with_columns(label=pl.Series(["bird", *[None] * 5]))
    found = given(table, "row,label\n1,cat\n2,cat\n3,cat\n", "id,label\na,dog\nA,cat\ngone,cat\n")
    assert found.by_row == {0: "cat", 1: "dog", 2: "cat"}
    assert (found.n_changed, found.lost) == (2, {"labels2.csv": 1})
    assert (found.labels.classes.tolist(), found.labels.recent.tolist()) == (["cat", "dog"], [1, 2])


@pytest.mark.parametrize(
    "names", [("x/b.JPG", "y/a.png"), ("b.JPG", "a.png"), ("b", "a"), (r"C:\x\b.jpg", "/y/a.png")]
)
def test_pictures_join_by_file_name(given, names):
    table = pl.DataFrame({"path": ["y/a.png", "x/b.JPG", "x/c.jpg"]})
    labels = pl.DataFrame({"image": names, "label": ["cat", "dog"]})
    assert given(table, labels, pictures=["path"]).by_row == {0: "dog", 1: "cat"}


def test_the_identifier_is_no_feature(cli, blobs):
    table = blobs().with_columns(key=pl.int_range(60) / 2 + 0.25)
    table.drop("label").write_csv("in.csv")
    table["key", "label"].reverse().write_csv("y.csv")
    summary = cli.summary("label", "in.csv", "--labels", "y.csv", "--id-column", "key")
    assert (summary["left_out"], summary["classes"][0]["given"]) == ({"key": "identifier"}, 3)


def test_labels_that_pandas_saved_with_their_index_fit_an_array(cli, blobs):
    np.save("X.npy", blobs()["x", "y"].to_numpy())
    blobs()["label"].to_pandas().to_csv("y.csv")
    labels = cli.table("label", "X.npy", "--labels", "y.csv")["predicted_label"]
    assert labels.to_list() == ["cat", "dog"] * 30


@pytest.mark.parametrize("told", [[], ["--id-column", "sample"]])
def test_identifiers_beside_an_array_reach_the_form_and_the_output(cli, blobs, told):
    np.save("X.npy", blobs()["x", "y"].to_numpy())
    ids = [f"{row:03}" for row in range(60, 0, -1)]
    pl.DataFrame({"sample": ids, "label": blobs()["label"]}).write_csv("y.csv")
    options = ["X.npy", "--labels", "y.csv", *told]
    assert cli.table("label", *options)["sample"].to_list() == ids
    form = cli.table("suggest", *options)
    assert form["sample"].to_list() == [ids[int(row) - 1] for row in form["row"]]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet", "jsonl"])
def test_a_form_of_the_first_release_loads(given, kind):
    """Each table has twelve rows, and the first two have empty ones among them."""
    form = pl.read_csv(
        RELEASED / f"form-of-{kind}.csv", separator=";" if kind == "csv" else ",", infer_schema=False
    )
    form = form.with_columns(label="n" + pl.col("row"))
    empty = {"csv": [1, 6], "xlsx": [1]}.get(kind, [])
    rows = [row for row in range(12 + len(empty)) if row not in empty]
    expected = {row: f"n{number}" for number, row in enumerate(rows, 1)}
    assert given(RELEASED / f"table.{kind}", form).by_row == expected
    if kind != "jsonl":  # whose records are now several columns, so that its cells have to vouch for it
        assert given(RELEASED / f"table.{kind}", form["row", "label", "row_check"]).by_row == expected
    with pytest.raises(InputError, match="belongs to other data"):
        given(pl.DataFrame({"x": range(50, 70)}), form)


@pytest.mark.parametrize("flag", ["--label-column", "--id-column"])
def test_a_missing_column_is_refused_with_the_flag_that_names_it(cli, flag):
    pl.DataFrame({"x": [0, 9], "label": ["cat", "dog"]}).write_csv("pets.csv")
    refusal = cli.refusal("label", "pets.csv", flag, "tail")
    assert f"Pass {flag}." in refusal
    assert "`" not in refusal


CUSTOMERS = pl.DataFrame(
    {"customer": [f"C{n}" for n in (3, 1, 2, 0)], "site": "web", "x": [0.5, 1.5, 2.5, 3.5]}
)
BY_CUSTOMER = {3: "a", 1: "b", 2: "c", 0: "d"}


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Kunde", {}),
        ("CUSTOMER", {}),
        ("Kunde", {"id_column": "Kunde"}),
        ("Kunde", {"id_column": "customer"}),
    ],
)
def test_an_identifier_joins_under_any_name(given, header, options):
    labels = pl.DataFrame({header: ["C0", "C1", "C2", "C3"], "site": "web", "label": list("abcd")})
    for columns in (labels, labels.drop("site")):
        found = given(CUSTOMERS, columns, **options)
        assert (found.by_row, found.identifiers.width) == (BY_CUSTOMER, 0)
    assert given(CUSTOMERS, labels[:2], **options).by_row == {3: "a", 1: "b"}


def test_identifiers_that_may_not_be_the_same_are_asked_about(given):
    table = CUSTOMERS.with_columns(customer=pl.Series([13, 11, 12, 10]))
    labels = "client,label\n10,a\n11,b\n12,c\n13,d\n"
    with pytest.raises(InputError, match=r"'client' of labels1.csv may hold the 'customer'"):
        given(table, labels)
    assert given(table, labels, id_column="customer").by_row == BY_CUSTOMER
    assert given(table.sort("customer"), labels).by_row == dict(enumerate("abcd"))
    with pytest.raises(InputError, match=r"'client_id' of labels1.csv does not match 'customer'"):
        given(CUSTOMERS, labels.replace("client", "client_id"))


def test_numbers_from_one_under_a_name_are_no_saved_index(given):
    table = pl.DataFrame({"customer_id": [3, 1, 2], "x": 0.5})
    with pytest.raises(InputError, match=r"'Kunde' of labels1.csv may hold the 'customer_id'"):
        given(table, "Kunde,label\n1,a\n2,b\n3,c\n")
    assert given(table, ",label\n1,a\n2,b\n3,c\n").by_row == dict(enumerate("abc"))


def test_texts_join_under_another_name_though_one_repeats(given):
    texts = ["it broke", "thank you", "where is it", "thank you", "a refund please"]
    table = pl.DataFrame({"text": texts})
    labels = pl.DataFrame({"sentence": texts, "label": ["a", None, "b", None, "c"]})
    assert given(table, labels).by_row == given(table, labels.reverse()).by_row == {0: "a", 2: "b", 4: "c"}


def test_an_identifier_that_the_other_cells_contradict_is_asked_about(given):
    table = pl.DataFrame({"id": [1, 2, 3], "x": [2.5, 0.5, 1.5]})
    labels = "id,x,label\n1,0.5,a\n2,1.5,b\n"
    with pytest.raises(InputError, match=r"'id' names one row of in.csv and the other cells name another"):
        given(table, labels)
    assert given(table, labels, id_column="id").by_row == {0: "a", 1: "b"}


def test_many_labels_without_a_row_stop_the_run(given):
    table = pl.DataFrame({"id": [f"r{row}" for row in range(12)], "x": 0.5})
    labels = table.select("id", label=pl.lit("a"))
    assert given(table[2:], labels).lost == {"labels1.csv": 2}
    with pytest.raises(InputError, match="lacks 3 of its 12 rows"):
        given(table[3:], labels)
    assert given(table[3:], labels, skip_unmatched=True).lost == {"labels1.csv": 3}


def test_row_numbers_count_empty_rows(given):
    table = "x,y\n1,1\n\n2,2\n3,3\n"
    with pytest.raises(InputError, match="labels row 2, which is empty"):
        given(table, "row,label\n2,a\n")
    found = given(table, "row,label\n3,a\n")
    assert found.by_row == {2: "a"}
    assert "labels1.csv were taken to count empty rows" in found.keyed.table.notes[-1]


def test_a_feature_named_class_is_asked_about(given):
    table = TABLE.with_columns(pl.Series("class", ["first", "second"] * 3))
    with pytest.raises(InputError, match="'class' may be a feature"):
        given(table, "id,label\n10,died\n")
    assert given(table, "id,label\n10,died\n", column="label").by_row == {3: "died"}
    assert given(table, "id,label\n10,first\n").n_changed == 1


def test_a_rejected_or_ignored_label_is_none(given):
    lines = [("a", "cat", "accept"), ("A", "cat", "reject"), ("A", "dog", "accept"), ("10", "emu", "reject")]
    export = pl.DataFrame([*lines, ("11", "cat", "ignore")], ["id", "label", "answer"], orient="row")
    export.write_ndjson("export.jsonl")
    found = given(TABLE, Path("export.jsonl"))
    assert found.by_row == {1: "cat", 2: "dog"}
    assert (found.labels.classes.tolist(), found.labels.skipped.tolist()) == (["cat", "dog"], [4])
    with pytest.raises(InputError, match="seems to reject some of its labels"):
        given(Path("export.jsonl"))


def test_a_list_of_one_label_is_that_label(given):
    pl.DataFrame({"x": range(4), "label": [["café"], [], ['a "b"'], ["café"]]}).write_ndjson("in.jsonl")
    assert given(Path("in.jsonl")).by_row == {0: "café", 2: 'a "b"', 3: "café"}
    table = pl.DataFrame({"x": range(4), "label": ["['a']", "[]", "a", "[UNK]"]})
    assert given(table).by_row == {0: "a", 2: "a", 3: "[UNK]"}
