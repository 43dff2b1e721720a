"""Fill the report's template. Every part is bounded, however many rows the table has."""

import os
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from peakspread.atomic import atomic_path
from peakspread.job import BaseJob, Job
from peakspread.job.findings import findings
from peakspread.job.summary import NEXT_ROWS
from peakspread.job.tally import Tally
from peakspread.numerics.arrays import Array
from peakspread.report.cards import Display, picture
from peakspread.report.colors import class_colors
from peakspread.report.map import Map

Values = dict[str, Any]

_LISTED = 12  # rows or columns in a list
_CARD_COLUMNS = 8
_THUMBNAIL_SIDE = 200
_TYPICAL_ROWS = 3  # of a possible new class
_MAP_SIZE = (1000, 700)
_NUMBERED_CLASSES = 40  # on the map


def write_report(path: str | os.PathLike[str], job: BaseJob, tally: Tally) -> None:
    """Write the report of a fitted job to `path`, which never holds a partial page."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(count="{:,}".format, percent=lambda share, digits=0: f"{share:.{digits}%}")
    page = environment.get_template("page.html").render(_contents(job, tally))
    with atomic_path(path) as temporary:
        # A file's name, which is the title, may hold bytes that are not text.
        temporary.write_text(page, "utf-8", errors="replace")


def _contents(job: BaseJob, tally: Tally) -> Values:
    found, hidden = findings(job), job.ignored
    inferred = (tally.inferred + tally.left_blank).tolist()
    classes = [
        line | {"inferred": inferred[line["code"]], "rows": line["labels"] + inferred[line["code"]]}
        for line in found["classes"]
    ]
    classes.sort(key=lambda line: -line["rows"])  # the largest get the colors that are easiest to tell apart
    return {
        "title": Path(job.table.name).name,
        "figures": {
            "Rows": tally.n_rows,
            "Classes": len(classes),
            "Given labels": tally.given.sum(),
            "Inferred labels": sum(inferred),
            "Isolated rows": tally.isolated,
        },
        "tally": tally,
        "found": found,
        "classes": classes,
        "colors": dict(zip((line["name"] for line in classes), class_colors(len(classes)), strict=True)),
        "importances": sorted(job.importances.items(), key=lambda item: -item[1])
        if isinstance(job, Job)
        else [],
        "left_out": [(name, reason) for name, reason in job.left_out.items() if name not in hidden],
        "listed": _LISTED,
        **_map(job, classes),
        **_rows(job, tally, found, Display(job, hidden)),
    }


def _rows(job: BaseJob, tally: Tally, found: Values, display: Display) -> Values:
    names = list(map(str, job.labels.classes.tolist()))

    def guess(confidence: float, row: int, code: int) -> Values:
        return {"row": row, "label": names[code], "confidence": confidence}

    def shown(lines: Sequence[Values]) -> list[Values]:
        rows = np.array([line["row"] for line in lines[:_LISTED]], np.int64)
        cards = display.fields(job, rows, _CARD_COLUMNS)
        for row, fields in zip(rows, cards, strict=True):
            for field in (field for field in fields if field["kind"] == "picture"):
                field["jpeg"] = b64encode(picture(job, row, field["name"], _THUMBNAIL_SIDE) or b"").decode()
        return [line | {"fields": fields} for line, fields in zip(lines, cards, strict=False)]

    codes, confidence, _ = job.pool_predictions
    places = np.searchsorted(job.pool, job.suggest(NEXT_ROWS) if isinstance(job, Job) else [])
    return {
        "suspects": shown(found["suspects"]),
        "next_rows": shown([guess(confidence[at], job.pool[at], codes[at]) for at in places]),
        "least_certain": shown([guess(*line) for line in tally.least_certain]),
        "new_groups": [
            group | {"rows": shown([{"row": row} for row in group["rows"][:_TYPICAL_ROWS]])}
            for group in found["new_groups"]
        ],
    }


def _map(job: BaseJob, classes: list[Values]) -> Values:
    if job.settings.metric in ("precomputed", "affinity"):  # such rows have no features to lay out
        return {"drawn": []}
    _, plane, codes, labeled, anchors, axes = Map(job).draw(job)
    spots = (plane * _MAP_SIZE).round().astype(int)

    def dots(chosen: Array) -> str:
        """A path of lines without length, which round caps turn into dots."""
        return "".join(f"M{x} {y}h0" for x, y in spots[chosen].tolist())

    drawn = [
        {
            "name": line["name"],
            "dots": dots(codes == code),
            "labeled": dots(labeled[codes[labeled] == code]),
            "anchor": spots[anchors[code]],
        }
        for line in classes
        if (code := line["code"]) in anchors
    ]
    dot = round(float(np.clip(320 / len(plane) ** 0.5, 4, 10)), 1)
    return {
        "drawn": drawn,
        "dot": dot,
        "axes": axes,
        "width": _MAP_SIZE[0],
        "height": _MAP_SIZE[1],
        "numbered": _NUMBERED_CLASSES,
    }
