"""What a run found, as plain values for the terminal and for JSON. Rows count from 1."""

from typing import Any

from peakspread.columns.encoder import Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.job.base import BaseJob
from peakspread.job.findings import RATES, findings
from peakspread.job.job import Job
from peakspread.job.tally import LISTED_ROWS, Tally
from peakspread.labels.labels import class_order
from peakspread.numerics.arrays import Array
from peakspread.sources.source import Source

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


def describe_job(job: BaseJob) -> Summary:
    return describe_table(job.table, job.n_rows, job.encoder, job.left_out)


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
        "rows_left_out": [{"row": row + 1, "reason": why} for row, why in tally.left_out.items()],
    }


def summarize(job: BaseJob, tally: Tally, target: float | None = None) -> Summary:
    """All that there is to say of a labeled table. `target` is the accuracy wanted."""
    summary = describe_job(job) | describe_tally(tally, job.labels.classes)
    summary["scaled"] = job.scaled
    if not isinstance(job, Job):
        return summary
    found = findings(job, target, name=lambda label: label, first_row=1)
    for line, rates in zip(summary["classes"], found.pop("classes"), strict=True):
        line |= {rate: rates[rate] for rate in RATES}
    del found["assessed"], found["suspects"][LISTED_ROWS:]
    return (
        summary | found | {"importances": job.importances, "next_rows": (job.suggest(NEXT_ROWS) + 1).tolist()}
    )
