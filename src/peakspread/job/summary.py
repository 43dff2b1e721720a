"""What a run found, as plain values for the terminal, JSON, the report and the page. Rows count from 1."""

from math import isnan
from typing import Any

from peakspread.columns.encoder import Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.job.job import Job
from peakspread.job.tally import LISTED_ROWS, Tally
from peakspread.sources.names import counting_order
from peakspread.sources.source import Source
from peakspread.stages.arrays import Array

Summary = dict[str, Any]
NEXT_ROWS = 10


def describe_table(
    table: Source, n_rows: int, encoder: Encoder | MatrixEncoder, left_out: dict[str, str]
) -> Summary:
    kinds = {column.name: column.kind for column in encoder.columns}
    return {
        "input": table.name,
        "rows": n_rows,
        "notes": list(table.notes),
        "features": {name: kinds[name] for name in table.columns if name in kinds} or kinds,
        "left_out": left_out,
    }


def describe_job(job: Job) -> Summary:
    return describe_table(job.table, job.n_rows, job.encoder, job.left_out)


def class_order(classes: Array) -> list[int]:
    """The codes in the order in which people would list the classes."""
    names = classes.tolist()
    return sorted(
        range(len(names)),
        key=lambda c: counting_order(names[c].lower()) if isinstance(names[c], str) else names[c],
    )


def describe_tally(tally: Tally, classes: Array) -> Summary:
    names = classes.tolist()
    return {
        "classes": [
            {"label": names[code], "given": int(tally.given[code]), "inferred": int(tally.inferred[code])}
            for code in class_order(classes)
        ],
        "isolated": tally.isolated,
        "left_blank": int(tally.left_blank.sum()),
        "empty_rows": tally.empty,
    }


def summarize(job: Job, tally: Tally) -> Summary:
    """All that there is to say of a labeled table."""
    summary = (
        describe_job(job) | {"scaled": bool(job.fitted.scaled)} | describe_tally(tally, job.labels.classes)
    )
    if job.fitted.assessment is None:  # the paper's method
        return summary
    suspects = zip(*(values[:LISTED_ROWS].tolist() for values in job.suspects()), strict=True)
    return summary | {
        "importances": job.importances,
        "accuracy": describe_interval(job.fitted.assessment.accuracy),
        "suspects": [
            {"row": row + 1, "given": given, "likely": likely, "doubt": doubt}
            for row, given, likely, doubt in suspects
        ],
        "next_rows": (job.suggest(NEXT_ROWS) + 1).tolist(),
    }


def describe_interval(interval: Any) -> dict[str, float] | None:
    return (
        None if isnan(interval.estimate) else {key: float(value) for key, value in interval._asdict().items()}
    )
