"""The labels that the user gave, in the table and in files beside it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.classes import Classes, Spellings, find_label_column
from peakspread.labels.label_files import LabelFile, read_label_file
from peakspread.labels.labels import Labels, make_labels
from peakspread.sources.files import Dialect, Sample, Table
from peakspread.sources.names import matching
from peakspread.stages.arrays import Array


class GivenLabels:
    """What the label column and the files of labels say."""

    def __init__(
        self,
        table: Table,
        column: str | None,
        sources: Sequence[str] = (),
        unlabeled: Sequence[str] | None = None,
        minus_one_is_class: bool = False,
    ) -> None:
        # With files of labels, --label-column may name a column that only they have.
        only_in_files = sources and column and not matching([column], table.columns)
        self.column = None if only_in_files else find_label_column(table.columns, column)
        self._own = Spellings(
            table.column(self.column) if self.column else [], unlabeled, not minus_one_is_class
        )
        self.n_rows = self._own.counts.total() if self.column else table.count_rows()
        if self.n_rows == 0:
            raise InputError(f"{table.name} has no rows.")
        self.files = [
            read_label_file(source, self.column or column, self.n_rows, table.dialect or Dialect())
            for source in sources
        ]
        spellings = [Spellings([file.labels], unlabeled, not file.numbered) for file in self.files]
        self.classes = Classes([self._own, *spellings])
        pairs = list(zip(self.files, spellings, strict=True))
        self.blanks = sum((cells.blanks() for file, cells in pairs if not file.numbered), self._own.blanks())
        self._from_files = [self._labeled(file, cells) for file, cells in pairs]
        self.labels = self._merged(table)
        for file in self.files:
            rows = np.unique(file.rows)
            file.verify(Sample(rows, table.gather(rows).drop(self.column or [])), table.name)

    def _merged(self, table: Table) -> Labels:
        rows, codes, start = [], [], 0
        for cells in table.column(self.column or table.columns[0]):
            found = self._codes(start, cells)
            rows.append(start + np.flatnonzero(found >= 0))
            codes.append(found[found >= 0])
            start += len(cells)
        names = self.classes.names
        classes = np.array(names, object if names and isinstance(names[0], str) else None)
        return make_labels(np.concatenate(rows), np.concatenate(codes), classes)

    def _labeled(self, file: LabelFile, spellings: Spellings) -> tuple[str, Array, Array]:
        codes = self.classes.codes(file.labels, spellings)
        order = np.flatnonzero(codes >= 0)
        order = order[np.argsort(file.rows[order], kind="stable")]
        return file.name, file.rows[order], codes[order]

    def _codes(self, start: int, cells: pl.Series) -> Array:
        """Each row's given class, or -1."""
        size = len(cells)
        codes = self.classes.codes(cells, self._own) if self.column else np.full(size, -1)
        for name, rows, given in self._from_files:
            inside = slice(*np.searchsorted(rows, [start, start + size]))
            at, new = rows[inside] - start, given[inside]
            codes[at] = np.where(codes[at] < 0, new, codes[at])
            if len(clashes := np.flatnonzero(codes[at] != new)):
                row, names = at[clashes[0]], self.classes.names
                raise InputError(
                    f"Row {start + row + 1:,} is labeled {names[new[clashes[0]]]!r} in {name} and also "
                    f"{names[codes[row]]!r}. Remove one of the two."
                )
        return codes
