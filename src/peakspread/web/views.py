"""What each screen shows."""

from itertools import groupby, islice
from operator import attrgetter

import numpy as np

from peakspread.job import Job
from peakspread.job.findings import Estimate, as_estimate, class_findings, quality
from peakspread.report.cards import preview
from peakspread.report.colors import class_colors
from peakspread.report.map import Drawing
from peakspread.web.messages import (
    ClassColor,
    CurvePoint,
    Identity,
    MapView,
    PastStep,
    ProgressView,
    ReadyState,
    ShownGroup,
    ShownSuspect,
)
from peakspread.web.questions import queue
from peakspread.web.workspace import State, Workspace

HISTORY = 40  # steps; older labels are found by searching
_PREVIEWED_SUSPECTS = 3
_PREVIEWED_COLUMNS = 2
_COORDINATE_DECIMALS = 5


def stamp(workspace: Workspace) -> str:
    """Changes whenever `ready_state` does."""
    return f"{workspace.state.version}.{workspace.model.version}.{hash(workspace.accuracy)}"


def ready_state(workspace: Workspace, identity: Identity) -> ReadyState:
    # Another thread may replace each of these. The stamp is read first, so that no change goes unnoticed.
    current_stamp = stamp(workspace)
    model = workspace.model
    state = workspace.state
    accuracy = workspace.accuracy
    return {
        **identity,
        "phase": "ready",
        "stamp": current_stamp,
        "rows": model.job.n_rows,
        "sampled": len(model.job.pool),
        "labeled": len(state.overlay.labels.rows),
        "lost": workspace.ledger.n_lost,
        "removed": state.overlay.n_removed,
        "fitted": model.version,
        "behind": model.version < state.version,
        "failure": (str(model.failure) or type(model.failure).__name__) if model.failure else None,
        "accuracy": as_estimate(accuracy) if accuracy else None,
        "classes": _classes(state),
        "queue": queue(model.questions, state.overlay),
        "history": _history(workspace, state),
    }


def _classes(state: State) -> list[ClassColor]:
    names = state.overlay.names
    colors = class_colors(len(names))
    return [{"name": name, "color": color} for name, color in zip(names, colors, strict=True)]


def _history(workspace: Workspace, state: State) -> list[PastStep]:
    job = workspace.model.job
    steps: list[PastStep] = []
    previewed: list[tuple[PastStep, int]] = []
    for step_id, group in islice(groupby(reversed(state.entries), attrgetter("step")), HISTORY):
        entries = [entry for entry in group if entry.action != "untick"]
        if not entries:
            continue
        entry = entries[0]
        step: PastStep = {
            "id": step_id,
            "count": len(entries),
            "step": step_id,
            "action": entry.action,
            "label": entry.label,
            "former": entry.former,
            "row": entry.row,
            "row_check": entry.row_check,
            "asked": entry.asked,
        }
        steps.append(step)
        # A row outside the pool would take a pass over the file.
        if len(entries) == 1 and entry.row is not None and entry.row in job.pool:
            previewed.append((step, entry.row))
    previews = _previews(workspace, job, [row for _, row in previewed])
    for step, row in previewed:
        step["preview"] = previews[row]
    return steps


def _previews(workspace: Workspace, job: Job, rows: list[int]) -> dict[int, str]:
    cells = workspace.display.fields(job, np.array(rows, np.int64), _PREVIEWED_COLUMNS)
    return {row: preview(row, fields) for row, fields in zip(rows, cells, strict=True)}


def progress(workspace: Workspace) -> ProgressView:
    job = workspace.current_job()
    found = quality(job, str)
    previewed = [group["row"] for group in found["new_groups"]]
    previewed += [suspect["row"] for suspect in found["suspects"][:_PREVIEWED_SUSPECTS]]
    previews = _previews(workspace, job, previewed)
    suspects: list[ShownSuspect] = [
        {**suspect, "preview": previews.get(suspect["row"])} for suspect in found["suspects"]
    ]
    groups: list[ShownGroup] = [{**group, "preview": previews[group["row"]]} for group in found["new_groups"]]
    return {
        **found,
        "classes": class_findings(job, str),
        "suspects": suspects,
        "new_groups": groups,
        "curve": _curve(workspace, len(job.labels.rows), found["accuracy"]),
    }


def _curve(workspace: Workspace, n_labels: int, accuracy: Estimate | None) -> list[CurvePoint]:
    """The saved estimates from when there were fewer labels, and then today's."""
    curve: list[CurvePoint] = [
        {"labels": labels, "estimate": estimate, "low": low, "high": high}
        for labels, estimate, low, high in workspace.ledger.store.estimates()
        if labels < n_labels
    ]
    if accuracy:
        curve.append({"labels": n_labels, **accuracy})
    return curve


def points(drawing: Drawing, job: Job, state: State) -> MapView:
    colors = {known["name"]: known["color"] for known in _classes(state)}
    names = list(map(str, job.labels.classes.tolist()))
    counts = np.bincount(drawing.codes[drawing.codes >= 0], minlength=len(names)).tolist()
    return {
        "rows": drawing.rows.tolist(),
        "x": drawing.plane[:, 0].round(_COORDINATE_DECIMALS).tolist(),
        "y": drawing.plane[:, 1].round(_COORDINATE_DECIMALS).tolist(),
        "codes": drawing.codes.tolist(),
        "axes": drawing.axes,
        "labeled": drawing.labeled.tolist(),
        "classes": [
            {
                "name": name,
                "color": colors.get(name),
                "count": counts[code],
                "anchor": drawing.anchors.get(code),
            }
            for code, name in enumerate(names)
        ],
    }
