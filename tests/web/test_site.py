"""The page's fingerprint of its input, by which answers from before a change are refused."""

import sqlite3
from contextlib import closing

from peakspread.web.site import Site


def site_of(source):
    return Site(source, source.parent / "store", source.parent)


def test_a_commit_that_lies_in_the_write_ahead_log_counts_from_the_next_start(tmp_path):
    with closing(sqlite3.connect(tmp_path / "in.db")) as database:
        database.executescript("CREATE TABLE t (x); INSERT INTO t VALUES (1), (2); PRAGMA journal_mode = WAL")
        site = site_of(tmp_path / "in.db")
        assert site_of(tmp_path / "in.db").fingerprint == site.fingerprint
        database.executescript("DELETE FROM t WHERE x = 1")
        assert not site.has_changed()
        assert site_of(tmp_path / "in.db").fingerprint != site.fingerprint


def test_a_picture_that_is_renamed_in_a_subfolder_changes_the_input(tmp_path):
    (tmp_path / "cat").mkdir()
    (tmp_path / "cat" / "a.png").touch()
    site = site_of(tmp_path)
    (tmp_path / "notes.txt").touch()
    assert not site.has_changed()
    (tmp_path / "cat" / "a.png").rename(tmp_path / "cat" / "b.png")
    assert site.has_changed()
