"""Version 0.2's store, which did not record the columns that its keys cover."""

import sqlite3

ENTRIES = "SELECT step, action, label, former, row - 1, row_check, asked, NULL FROM history"


def add_coverage(database: sqlite3.Connection) -> None:
    """Give its history the column that later stores have."""
    database.execute("ALTER TABLE history ADD COLUMN coverage INTEGER")
