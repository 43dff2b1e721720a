"""The labels that the user gave: in the table, in files beside it, and in the page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import polars as pl

from peakspread.columns.identifiers import identifier_columns
from peakspread.columns.values import Notation
from peakspread.errors import InputError
from peakspread.labels.annotations import Annotations, Answer, Voter, concatenate
from peakspread.labels.classes import Classes, LabelColumn, class_keys, find_label_column
from peakspread.labels.keys import KeyedTable
from peakspread.labels.label_files import CHECK, LabelFile, read_label_file, verdicts_of
from peakspread.labels.labels import Labels
from peakspread.labels.ledger import Ledger
from peakspread.labels.overlay import Overlay
from peakspread.labels.pairing import find_id_column
from peakspread.labels.placing import Placer
from peakspread.labels.snapshot import is_snapshot, read_snapshot
from peakspread.labels.store import Entry, LabelStore, is_store
from peakspread.numerics.arrays import Array
from peakspread.sources.names import matching
from peakspread.sources.table import Table


class GivenLabels:
    """Reads the label column, then the files of labels in turn, and last the page's stores and downloads."""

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
        notation: Notation = Notation(),  # noqa: B008  (immutable)
        skip_unmatched: bool = False,
        mostly_labeled: bool = False,
    ) -> None:
        """`pictures` are columns that name files. In a `mostly_labeled` table a minority of -1 is a class."""
        self.classes = classes  # the listed ones, as the page has changed them
        self.lost: dict[str, int] = {}  # for a file, its labels of rows that the table does not have
        self.page_classes: set[str] = set()  # the names that the page's stores and downloads use
        # With files of labels, `column` may name one that only they have.
        only_in_files = sources and column and not matching([column], table.columns)
        self.column = None if only_in_files else find_label_column(table.columns, column)
        own = LabelColumn(table.column(self.column) if self.column else [])
        self.n_rows = own.counts.total() if self.column else table.count_rows()
        if self.n_rows == 0:
            raise InputError(f"{table.name} has no rows.")
        self.keyed = KeyedTable(
            table, self.n_rows, self.column, id_column, pictures, notation, skip_unmatched
        )
        self.id_columns = matching([id_column], table.columns) if id_column else []
        self._placer = Placer(self.keyed)

        read = {
            source: read_label_file(source, table, self.column or column, self.n_rows)
            for source in sources
            if not is_store(source)
        }
        from_page = [source for source in sources if source not in read or is_snapshot(read[source])]
        files = [read[source] for source in sources if source not in from_page]

        columns = [own, *(LabelColumn([file.labels]) for file in files)]
        for cells in columns:
            if unlabeled is None:
                cells.drop_usual_markers(self.n_rows, list(map(str, classes or ())), mostly_labeled)
            else:
                cells.drop_stated_markers(unlabeled)
        whole_columns = [cells for cells in columns if cells.counts.total() == self.n_rows]
        self.blanks: Counter[str] = sum((cells.blanks() for cells in whole_columns), Counter())
        if self.column and column is None:
            self._confirm_column(own, files, columns[1:])

        self.labels = Labels(self._annotations(files, columns))
        self.n_changed = self.labels.count_corrections()
        self.identifiers = self._identifiers(files)
        if classes:
            self.labels = self.labels.within(classes)

        for source in from_page:
            entries = self._snapshot_entries(read[source]) if source in read else self._store_entries(source)
            self._lay_over(source, entries)

    def _confirm_column(self, own: LabelColumn, files: list[LabelFile], theirs: list[LabelColumn]) -> None:
        """Refuse a column that only its name makes the label column, where something speaks against that."""
        table = self.keyed.table
        verdicts = verdicts_of(self.keyed.opening) if matching(["answer"], table.columns) else None
        if verdicts is not None and (verdicts == "reject").any():
            raise InputError(
                f"Column 'answer' of {table.name} seems to reject some of its labels. Give such an export "
                "as a file of labels for a table of the rows, or name the label column if its labels are "
                "all right.",
                "labels",
                f"label-column {self.column}",
            )
        is_mostly_filled = 2 * own.labels.total() > self.n_rows
        known = set(class_keys(own.labels))
        for file, cells in zip(files, theirs, strict=True):
            name = file.labels.name
            has_other_name = not matching([name], [str(self.column)])
            has_other_classes = not known.issuperset(class_keys(cells.labels))
            if is_mostly_filled and has_other_name and has_other_classes:
                raise InputError(
                    f"Column {self.column!r} of {table.name} and {name!r} of {file.name} have different "
                    f"classes, so {self.column!r} may be a feature. Name the file's column if it is, and the "
                    "table's if both hold labels.",
                    f"label-column {name}",
                    f"label-column {self.column}",
                )

    def _annotations(self, files: list[LabelFile], columns: list[LabelColumn]) -> Annotations:
        classes = Classes(columns, self.classes or ())
        own = Annotations.of(Voter(self.column or ""), *classes.of(columns[0]), classes.names)
        if not files:
            return own
        labeled = [classes.of(cells) for cells in columns[1:]]
        used = [
            np.union1d(lines, np.flatnonzero(file.skipped))
            for file, (lines, _) in zip(files, labeled, strict=True)
        ]
        placed = self._placer.place(files, used)
        parts = [own]
        for at, (file, (lines, codes)) in enumerate(zip(files, labeled, strict=True)):
            row_of_line = np.full(len(file.labels), -1)
            row_of_line[used[at]] = placed[at]
            answers = np.where(file.rejected[lines], Answer.ABSENT, Answer.PRESENT)
            voter = Voter(file.name)
            skips = Annotations.of(voter, row_of_line[file.skipped], answers=Answer.SKIPPED, steps=at + 1)
            labels = Annotations.of(
                voter,
                row_of_line[lines],
                codes,
                classes.names,
                answers=answers,
                draws=file.draws[lines],
                steps=at + 1,
            )
            self._count_lost(file, labels.rows)
            _refuse_two_labels(file, labels[(labels.rows >= 0) & (labels.answers == Answer.PRESENT)])
            parts += [skips[skips.rows >= 0], labels[labels.rows >= 0]]
            if not len(used[at]) and file.words(CHECK) is not None:
                self.keyed.table.notes.append(
                    f"{file.name} gave no label: its column {file.labels.name!r} is empty, "
                    "and no other is read."
                )
        return concatenate(parts)

    def _count_lost(self, file: LabelFile, rows: Array) -> None:
        if n_lost := int((rows < 0).sum()):
            self.lost[file.name] = n_lost

    def _identifiers(self, files: list[LabelFile]) -> pl.DataFrame:
        """Those that only a file with a line for each row has, as beside an array. Results carry them too."""
        stated = self.keyed.id_column
        for file in files:
            cells = file.others
            if file.name in self._placer.in_order and cells.height >= self.n_rows:
                distinct = [column.name for column in cells if column.n_unique() >= self.n_rows]
                likeliest = (identifier_columns(cells) or distinct)[:1]
                names = matching([stated], cells.columns) if stated else likeliest
                if names:
                    return cells[: self.n_rows].select(names)
        if stated and not any(matching([stated], file.others.columns) for file in files):
            find_id_column(stated, self.keyed.table.columns)
        return pl.DataFrame()

    def _snapshot_entries(self, file: LabelFile) -> list[Entry]:
        has_row = (file.row_numbers() >= 0) | file.keys()["key"].is_not_null().to_numpy()
        rows = np.full(len(has_row), -1)
        [rows[has_row]] = self._placer.place([file], [np.flatnonzero(has_row)])
        self._count_lost(file, rows[has_row & file.labels.is_not_null().to_numpy()])
        return read_snapshot(file, rows)

    def _store_entries(self, path: str) -> list[Entry]:
        with closing(LabelStore(path, read_only=True)) as store:
            ledger = Ledger(store, self.keyed)
            entries = ledger.entries()
        if ledger.n_lost:
            self.lost[path] = ledger.n_lost
        return entries

    def _lay_over(self, source: str, entries: list[Entry]) -> None:
        overlay = Overlay(entries, self.labels, Voter(source, has_rounds=False))
        overlay.refuse_two_cases()
        if overlay.n_removed:
            self.keyed.table.notes.append(
                f"{overlay.n_removed:,} of the given labels are unused: {source} deletes their class."
            )
        self.labels = overlay.labels
        self.classes = overlay.listed(self.classes)
        self.page_classes |= overlay.named


def _refuse_two_labels(file: LabelFile, labels: Annotations) -> None:
    """Within one file, no line comes later than another."""
    labels = labels[np.argsort(labels.rows, stable=True)]
    for at in np.flatnonzero((np.diff(labels.rows) == 0) & (np.diff(labels.codes) != 0))[:1]:
        one, other = labels.classes[labels.codes[at : at + 2]].tolist()
        raise InputError(
            f"{file.name} labels row {labels.rows[at] + 1:,} both {one!r} and {other!r}. "
            "Remove one of the two."
        )
