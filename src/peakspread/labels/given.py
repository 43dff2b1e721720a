"""The labels that the user gave, in the table and in files beside it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.annotations import Annotations, Answer, Voter, concatenate
from peakspread.labels.classes import Classes, LabelColumn, find_label_column
from peakspread.labels.identifiers import find_id_column, identifiers
from peakspread.labels.label_files import CHECK, ROW, LabelFile, read_label_file
from peakspread.labels.labels import Labels
from peakspread.labels.placing import Placer
from peakspread.labels.spelling import refuse_typos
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
        self.lost: dict[str, int] = {}  # for a file, its labels of rows that the table does not have
        columns = [own, *(LabelColumn([file.labels]) for file in self.files)]
        for cells in columns:
            if unlabeled is None:
                cells.drop_usual_markers(self.n_rows, list(map(str, classes or ())), mostly_labeled)
            else:
                cells.drop_stated_markers(unlabeled)
        self.blanks = sum((c.blanks() for c in columns[1:] if c.counts.total() == self.n_rows), own.blanks())
        placer = Placer(table, self.n_rows, self.column, id_column, pictures)
        labels = Labels(self._annotations(columns, Classes(columns, classes or ()), placer))
        self.n_changed = labels.count_corrections()
        if not classes:
            refuse_typos(dict(zip(labels.classes.tolist(), labels.counts().tolist(), strict=True)))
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

    def _annotations(self, columns: list[LabelColumn], classes: Classes, placer: Placer) -> Annotations:
        parts = [Annotations.of(Voter(self.column or ""), *classes.of(columns[0]), classes.names)]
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
            _one_a_row(file, row_of[lines], new, classes.names)
            voter, draws = Voter(file.name), file.draws
            skips = row_of[file.skipped.to_numpy()]
            parts.append(Annotations.of(voter, skips[skips >= 0], answers=Answer.SKIPPED, steps=at + 1))
            part = Annotations.of(voter, row_of[lines], new, classes.names, draws=draws[lines], steps=at + 1)
            parts.append(part[part.rows >= 0])
        return concatenate(parts) if self.files else parts[0]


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
