"""The labels that the user gave, in the table and in files beside it."""

from collections.abc import Sequence

import numpy as np

from peakspread.labels.classes import Classes, Spellings, find_label_column
from peakspread.labels.label_files import LabelFile, read_label_file
from peakspread.sources.files import Batch, Dialect, Table
from peakspread.sources.names import matching
from peakspread.stages.arrays import Array


class GivenLabels:
    """Counted in one pass over the label column, then read again with each batch."""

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
            raise ValueError(f"{table.name} has no rows.")
        self.files = [
            read_label_file(source, self.column or column, self.n_rows, table.dialect or Dialect())
            for source in sources
        ]
        spellings = [Spellings([file.labels], unlabeled, not file.numbered) for file in self.files]
        self.classes = Classes([self._own, *spellings])
        pairs = list(zip(self.files, spellings, strict=True))
        self.blanks = sum((cells.blanks() for file, cells in pairs if not file.numbered), self._own.blanks())
        self._from_files = [self._labeled(file, cells) for file, cells in pairs]

    def _labeled(self, file: LabelFile, spellings: Spellings) -> tuple[str, Array, Array]:
        codes = self.classes.codes(file.labels, spellings)
        order = np.flatnonzero(codes >= 0)
        order = order[np.argsort(file.rows[order], kind="stable")]
        return file.name, file.rows[order], codes[order]

    def codes(self, batch: Batch) -> Array:
        """Each row's given class, or -1."""
        size = batch.cells.height
        codes = self.classes.codes(batch.cells[self.column], self._own) if self.column else np.full(size, -1)
        for name, rows, given in self._from_files:
            inside = slice(*np.searchsorted(rows, [batch.start, batch.start + size]))
            at, new = rows[inside] - batch.start, given[inside]
            codes[at] = np.where(codes[at] < 0, new, codes[at])
            if len(clashes := np.flatnonzero(codes[at] != new)):
                row, names = at[clashes[0]], self.classes.names
                raise ValueError(
                    f"Row {batch.start + row + 1:,} is labeled {names[new[clashes[0]]]!r} in {name} and also "
                    f"{names[codes[row]]!r}. Remove one of the two."
                )
        return codes
