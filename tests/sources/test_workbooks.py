"""Workbooks from any program are read, and come back whole with the new columns."""

import re
import zipfile
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from peakspread.errors import InputError
from peakspread.sources.files import write_form

ROWS = [["x", "y", "label"], [1, 1.5, "cat"], [2, 2.5, None], [3, 3.5, "dog"]]
SHEET = "xl/worksheets/sheet1.xml"


def save(rows=ROWS, **other_sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, content in {"Data": rows, **other_sheets}.items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
    book.save("in.xlsx")
    return book


def parts_of(name):
    with zipfile.ZipFile(name) as archive:
        return {part: archive.read(part) for part in archive.namelist()}


def edit(change):
    parts = parts_of("in.xlsx")
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, change(part, content.decode()))


def values(name, **options):
    return [list(row) for row in openpyxl.load_workbook(name, **options).active.values]


def test_the_output_is_a_copy_with_new_columns(files):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet, bold = book.add_worksheet("North"), book.add_format({"bold": True})
        sheet.write("A1", "Pets")
        sheet.write_row("A3", ["x", "twice", "label"], bold)
        for row in (4, 5, 7):
            sheet.write_row(f"A{row}", [row, None, "cat"])
            sheet.write_formula(f"B{row}", f"=2*A{row}", None, 2 * row)
        sheet.write_blank("D4", None, bold)
        sheet.write_blank("G4", None, bold)
        sheet.write_comment("A4", "weighed twice")
        sheet.autofilter("A3:C7")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=North!$A$4:$A$7"})
        book.add_worksheet("Notes").insert_chart("A1", chart)
    assert files.read("in.xlsx").rows() == [(4, 8, "cat"), (5, 10, "cat"), (None,) * 3, (7, 14, "cat")]
    files.copy("in.xlsx", "out.xlsx", {"class": ["=a()", "b", None, "c"], "sure": [1.0, 0.25, None, 0.5]})

    before, after = parts_of("in.xlsx"), parts_of("out.xlsx")
    assert [part for part in before if before[part] != after[part]] == [SHEET]
    assert [row[:5] for row in values("out.xlsx")[2:]] == [
        ["x", "twice", "label", "class", "sure"],
        [4, "=2*A4", "cat", "=a()", 1],
        [5, "=2*A5", "cat", "b", 0.25],
        [None] * 5,
        [7, "=2*A7", "cat", "c", 0.5],
    ]
    assert files.read("out.xlsx")["twice"].to_list() == [8, 10, None, 14]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["D4"].data_type, sheet["D3"].font.b, sheet["G4"].font.b) == ("s", True, True)
    assert (sheet["A4"].comment.text, sheet.auto_filter.ref) == ("weighed twice", "A3:E7")


def test_an_excel_table_takes_in_the_new_columns(files):
    with xlsxwriter.Workbook("in.xlsx") as book:
        columns = [{"header": name} for name in ROWS[0]]
        book.add_worksheet().add_table("B2:D5", {"data": ROWS[1:], "columns": columns})
    [table] = openpyxl.load_workbook(files.copy("in.xlsx", "out.xlsx")).active.tables.values()
    assert (table.ref, table.autoFilter.ref, table.column_names) == ("B2:E5", "B2:E5", [*ROWS[0], "new"])


def test_a_workbook_with_macros_keeps_its_ending(files):
    save()
    kinds = ("openxmlformats-officedocument.spreadsheetml.sheet.main", "ms-excel.sheet.macroEnabled.main")
    edit(lambda part, text: text.replace(*kinds))
    assert files.read(files.copy("in.xlsx", "out.xlsm")).shape == (3, 4)
    with pytest.raises(InputError, match=r"must end with \.xlsm"):
        files.copy("out.xlsm", "out.xlsx")


def strict(part, text):
    text = text.replace("schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml")
    return text.replace(
        "schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"
    )


def prefixed(part, text):
    return re.sub(r"<(/?)(\w)", r"<\1x:\2", text).replace("xmlns=", "xmlns:x=") if part == SHEET else text


@pytest.mark.parametrize(
    "change",
    [
        strict,
        prefixed,
        lambda part, text: text.replace("</fills>", "<fill/></fills>"),
        lambda part, text: re.sub(r"<(fonts|fills|borders|cellStyles).*</\1>", "", text),
        lambda part, text: text.replace('ref="A1:C4"', 'ref="A1"'),
        lambda part, text: re.sub(r' r="[A-Z]?\d+"', "", text),
    ],
)
def test_workbooks_as_other_programs_write_them(files, change):
    save()
    edit(change)
    assert files.read("in.xlsx").rows() == [tuple(row) for row in ROWS[1:]]
    assert files.read(files.copy("in.xlsx", "out.xlsx")).rows() == [(*row, "yes") for row in ROWS[1:]]


def test_each_column_gets_the_type_of_its_cells(files):
    day, noon = date(2024, 1, 31), datetime(2024, 1, 31, 12)
    save([["a", "b", "c", "d", "e", "f"], [7, day, day, True, "007", "#N/A"], [8, day, noon, False, 7, 0.5]])
    assert files.read("in.xlsx").rows() == [
        (7, day, datetime(2024, 1, 31), True, "007", None),
        (8, day, noon, False, "7", 0.5),
    ]


def test_the_first_visible_table_is_read_unless_a_sheet_is_named(files):
    book = save([["About"], ["this"]], Hidden=ROWS[:2], One=ROWS[:3], Two=ROWS)
    book["Hidden"].sheet_state = "hidden"
    book.save("in.xlsx")
    assert files.read("in.xlsx").height == 2
    assert files.read(files.copy("in.xlsx", "out.xlsx", sheet="two"), sheet="Two").shape == (3, 4)
    assert "One, Two" in str(files.refusal("in.xlsx", sheet="Three"))


def test_a_list_of_labels_keeps_its_last_empty_rows(files):
    save([["a"], ["b"], [""], [""]])
    assert files.read("in.xlsx", header_row=0).height == 2
    assert files.read("in.xlsx", header_row=0, keep_empty_rows=True).height == 4


def test_a_merged_cell_counts_for_each_of_its_rows(files):
    book = save([["Pets"], *ROWS])
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C3:C4")
    book.save("in.xlsx")
    assert files.read("in.xlsx")["label"].to_list() == ["cat", "cat", "dog"]


def test_a_formula_without_a_real_result_is_refused(files):
    save([["=TODAY()"], *ROWS])
    assert files.read("in.xlsx").height == 3
    save([*ROWS, [1, "=1+1", None]])
    assert "Cell B5 of in.xlsx has a formula" in str(files.refusal("in.xlsx"))
    with xlsxwriter.Workbook("in.xlsx") as book:  # which stores 0 for each
        sheet = book.add_worksheet()
        for at, row in enumerate([["x", "twice"], [1, "=2*A2"], [2, "=2*A3"]]):
            sheet.write_row(at, 0, row)
    assert "Cell B2 of in.xlsx has a formula" in str(files.refusal("in.xlsx"))
    edit(lambda part, text: text.replace(' fullCalcOnLoad="1"', ""))
    assert files.read("in.xlsx")["twice"].to_list() == [0, 0]


def test_escapes_are_read(files):
    save()
    edit(lambda part, text: text.replace("cat", "a_x000D_\nb").replace("dog", "_x005F_x0041_"))
    assert files.read("in.xlsx")["label"].to_list() == ["a\r\nb", None, "_x0041_"]


PIECES = [
    "a",
    " ",
    "\r",
    "\n",
    "\0",
    "\x1b",
    "\uffff",
    "_x0041_",
    "_",
    "=",
    "<r>",
    "&",
    "😀",
]


@settings(derandomize=True, deadline=None, max_examples=8, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), min_size=20, max_size=20))
def test_any_text_survives_a_fresh_workbook_and_a_copy(files, texts):
    texts = [*texts, "<r></r></is><f>1+1</f><is><r></r>"]
    pl.DataFrame({"n": range(21), "text": texts}).write_parquet("in.parquet")
    files.copy(files.copy("in.parquet", "fresh.xlsx"), "copy.xlsx", {"again": texts})
    result = files.read("copy.xlsx")
    assert result["text"].to_list() == result["again"].to_list() == texts
    assert b"<f>" not in parts_of("copy.xlsx")[SHEET]


def test_values_beyond_excel_become_text(files):
    pairs = {
        "whole": [10**15 - 1, 10**15 + 1],
        "decimal": [Decimal("1.50"), Decimal("12345678901234.56")],
        "day": [date(1900, 3, 1), date(1899, 12, 31)],
        "moment": [datetime(2024, 1, 2, 3, 4), datetime(1850, 1, 2, 3, 4)],
        "float": [0.5, float("inf")],
        "zoned": [None, datetime(2024, 1, 2, tzinfo=UTC)],
        "hour": [time(9, 30), None],
    }
    pl.DataFrame(pairs).write_parquet("in.parquet")
    _, within, beyond = values(files.copy("in.parquet", "out.xlsx"))
    assert within[:-1] == [10**15 - 1, 1.5, datetime(1900, 3, 1), pairs["moment"][0], 0.5, None, time(9, 30)]
    assert beyond[:-2] == [str(pair[1]) for pair in pairs.values()][:-1]


def test_a_date_before_year_1_is_written_as_text(files):
    pl.DataFrame({"day": [-800_000, 0]}).cast(pl.Date).write_parquet("in.parquet")
    assert [row[0] for row in values(files.copy("in.parquet", "out.xlsx"))][1:] == [
        "-0221-09-04",
        "1970-01-01",
    ]


def test_only_plain_numbers_of_a_csv_file_become_numbers(files):
    files.parse("price,code,card,exact,note\n1.50,007,1234567890123456,12345678901234.5678,=1+1\n")
    cells = openpyxl.load_workbook(files.copy("in.csv", "out.xlsx")).active[2][:5]
    assert [cell.value for cell in cells] == [1.5, "007", "1234567890123456", "12345678901234.5678", "=1+1"]
    assert (cells[0].number_format, cells[4].data_type) == ("0.00", "s")


def test_what_a_sheet_cannot_hold_is_refused(files, monkeypatch):
    files.parse(f"x,note\n1,{'a' * 40_000}\n2,b\n")
    with pytest.raises(InputError, match="Row 1 has a text that Excel cannot hold"):
        files.copy("in.csv", "out.xlsx")
    monkeypatch.setattr("peakspread.sources.files.excel.fresh.MAX_ROWS", 1)
    with pytest.raises(InputError, match="holds 1 rows"):
        files.copy("in.csv", "out.xlsx")


def test_a_form_has_a_drop_down_and_no_formula(files):
    cells = pl.DataFrame({"note": ["=1+1", "b"], "label": [None, None]})
    write_form(Path("form.xlsx"), "form.xlsx", cells, choices={"label": ["a, b", "=c()"]})
    form, listing = openpyxl.load_workbook("form.xlsx")
    [rule] = form.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == ("B2:B3", f"'{listing.title}'!$A$1:$A$2")
    assert [(cell.value, cell.data_type) for cell in listing["A"]] == [("a, b", "s"), ("=c()", "s")]
    assert (form["A2"].data_type, listing.sheet_state) == ("s", "hidden")
    assert files.read("form.xlsx").rows() == cells.rows()
