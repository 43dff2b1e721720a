"""What a run found, as plain values for the terminal and for JSON. Rows count from 1."""

from typing import TypedDict

from peakspread.columns.encoder import Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.reading import text_models_of
from peakspread.job.base import BaseJob
from peakspread.job.findings import (
    ClassName,
    Quality,
    Rates,
    Target,
    as_given,
    class_rates,
    judge_target,
    quality,
)
from peakspread.job.job import Job
from peakspread.job.tally import LISTED_ROWS, Tally
from peakspread.labels.labels import class_order
from peakspread.numerics.arrays import Array
from peakspread.sources.source import Source

NEXT_ROWS = 10


class ClassSummary(Rates):
    label: ClassName
    given: int
    inferred: int


class RowLeftOut(TypedDict):
    row: int
    reason: str


class Summary(TypedDict, total=False):
    """Each command joins the parts that it has. docs/command-line.md explains the keys."""

    # The table
    input: str
    rows: int
    notes: list[str]
    features: dict[str, str]  # each column's kind
    text_models: dict[str, str]  # by column
    left_out: dict[str, str]  # each other column, and why
    # The given labels
    label_column: str | None
    unlabeled: dict[str, int]  # how many rows have each marker
    changed_labels: int
    unmatched_labels: dict[str, int]  # by file
    # The labeled rows
    classes: list[ClassSummary]
    isolated: int
    left_blank: int
    empty_rows: int
    rows_left_out: list[RowLeftOut]
    scaled: bool
    # The assessment
    quality: Quality  # in JSON, its keys stand among the others
    target: Target
    importances: dict[str, float]
    next_rows: list[int]
    # `suggest` and `audit`
    suggested: list[int]
    # `evaluate`
    label_counts: list[int]
    curves: dict[str, list[float]]


def describe_table(
    table: Source, n_rows: int, encoder: Encoder | MatrixEncoder, left_out: dict[str, str]
) -> Summary:
    kinds: dict[str, str] = {column.name: column.kind for column in encoder.columns}
    in_table_order = {name: kinds[name] for name in table.columns if name in kinds}
    return {
        "input": table.name,
        "rows": n_rows,
        "notes": list(table.notes),
        "features": in_table_order or kinds,  # a matrix names no columns
        "text_models": text_models_of(encoder),
        "left_out": left_out,
    }


def describe_job(job: BaseJob) -> Summary:
    return describe_table(job.table, job.n_rows, job.encoder, job.left_out)


def describe_tally(tally: Tally, classes: Array, rates: list[Rates] | None = None) -> Summary:
    """`rates` has an item for each of `classes`, where the result was assessed."""
    names = classes.tolist()
    rates = rates or [{} for _ in names]
    return {
        "classes": [
            {
                "label": names[code],
                "given": int(tally.given[code]),
                "inferred": int(tally.inferred[code]),
                **rates[code],
            }
            for code in class_order(classes)
        ],
        "isolated": tally.isolated,
        "left_blank": int(tally.left_blank.sum()),
        "empty_rows": tally.empty,
        "rows_left_out": [{"row": row + 1, "reason": why} for row, why in tally.left_out.items()],
    }


def summarize(job: BaseJob, tally: Tally, target: float | None = None) -> Summary:
    """All that there is to say of a labeled table. `target` is the accuracy wanted."""
    summary = describe_job(job) | describe_tally(tally, job.labels.classes, class_rates(job))
    summary["scaled"] = job.scaled
    if isinstance(job, Job):
        summary["quality"] = quality(job, as_given, first_row=1)
        del summary["quality"]["suspects"][LISTED_ROWS:]
        if target is not None:
            summary["target"] = judge_target(job, target)
        summary["importances"] = job.importances
        summary["next_rows"] = (job.suggest(NEXT_ROWS) + 1).tolist()
    return summary
