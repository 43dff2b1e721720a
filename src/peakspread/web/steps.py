"""Check a step that the page sends, and turn it into entries for the store."""

from typing import Any

import numpy as np

from peakspread.errors import InputError
from peakspread.labels.annotations import DRAW_NAMED
from peakspread.labels.store import Entry
from peakspread.numerics.arrays import Array

LONGEST_NAME = 500


def read_step(step: dict[str, Any], n_rows: int, labeled: Array) -> list[Entry]:
    """The entries for a step on a table of `n_rows`, of which the rows `labeled` have a label."""
    action = step.get("action")
    if action not in ("label", "skip", "clear", "add", "rename", "delete"):
        raise InputError(f"There is no action {action!r}.")
    label = read_name(step, "label") if action in ("label", "add", "rename") else None
    former = read_name(step, "former") if action in ("rename", "delete") else None
    entry = Entry(read_name(step, "id"), action, label, former)
    if action in ("add", "rename", "delete"):
        return [entry]
    rows = read_rows(step.get("rows"), n_rows)
    if not rows or step.get("asked") not in list(DRAW_NAMED):
        raise InputError("A step must name its rows, and say why they were asked.")
    entry = entry._replace(asked=step["asked"])
    # Passing a row by leaves its label as it is.
    changed = np.setdiff1d(rows, labeled).tolist() if action == "skip" else rows
    unticked = np.setdiff1d(read_rows(step.get("unticked", []), n_rows), np.append(labeled, rows)).tolist()
    return [
        *(entry._replace(row=row) for row in changed),
        *(entry._replace(row=row, action="untick", label=None) for row in unticked),
    ]


def read_name(step: dict[str, Any], field: str) -> str:
    name = step.get(field)
    if not (isinstance(name, str) and name.strip() and len(name) <= LONGEST_NAME):
        raise InputError(f"A name must have 1 to {LONGEST_NAME} letters.")
    return name.encode(errors="replace").decode()  # JSON can hold half a surrogate pair; SQLite cannot


def read_rows(rows: Any, n_rows: int) -> list[int]:
    if not (isinstance(rows, list) and all(type(row) is int and 0 <= row < n_rows for row in rows)):
        raise InputError("The table has no such row.")
    return list(dict.fromkeys(rows))
