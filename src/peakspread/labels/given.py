"""The labels that the user gave, in the table and in files beside it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.classes import Classes, LabelColumn, find_label_column
from peakspread.labels.identifiers import find_id_column, identifiers
from peakspread.labels.label_files import CHECK, ROW, LabelFile, read_label_file
from peakspread.labels.labels import Labels, make_labels, noting_typos
from peakspread.labels.placing import Placer
from peakspread.numerics.arrays import Array
from peakspread.sources.names import matching
from peakspread.sources.table import Table


class GivenLabels:
    """What the label column and the files of labels say. A later file corrects what came before it."""

    def __init__(
        self,
        table: Table,
        column: str | None,
        sources: Sequence[str] = (),
        unlabeled: Sequence[str] | None = None,
        *,
        classes: Mapping[Any, Any] | None = None,
        id_column: str | None = None,
        pictures: Sequence[str] = (),
        mostly_labeled: bool = False,
    ) -> None:
        """`pictures` are columns that name files. In a `mostly_labeled` table a minority of -1 is a class."""
        self.classes = classes
        # With files of labels, `column` may name one that only they have.
        only_in_files = sources and column and not matching([column], table.columns)
        self.column = None if only_in_files else find_label_column(table.columns, column)
        own = LabelColumn(table.column(self.column) if self.column else [])
        self.n_rows = own.counts.total() if self.column else table.count_rows()
        if self.n_rows == 0:
            raise InputError(f"{table.name} has no rows.")
        self.files = [
            read_label_file(source, table, self.column or column, self.n_rows) for source in sources
        ]
        self.identifiers = self._identifiers(table, id_column)
        self.id_columns = matching([id_column], table.columns) if id_column else []
        self.n_changed = 0  # labels that a later file corrected
        self.lost: dict[str, int] = {}  # for a file, its labels of rows that the table does not have
        columns = [own, *(LabelColumn([file.labels]) for file in self.files)]
        for cells in columns:
            cells.sort_out(self.n_rows, unlabeled, list(map(str, classes or ())), mostly_labeled)
        self.blanks = sum((c.blanks() for c in columns[1:] if c.counts.total() == self.n_rows), own.blanks())
        placer = Placer(table, self.n_rows, self.column, id_column, pictures)
        labels = self._merged(columns, Classes(columns, classes or ()), placer)
        self.labels = labels.within(classes) if classes else labels

    def _identifiers(self, table: Table, stated: str | None) -> pl.DataFrame:
        """Those that only a file with a line for each row has, as beside an array. Results carry them too."""
        for file in self.files:
            cells = file.others
            is_apart = not (matching([*table.columns, ROW], cells.columns) or table.image_columns)
            if cells.height >= self.n_rows and is_apart:
                distinct = [column.name for column in cells if column.n_unique() >= self.n_rows]
                names = matching([stated], cells.columns) if stated else identifiers(cells) or distinct[:1]
                if names:
                    return cells[: self.n_rows].select(names)
        if stated:
            find_id_column(stated, table.columns)
        return pl.DataFrame()

    def _merged(self, columns: list[LabelColumn], classes: Classes, placer: Placer) -> Labels:
        rows, codes = classes.of(columns[0])
        maybe_two = classes.in_two_cases(columns[0])
        audited = skipped = recent = np.empty(0, np.int64)
        found = [classes.of(cells) for cells in columns[1:]]
        used = [
            np.union1d(lines, f.skipped.arg_true()) for f, (lines, _) in zip(self.files, found, strict=True)
        ]
        placed = placer.place(self.files, used) if self.files else []
        placer.table.notes += [
            f"{file.name} gave no label: its column {file.labels.name!r} is empty, and no other is read."
            for file, lines in zip(self.files, used, strict=True)
            if not len(lines) and file.words(CHECK) is not None
        ]
        for at, (file, (lines, new)) in enumerate(zip(self.files, found, strict=True)):
            row_of = np.full(len(file.labels), -1)
            row_of[used[at]] = placed[at]
            if n_lost := int((row_of[lines] < 0).sum()):
                self.lost[file.name] = n_lost
            recent, new = _one_a_row(file, row_of[lines], new, classes.names)
            rows, codes = self._corrected(rows, codes, recent, new)
            audited = np.union1d(audited, row_of[file.audited.to_numpy()])
            skipped = np.union1d(skipped, row_of[file.skipped.to_numpy()])
            for spellings in classes.in_two_cases(columns[at + 1]):
                if all((row_of[where] >= 0).all() for where in spellings.values()):
                    maybe_two.append({name: row_of[where] for name, where in spellings.items()})
        # A class whose last label was corrected is gone.
        kept = np.flatnonzero(np.bincount(codes))
        labels = make_labels(rows, np.searchsorted(kept, codes), classes.names[kept])
        suspects = classes.names[[classes.code_of[text] for cells in columns for text in cells.suspects]]
        return noting_typos(labels)._replace(
            audited=np.intersect1d(audited, rows) if len(audited) else audited,
            skipped=np.setdiff1d(skipped[skipped >= 0], rows) if len(skipped) else skipped,
            recent=recent,
            maybe_markers=tuple(np.flatnonzero(np.isin(labels.classes, suspects))),
            maybe_two=tuple(maybe_two),
        )

    def _corrected(self, rows: Array, codes: Array, new_rows: Array, new_codes: Array) -> tuple[Array, Array]:
        _, old, new = np.intersect1d(rows, new_rows, assume_unique=True, return_indices=True)
        self.n_changed += int((codes[old] != new_codes[new]).sum())
        rows, first = np.unique(np.concatenate([new_rows, rows]), return_index=True)
        return rows, np.concatenate([new_codes, codes])[first]


def _one_a_row(file: LabelFile, rows: Array, codes: Array, names: Array) -> tuple[Array, Array]:
    """Within one file, no line comes later than another."""
    rows, codes = rows[rows >= 0], codes[rows >= 0]
    distinct, first, places = np.unique(rows, return_index=True, return_inverse=True)
    for at in np.flatnonzero(codes != codes[first][places])[:1]:
        one, other = names[[codes[first[places[at]]], codes[at]]].tolist()
        raise InputError(
            f"{file.name} labels row {rows[at] + 1:,} both {one!r} and {other!r}. Remove one of the two."
        )
    return distinct, codes[first]
