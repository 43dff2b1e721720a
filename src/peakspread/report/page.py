"""Fill the report's template. Every part is bounded, however many rows the table has."""

import os
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from peakspread.atomic import atomic_path
from peakspread.job import BaseJob, Job
from peakspread.job.findings import ClassFindings, Findings, Suspect, findings
from peakspread.job.summary import NEXT_ROWS
from peakspread.job.tally import Guess, Tally
from peakspread.numerics.arrays import Array
from peakspread.report.cards import Display, Field, picture
from peakspread.report.colors import class_colors
from peakspread.report.map import Map

_LISTED = 12  # rows or columns in a list
_CARD_COLUMNS = 8
_THUMBNAIL_SIDE = 200
_TYPICAL_ROWS = 3  # of a possible new class
_MAP_WIDTH = 1000
_MAP_HEIGHT = 700
_NUMBERED_CLASSES = 40  # on the map


class _Class(NamedTuple):
    found: ClassFindings
    inferred: int
    rows: int  # given and inferred


class _Card(NamedTuple):
    row: int
    fields: list[Field]
    jpegs: dict[str, str]  # each picture column's thumbnail in Base64, or "" if it cannot be read


class _GuessedCard(NamedTuple):
    card: _Card
    label: str
    confidence: float


class _DrawnClass(NamedTuple):
    name: str
    dots: str  # an SVG path
    labeled: str  # the same for its labeled rows
    anchor: Array  # where its number goes


class _Chart(NamedTuple):
    classes: list[_DrawnClass]
    axes: list[str]
    dot_size: float
    width: int = _MAP_WIDTH
    height: int = _MAP_HEIGHT
    numbered: int = _NUMBERED_CLASSES


class _Contents(NamedTuple):
    """The variables of page.html."""

    title: str
    figures: dict[str, int]
    tally: Tally
    found: Findings
    classes: list[_Class]  # the largest first
    colors: dict[str, str]
    chart: _Chart | None
    importances: list[tuple[str, float]]  # the largest first
    left_out: list[tuple[str, str]]
    new_groups: list[tuple[float, list[_Card]]]  # each one's share, and typical rows
    suspects: list[tuple[Suspect, _Card]]
    next_rows: list[_GuessedCard]
    least_certain: list[_GuessedCard]
    listed: int = _LISTED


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
    page = environment.get_template("page.html").render(_contents(job, tally)._asdict())
    with atomic_path(path) as temporary:
        # A file's name, which is the title, may hold bytes that are not text.
        temporary.write_text(page, "utf-8", errors="replace")


def _contents(job: BaseJob, tally: Tally) -> _Contents:
    found = findings(job)
    hidden = job.ignored
    display = Display(job, hidden)
    classes = _classes(found, tally)
    # The largest classes get the colors that are easiest to tell apart.
    names = [item.found["name"] for item in classes]
    importances = job.importances if isinstance(job, Job) else {}
    next_rows = _next_rows(job) if isinstance(job, Job) else []
    suspects = found["suspects"][:_LISTED]
    suspect_cards = _cards(job, display, [suspect["row"] for suspect in suspects])
    return _Contents(
        title=Path(job.table.name).name,
        figures={
            "Rows": tally.n_rows,
            "Classes": len(classes),
            "Given labels": int(tally.given.sum()),
            "Inferred labels": sum(item.inferred for item in classes),
            "Isolated rows": tally.isolated,
        },
        tally=tally,
        found=found,
        classes=classes,
        colors=dict(zip(names, class_colors(len(names)), strict=True)),
        chart=_chart(job, classes),
        importances=sorted(importances.items(), key=lambda item: -item[1]),
        left_out=[(name, reason) for name, reason in job.left_out.items() if name not in hidden],
        new_groups=[
            (group["share"], _cards(job, display, group["rows"][:_TYPICAL_ROWS]))
            for group in found["new_groups"]
        ],
        suspects=list(zip(suspects, suspect_cards, strict=True)),
        next_rows=_guessed_cards(job, display, next_rows),
        least_certain=_guessed_cards(job, display, tally.least_certain[:_LISTED]),
    )


def _classes(found: Findings, tally: Tally) -> list[_Class]:
    inferred = (tally.inferred + tally.left_blank).tolist()
    classes = []
    for item in found["classes"]:
        n_inferred = inferred[item["code"]]
        classes.append(_Class(item, n_inferred, item["labels"] + n_inferred))
    return sorted(classes, key=lambda item: -item.rows)


def _next_rows(job: Job) -> list[Guess]:
    codes, confidence, _ = job.pool_predictions
    return [Guess(confidence[at], job.pool[at], codes[at]) for at in job.places(job.suggest(NEXT_ROWS))]


def _guessed_cards(job: BaseJob, display: Display, guesses: list[Guess]) -> list[_GuessedCard]:
    classes = job.labels.classes.tolist()
    cards = _cards(job, display, [guess.row for guess in guesses])
    return [
        _GuessedCard(card, str(classes[guess.code]), guess.confidence)
        for card, guess in zip(cards, guesses, strict=True)
    ]


def _cards(job: BaseJob, display: Display, rows: list[int]) -> list[_Card]:
    cards = []
    for row, fields in zip(rows, display.fields(job, np.array(rows, np.int64), _CARD_COLUMNS), strict=True):
        columns = [field["name"] for field in fields if field["kind"] == "picture"]
        cards.append(_Card(row, fields, {column: _thumbnail(job, row, column) for column in columns}))
    return cards


def _thumbnail(job: BaseJob, row: int, column: str) -> str:
    return b64encode(picture(job, row, column, _THUMBNAIL_SIDE) or b"").decode()


def _chart(job: BaseJob, classes: list[_Class]) -> _Chart | None:
    if job.settings.metric in ("precomputed", "affinity"):  # such rows have no features to lay out
        return None
    drawing = Map(job).draw(job)
    spots = (drawing.plane * (_MAP_WIDTH, _MAP_HEIGHT)).round().astype(int)
    drawn = []
    for item in classes:
        code = item.found["code"]
        if code in drawing.anchors:
            labeled = drawing.labeled[drawing.codes[drawing.labeled] == code]
            drawn.append(
                _DrawnClass(
                    name=item.found["name"],
                    dots=_dots(spots[drawing.codes == code]),
                    labeled=_dots(spots[labeled]),
                    anchor=spots[drawing.anchors[code]],
                )
            )
    dot_size = np.clip(320 / np.sqrt(len(spots)), 4, 10)  # the more dots, the smaller
    return _Chart(drawn, drawing.axes, round(float(dot_size), 1))


def _dots(spots: Array) -> str:
    """A path of lines without length, which round caps turn into dots."""
    return "".join(f"M{x} {y}h0" for x, y in spots.tolist())
