"""A table of a SQLite database."""

import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath

import polars as pl
import pytest

from peakspread.sources.files import open_table
from peakspread.sources.files.sqlite import address_of


def database(script):
    with closing(sqlite3.connect("my #1?.db")) as connection:
        connection.executescript(script)
    return Path("my #1?.db")


def test_a_database_table_is_read_in_order_and_left_unchanged(files):
    path = database('''
        CREATE TABLE "my ""pets""" (id INTEGER PRIMARY KEY AUTOINCREMENT, "a b" REAL, mixed, photo, label);
        CREATE INDEX backwards ON "my ""pets""" ("a b", mixed, photo, label);
        INSERT INTO "my ""pets""" VALUES (1, 9, 'x', x'ff', NULL), (2, 0.5, 7, NULL, NULL);
    ''')
    before = path.read_bytes()
    cells = files.read(path)
    assert cells.columns == ["id", "a b", "mixed", "photo", "label"]
    assert cells.rows() == [(1, 9.0, "x", b"\xff", None), (2, 0.5, "7", None, None)]
    assert (path.read_bytes(), list(Path().iterdir())) == (before, [path])


def test_one_of_several_tables_must_be_named(files):
    path = database("""
        CREATE TABLE a (x); CREATE TABLE Pets (y); INSERT INTO Pets VALUES (1), (2);
        CREATE VIEW big AS SELECT y FROM Pets WHERE y > 1;
    """)
    assert files.refusal(path).options == ("table",)
    assert "Choose one of a, Pets, big" in str(files.refusal(path, table="a; DROP TABLE a"))
    assert files.read(path, table="pets").rows() == [(1,), (2,)]
    assert files.read(path, table="big").rows() == [(2,)]


def test_a_view_keeps_cells_that_differ_from_the_declared_type(files):
    path = database("""
        PRAGMA encoding = 'UTF-16';
        CREATE TABLE a (x INTEGER); INSERT INTO a VALUES (1);
        CREATE TABLE b (x TEXT PRIMARY KEY) WITHOUT ROWID; INSERT INTO b VALUES ('007'), ('é');
        CREATE VIEW both AS SELECT x FROM a UNION ALL SELECT x FROM b;
    """)
    assert files.read(path, table="both")["x"].to_list() == ["1", "007", "é"]
    assert files.read(path, table="b")["x"].to_list() == ["007", "é"]


def numbers(n_rows):
    values = ", ".join(f"({row}, 'fine')" for row in range(n_rows))
    return f"CREATE TABLE numbers (n, note); INSERT INTO numbers VALUES {values};"


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_commit_neither_shifts_the_rows_nor_has_to_wait(files, small_batches, journal):
    path = database(f"PRAGMA journal_mode = {journal}; {numbers(3000)}")
    with open_table(path) as table, closing(sqlite3.connect(path, timeout=0)) as writer:
        batches = table.batches()
        first = next(batches)
        with writer:
            writer.execute("DELETE FROM numbers WHERE n % 2 = 0")
        for one_pass in ([first, *batches], table.batches()):
            assert pl.concat(batch.cells for batch in one_pass)["n"].to_list() == list(range(3000))
    assert files.read(path).height == 1500


def test_a_cell_that_is_not_utf_8_is_read_and_its_row_is_named_once(files, small_batches):
    path = database(f"""{numbers(3000)}
        UPDATE numbers SET note = CAST(x'636166e9' AS TEXT) WHERE rowid IN (1200, 2900);
        UPDATE numbers SET note = 'größe' WHERE rowid = 1201;
    """)
    with open_table(path) as table:
        for _ in range(2):
            notes = pl.concat(table.column("note"))
            assert notes.gather([1198, 1199, 1200, 2899]).to_list() == ["fine", "café", "größe", "café"]
        [note] = table.notes[1:]
    assert note.startswith("Row 1,200, column 'note', is not UTF-8")


def test_a_path_that_starts_as_a_share_does_is_opened(files):
    path = database(numbers(3)).resolve()
    address = address_of(PurePosixPath(f"/{path}"), "ro")
    with closing(sqlite3.connect(address, uri=True)) as connection:
        assert connection.execute("SELECT count(*) FROM numbers").fetchone() == (3,)
