"""The labels that the page offers for download: its state as a table, which is read back as its steps are."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.annotations import DRAW_NAMED
from peakspread.labels.keys import KeyedTable
from peakspread.labels.label_files import ACTION, ASKED, FORMER, ROW, LabelFile, check_cells
from peakspread.labels.overlay import Overlay
from peakspread.labels.store import Entry
from peakspread.numerics.arrays import Array
from peakspread.sources.names import matching
from peakspread.sources.table import as_text

_DRAW_NAMES = {int(draw): name for name, draw in DRAW_NAMED.items()}
# What a line must have besides its action.
_NEEDS = {
    "label": ("row", "label"),
    "clear": ("row",),
    "skip": ("row",),
    "add": ("label",),
    "rename": ("label", "former"),
    "delete": ("former",),
}


def make_snapshot(
    overlay: Overlay, entries: Sequence[Entry], keyed: KeyedTable, cells_of: Callable[[Array], pl.DataFrame]
) -> pl.DataFrame:
    """Every label, then the given ones that were removed, the skipped rows, and what became of the classes.

    `cells_of` reads rows of the table.
    """
    label_column = keyed.label_column or "label"
    labels = overlay.labels
    order = labels.oldest_first()
    names = pl.Series(list(map(str, labels.classes.tolist())), dtype=pl.String)
    labeled = {
        ROW: labels.rows[order],
        label_column: names.gather(labels.codes[order]),
        ASKED: pl.Series(labels.draws[order]).replace_strict(
            _DRAW_NAMES, default=None, return_dtype=pl.String
        ),
        ACTION: "label",
    }
    cleared = pl.DataFrame({ROW: np.setdiff1d(overlay.given.rows, labels.rows, assume_unique=True)})
    parts = [
        pl.DataFrame(labeled),
        cleared.with_columns(pl.lit("clear").alias(ACTION)),
        pl.DataFrame({ROW: labels.skipped}).with_columns(pl.lit("skip").alias(ACTION)),
    ]
    rows = pl.concat(parts, how="diagonal")
    rows = rows.with_columns(check_cells(keyed, cells_of(rows[ROW].to_numpy())), pl.col(ROW) + 1)

    used = set(names.filter(labels.counts() > 0))
    changes = [(entry.action, entry.label, entry.former) for entry in entries if entry.former is not None]
    additions = [("add", name, None) for name in overlay.names if name not in used]
    classes = pl.DataFrame(
        [*changes, *additions], dict.fromkeys([ACTION, label_column, FORMER], pl.String), orient="row"
    )
    return pl.concat([rows, classes], how="diagonal")


def is_snapshot(file: LabelFile) -> bool:
    return (
        file.words(ACTION) is not None and file.words(FORMER) is not None and file.keys()["key"].count() > 0
    )


def read_snapshot(file: LabelFile, rows: Array) -> list[Entry]:
    """Its lines as steps of the page. `rows` has each line's row in the table, or -1."""
    actions, formers = (
        as_text(file.others[matching([name], file.others.columns)[0]]) for name in (ACTION, FORMER)
    )
    fields = zip(actions, as_text(file.labels), formers, rows.tolist(), file.draws.tolist(), strict=True)
    entries = []
    for line, (action, label, former, row, draw) in enumerate(fields):
        action = action or "label"  # on a line that was added by hand
        if action == "label" and label is None:
            action = "clear"  # the label was erased by hand
        given = {"row": row, "label": label, "former": former}
        if action not in _NEEDS or any(given[name] is None for name in _NEEDS[action]):
            raise InputError(
                f"{file.name} is damaged: line {line + 2:,} has an unknown or incomplete {ACTION}."
            )
        if "row" not in _NEEDS[action] or row >= 0:
            needed = {name: given[name] for name in _NEEDS[action]}
            entries.append(Entry(str(line), action, asked=_DRAW_NAMES.get(draw), **needed))
    # The labels have their last names, so the classes are renamed first.
    return sorted(entries, key=lambda entry: entry.former is None)
