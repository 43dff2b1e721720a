"""What each screen shows, as plain values."""

from itertools import groupby, islice
from operator import attrgetter
from typing import Any

import numpy as np

from peakspread.job import Job
from peakspread.job.findings import findings
from peakspread.report.cards import preview
from peakspread.report.colors import class_colors
from peakspread.report.map import Drawing
from peakspread.web.questions import queue
from peakspread.web.workspace import Standing, Workspace

View = dict[str, Any]
HISTORY = 40  # steps; older labels are found by searching
_PREVIEWED_SUSPECTS = 3


def stamp(workspace: Workspace) -> str:
    """Changes whenever `state` does."""
    return f"{workspace.standing.version}.{workspace.model.version}.{hash(workspace.accuracy)}"


def state(workspace: Workspace) -> View:
    model, standing, accuracy = workspace.model, workspace.standing, workspace.accuracy
    return {
        "rows": model.job.n_rows,
        "sampled": len(model.job.pool),
        "labeled": len(standing.overlay.labels.rows),
        "lost": workspace.ledger.n_lost,
        "removed": standing.overlay.n_removed,
        "fitted": model.version,
        "behind": model.version < standing.version,
        "failure": model.failure and (str(model.failure) or type(model.failure).__name__),
        "accuracy": accuracy and accuracy._asdict(),
        "classes": _classes(standing),
        "queue": queue(model.questions, standing.overlay),
        "history": _history(workspace, standing),
    }


def _classes(standing: Standing) -> list[View]:
    names = standing.overlay.names
    return [
        {"name": name, "color": color} for name, color in zip(names, class_colors(len(names)), strict=True)
    ]


def _history(workspace: Workspace, standing: Standing) -> list[View]:
    steps, job = [], workspace.model.job
    for step, group in islice(groupby(reversed(standing.entries), attrgetter("step")), HISTORY):
        entries = [entry for entry in group if entry.action != "untick"]
        steps += [{**entry._asdict(), "id": step, "count": len(entries)} for entry in entries[:1]]
    # A row outside the pool would take a pass over the file.
    single = [
        step for step in steps if step["count"] == 1 and step["row"] is not None and step["row"] in job.pool
    ]
    rows = np.array([step["row"] for step in single], np.int64)
    for step, fields in zip(single, workspace.display.fields(job, rows, 2), strict=True):
        step["preview"] = preview(step["row"], fields)
    return steps


def progress(workspace: Workspace) -> View:
    job = workspace.current_job()
    found = findings(job)
    for item in (*found["new_groups"], *found["suspects"][:_PREVIEWED_SUSPECTS]):
        [fields] = workspace.display.fields(job, np.array([item["row"]]), 2)
        item["preview"] = preview(item["row"], fields)
    names = ("labels", "estimate", "low", "high")
    estimates = [dict(zip(names, point, strict=True)) for point in workspace.ledger.store.estimates()]
    curve = [point for point in estimates if point["labels"] < len(job.labels.rows)]
    latest = [{"labels": len(job.labels.rows), **found["accuracy"]}] if found["accuracy"] else []
    return found | {"curve": curve + latest}


def points(drawing: Drawing, job: Job, standing: Standing) -> View:
    colors = {known["name"]: known["color"] for known in _classes(standing)}
    names = list(map(str, job.labels.classes.tolist()))
    counts = np.bincount(drawing.codes + 1, minlength=len(names) + 1)[1:].tolist()
    return {
        "rows": drawing.rows.tolist(),
        "x": drawing.plane[:, 0].round(5).tolist(),
        "y": drawing.plane[:, 1].round(5).tolist(),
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
