from pathlib import Path

import numpy as np
import polars as pl
import pytest

from peakspread.labels.given import GivenLabels
from peakspread.sources.files import open_table


@pytest.fixture
def given(tmp_path, monkeypatch):
    """Read a table and files of labels. A frame or a text is first written to a file."""
    monkeypatch.chdir(tmp_path)

    def saved(name, content):
        if isinstance(content, Path):
            return str(content)
        Path(name).write_text(content.write_csv() if isinstance(content, pl.DataFrame) else content, "utf-8")
        return name

    def read(table, *files, column=None, **options):
        names = [saved(f"labels{at}.csv", file) for at, file in enumerate(files, 1)]
        with open_table(saved("in.csv", table)) as opened:
            found = GivenLabels(opened, column, names, **options)
        labels = found.labels
        found.by_row = dict(zip(labels.rows.tolist(), labels.classes[labels.codes].tolist(), strict=True))
        return found

    return read


@pytest.fixture
def pets():
    """Make 300 rows of three far-apart classes in turn, their truth, and labels on the first rows."""

    def make(names, marker=None, n_labeled=15):
        codes = np.arange(300) % 3
        X = 8 * np.eye(3)[codes] + np.random.default_rng(0).normal(size=(300, 3))
        truth = [names[code] for code in codes]
        return X, truth, truth[:n_labeled] + [marker] * (300 - n_labeled)

    return make
