"""Collect what a report shows from a job."""

from pathlib import Path

import numpy as np

from peakspread.job import Job
from peakspread.job.summary import summarize
from peakspread.job.tally import Tally
from peakspread.report.record import Accuracy, Report, Row, Sample
from peakspread.sources.table import as_text


def report_of(job: Job, tally: Tally) -> Report:
    summary, fit, names = summarize(job, tally), job.fitted, [str(name) for name in job.labels.classes]
    columns = [name for name in job.table.columns if name not in job.ignored]

    def rows(numbers: list[int]) -> list[tuple[str | None, ...]]:
        cells = job.cells(np.array(numbers, np.int64))
        return list(zip(*(as_text(cells[name]) for name in columns), strict=True)) or [()] * len(numbers)

    least, places = tally.least_certain, job.examples.places
    metric = "cosine" if job.features.embeddings else "euclidean"
    page = Report(
        Path(job.table.name).name,
        names,
        tally.given,
        tally.inferred + tally.left_blank,
        tally.isolated,
        tally.confidence_counts,
        Sample(
            job.features.dense(),
            fit.labeling.codes,
            fit.centers,
            places[places >= 0],
            metric,
            fit.scaled,
            job.encoder.names[:2],
        ),
        columns,
        [
            Row(r + 1, names[c], p, cells)
            for (p, r, c), cells in zip(least, rows([r for _, r, _ in least]), strict=True)
        ],
    )
    if "accuracy" not in summary:
        return page
    suspects, asked = summary["suspects"], np.array(summary["next_rows"], np.int64) - 1
    at = np.searchsorted(job.pool, asked)
    return page._replace(
        accuracy=Accuracy(*fit.assessment.accuracy),
        suspects=[
            Row(s["row"], str(s["likely"]), s["doubt"], cells, str(s["given"]))
            for s, cells in zip(suspects, rows([s["row"] - 1 for s in suspects]), strict=True)
        ],
        next_rows=[
            Row(row + 1, names[fit.labeling.codes[place]], fit.labeling.confidence[place], cells)
            for row, place, cells in zip(asked, at, rows(asked.tolist()), strict=True)
        ],
    )
