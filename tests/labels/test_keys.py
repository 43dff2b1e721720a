"""Forms and stores find their rows again after the table has changed."""

import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from peakspread.labels.keys import Coverage, KeyedTable
from peakspread.labels.ledger import Ledger
from peakspread.labels.locating import locate
from peakspread.labels.released import keys_1
from peakspread.labels.store import LabelStore
from peakspread.sources.files import open_table
from peakspread.sources.table import MemoryTable

TYPED = pl.DataFrame(
    {
        "n": [7, None],
        "x": pl.Series([0.1, -0.0], dtype=pl.Float32),
        "serial": [12345678901234567, 12345678901234568],
        "day": [date(2024, 1, 31), None],
        "at": [datetime(2024, 1, 31, 9, 30), datetime(2024, 1, 31, 9, 30, 0, 500_000)],
        "ok": [True, False],
        "word": ["Crème  brûlée", None],
        "vector": [[0.5, 1e-7], None],
    }
)
AS_TEXT = pl.DataFrame(
    {
        "Word": [" crème brûlée", ""],
        "N": ["7.0", "NA"],
        "x": ["0,1", "0"],
        "serial": ["12345678901234567", "12345678901234568"],
        "day": ["2024-01-31 00:00:00", None],
        "at": ["2024-01-31T09:30:00", "2024-01-31 09:30:00.5"],
        "ok": ["TRUE", "False"],
        "vector": ["[0.5, 1e-07]", None],
    }
)


ROWS = np.arange(0, 40, 4)


def keyed(cells, **options):
    table = cells if not isinstance(cells, pl.DataFrame) else MemoryTable("table", cells)
    return KeyedTable(table, table.count_rows(), **options)


def keys_of(table, rows):
    keys = table.key_texts(table.table.pick(rows))
    return pl.Series(keys), pl.Series([table.coverage.text()] * len(keys)), rows


def found(before, after, rows=ROWS, **options):
    return locate(keyed(after, **options), *keys_of(keyed(before, **options), rows)).tolist()


def people(identifier=None):
    draws = np.random.default_rng(0)
    cells = pl.DataFrame(
        {
            "income": draws.uniform(1_000, 9_000, 40).round(2),
            "share": draws.uniform(size=40),
            "town": draws.choice(["Ayr", "Oban"], 40),
            "seen": [datetime(2024, 1 + row % 12, 1 + row % 28, 9, row, 30) for row in range(40)],
        }
    )
    identifiers = {"words": [f"P{row}" for row in range(40)], "numbers": range(1, 41)}
    return cells.with_columns(id=pl.Series(identifiers[identifier])) if identifier else cells


def test_keys_are_the_same_in_every_format_and_release():
    assert keys_1.row_digests(TYPED).tolist() == [0xEB527F07AB95F00E, 0xAC32E719F64432F9]
    assert keys_1.row_digests(AS_TEXT).tolist() == keys_1.row_digests(TYPED).tolist()
    coverage = Coverage("word", TYPED.drop("word").columns, 0).text()
    assert coverage == "958ec--b49814f586e4ba3a27d0db48e16aa7e5154"
    for cells in (TYPED, AS_TEXT):
        keys = keyed(cells).keys(cells, Coverage.parse(coverage, cells.columns))
        assert keys.texts() == [
            "m5f0efcabaf742ae0153b85b2c320d65956bc53577308c2a1",
            "m0000000000000000d25d8bcfe2904c12001f13500586d200",
        ]


def test_every_cell_and_its_column_count():
    changed = [TYPED.with_columns(pl.col(name).reverse())[0] for name in TYPED.columns]
    changed += [TYPED.rename({"n": "x", "x": "n"})[0], TYPED.with_columns(pl.col("vector").list.reverse())[0]]
    coverage = Coverage(None, TYPED.columns, 0)
    assert len({keyed(row).keys(row, coverage).content[0] for row in [TYPED[0], *changed]}) == 1 + len(
        changed
    )


@pytest.mark.parametrize("identifier", [None, "words", "numbers"])
@pytest.mark.parametrize(
    "change",
    [
        pl.lit("new").alias("first"),
        pl.col("seen").dt.strftime("%m/%d/%Y %H:%M:%S"),
        pl.col("seen").dt.strftime("%d.%m.%Y %H:%M:%S"),
        pl.col("income").map_elements("${:,.2f}".format, pl.String),
        pl.col("income").map_elements(lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")), pl.String),
        pl.col("share").cast(pl.Float32),
        pl.col("town").str.to_uppercase(),
    ],
)
def test_a_new_column_or_notation_and_a_new_order_lose_nothing(identifier, change):
    cells = people(identifier)
    later = cells.with_columns(change).reverse()
    assert found(cells, later.select(reversed(later.columns))) == (39 - ROWS).tolist()


@pytest.mark.parametrize("identifier", [None, "numbers"])
def test_rows_stay_when_a_spreadsheet_drops_digits_or_a_column_goes(identifier):
    cells = people(identifier)
    saved = cells.with_columns(pl.col("share").round(7), pl.col("seen").dt.strftime("%m/%d/%y %H:%M"))
    assert found(cells, saved) == found(cells, cells.drop("town")) == ROWS.tolist()
    assert found(cells, saved.reverse()) == found(cells, cells.drop("town").reverse()) == (39 - ROWS).tolist()


def test_the_columns_that_are_left_must_tell_the_rows_apart():
    cells = people().select("income", source=pl.lit("web"))
    assert found(cells, cells.rename({"income": "pay"})[1:]) == [-1] * 10


@pytest.mark.parametrize("identifier", ["words", "numbers"])
def test_an_identifier_finds_a_row_that_was_corrected(identifier):
    cells = people(identifier)
    assert found(cells, cells.with_columns(pl.col("income") * 2).reverse()) == (39 - ROWS).tolist()


@pytest.mark.parametrize("identifier", ["words", "numbers"])
def test_other_data_with_the_same_identifiers_takes_the_users_word(identifier):
    cells = people(identifier)
    other = cells.with_columns(pl.col("income", "share") / 2, pl.col("seen").reverse())
    assert found(cells, other) == [-1] * 10
    assert found(cells, other, id_column="id") == ROWS.tolist()


@pytest.mark.parametrize("identifier", ["words", "numbers"])
def test_a_value_that_all_rows_share_confirms_no_identifier(identifier):
    cells = people(identifier).select("id", "income", source=pl.lit("web"))
    assert found(cells, cells.with_columns(pl.col("income") + 1)) == [-1] * 10


@pytest.mark.parametrize("name", ["id", "Unnamed: 0"])
@pytest.mark.parametrize("options", [{}, {"id_column": "id"}])
def test_rows_that_were_numbered_anew_keep_their_labels(name, options):
    cells = people().with_row_index(name)
    later = people().filter(pl.int_range(40) != 8).reverse().with_row_index(name)
    assert found(cells, later, **options) == [39 - row - (row < 8) if row != 8 else -1 for row in ROWS]


def test_the_number_of_a_deleted_row_does_not_pass_its_label_on():
    later = people().filter(pl.int_range(40) != 36).with_row_index("id")
    assert found(people().with_row_index("id"), later) == [*ROWS[:-1], -1]


def test_a_deleted_row_does_not_pass_its_label_to_a_twin():
    cells = people("words")["id", "town"]
    assert found(cells, cells[5:]) == [-1, -1, *(ROWS[2:] - 5)]


def test_keys_of_an_identifier_alone_fit_no_table_without_it():
    cells = people("words").select("id")
    assert found(cells, people()) == [-1] * 10
    assert found(cells, cells.rename({"id": "barcode"}).reverse()) == (39 - ROWS).tolist()


def test_pictures_are_known_by_their_content(tmp_path):
    def album():
        with open_table(tmp_path) as table:
            return keyed(table)

    for shade in range(6):
        Image.new("L", (4, 4), shade).save(tmp_path / f"p{shade}.png")
    keys = keys_of(album(), np.array([0, 1, 4]))
    for shade in range(5):
        (tmp_path / f"p{shade + 1}.png").replace(tmp_path / f"p{shade}.png")
    assert locate(album(), *keys).tolist() == [-1, 0, 3]
    (tmp_path / "sorted").mkdir()
    (tmp_path / "p0.png").replace(tmp_path / "sorted" / "z.png")
    assert locate(album(), *keys).tolist() == [-1, 4, 2]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 5), min_size=1, max_size=12), st.lists(st.integers(0, 9)), st.randoms())
def test_twins_stay_apart_after_growth_and_shuffling(values, added, random):
    hints = np.array(random.sample(range(len(values)), 1 + len(values) // 2))
    later = random.sample(values + added, len(values + added))
    rows = found(pl.DataFrame({"x": values}), pl.DataFrame({"x": later, "label": "a"}), hints)
    assert [later[row] for row in rows] == [values[hint] for hint in hints]
    assert len(set(rows)) == len(hints)


def test_a_released_key_knows_a_picture_by_its_innermost_folder(tmp_path):
    cells = pl.DataFrame({"file": ["cat/young/a.png", "dog/b.png"], "folder": ["young", "dog"]})
    for file in cells["file"]:
        (tmp_path / file).parent.mkdir(parents=True)
        Image.new("L", (4, 4)).save(tmp_path / file)
    keys = [f"k{digest:016x}" for digest in keys_1.row_digests(cells)]
    with open_table(tmp_path) as table:
        assert keys_1.locate(keyed(table), keys, np.array([1, 0])).tolist() == [0, 1]


def test_a_released_store_gains_the_new_keys(tmp_path):
    released = Path(__file__).parent.parent / "released" / "0.2" / "labels"
    path = shutil.copy(released / "store.sqlite", tmp_path)
    cells = pl.read_csv(released / "table.csv", infer_schema=False)

    def labeled(cells, read_only):
        with closing(LabelStore(path, read_only)) as store:
            ledger = Ledger(store, keyed(cells, label_column="label"))
            if not read_only:
                ledger.renew_keys()
            return [
                (e.action, e.label, e.row is not None and cells[e.row, "pet_id"]) for e in ledger.entries()
            ]

    expected = labeled(cells, read_only=True)
    assert Path(path).read_bytes() == (released / "store.sqlite").read_bytes()
    assert labeled(cells, read_only=False) == expected
    later = cells.select(pl.lit("new").alias("first"), pl.all()).reverse()
    assert labeled(later.with_columns(pl.col("seen").str.to_date().dt.strftime("%m/%d/%Y")), True) == expected
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
