from pathlib import Path

import polars as pl
import pytest

from peakspread.errors import InputError
from peakspread.sources.files import ReadOptions, open_table, write_table


class Files:
    """Reads and writes tables in an empty folder, with no model between."""

    def read(self, source, **options):
        with open_table(source, ReadOptions(**options)) as table:
            return pl.concat(batch.cells for batch in table.batches())

    def parse(self, text, name="in.csv", **options):
        Path(name).write_text(text, "utf-8", newline="")
        return self.read(name, **options)

    def refusal(self, source, **options):
        with pytest.raises(InputError) as caught:
            self.read(source, **options)
        assert "--" not in str(caught.value)
        return caught.value

    def copy(self, source, target, added=None, **options):
        """Write `source` to `target`, with the columns `added` or else a constant one."""
        with open_table(source, ReadOptions(**options)) as table:
            new = pl.DataFrame(added or {"new": ["yes"] * table.count_rows()})
            parts = ((cells, new[start : start + cells.height]) for start, cells in table.batches())
            write_table(Path(target), target, table, parts)
        return target


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return Files()
