"""`peakspread label`: fit on a bounded sample, then label every row."""

from argparse import Namespace
from itertools import islice
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

import peakspread
from peakspread import report
from peakspread.cli.commands.cluster import connected
from peakspread.cli.commands.inputs import Gathered, gather, model_options, open_input, require_labels
from peakspread.cli.commands.labeling import BatchLabeler, write_labeled
from peakspread.cli.commands.saved import save_labeler
from peakspread.cli.commands.summary import Summary, describe_input, describe_tally, print_summary
from peakspread.cli.commands.tally import Tally, text_rows
from peakspread.labels.given import GivenLabels
from peakspread.sources.files import Table, format_of
from peakspread.sources.files.outputs import staged

MAX_PAPER_CELLS = 50_000_000
_NEXT_ROWS = 10


def run(options: Namespace) -> None:
    format_of(options.output)
    with (
        staged(
            [options.output, options.report, options.save_model], [options.input, *options.labels]
        ) as paths,
        open_input(options) as table,
        connected(options.scheduler) as client,
    ):
        given = GivenLabels(table, options.label_column, options.labels, options.unlabeled)
        require_labels(table, given)
        data, model = (_fit_paper if options.method == "paper" else _fit)(table, given, options)
        labeler = BatchLabeler(model, data.encoder, given.classes.names)
        tally = write_labeled(
            paths[options.output], table, labeler, options, client, given.n_rows, given.codes
        )
        summary = {
            **describe_input(table, given.n_rows, data.encoder.features, data.left_out),
            "scaled": bool(model.scale if options.method == "paper" else model.scaled_),
            "label_column": given.column,
            "unlabeled": given.blanks,
            **describe_tally(tally, labeler.classes),
            **({} if options.method == "paper" else _describe_quality(labeler, data)),
        }
        if options.save_model:
            save_labeler(labeler, paths[options.save_model])
        if options.report:
            report.write_report(paths[options.report], _report(table, labeler, data, tally, summary))
    print_summary(summary, options, stdout_is_free=options.output != "-")


def _fit(table: Table, given: GivenLabels, options: Namespace) -> tuple[Gathered, Any]:
    data = gather(table, given, options)
    model = peakspread.PeakSpreading(**model_options(options, data.encoder))
    return data, model.fit(data.X, data.y, pool=data.pool)


def _fit_paper(table: Table, given: GivenLabels, options: Namespace) -> tuple[Gathered, Any]:
    """The paper's method takes no sample, runs on the CPU and scales only on request."""
    if given.n_rows * len(table.columns) > MAX_PAPER_CELLS:
        raise ValueError(
            f"--method paper holds every row in memory, and its limit is {MAX_PAPER_CELLS:,} cells."
        )
    if options.device != "cpu":
        raise ValueError("--method paper runs only on the CPU. Leave out --device.")
    data = gather(table, given, options, every_row=True)
    settings = model_options(options, data.encoder) | {"scale": options.scale == "yes"}
    del settings["device"]
    return data, peakspread.IDPCLGC(**settings).fit(data.X, data.y)


def _describe_quality(labeler: BatchLabeler, data: Gathered) -> Summary:
    model, names, numbers = labeler.model, labeler.classes, data.sample.rows + 1
    accuracy = report.Accuracy(*map(float, (model.estimated_accuracy_, *model.accuracy_interval_)))
    suspects = zip(*(values[: report.LISTED_ROWS] for values in model.suspects()), strict=True)
    n_next = min(_NEXT_ROWS, int((data.y[data.pool] < 0).sum()))
    return {
        "accuracy": None if isnan(accuracy.estimate) else accuracy._asdict(),
        "suspects": [
            {"row": int(numbers[at]), "given": names[given], "likely": names[likely], "doubt": float(doubt)}
            for at, given, likely, doubt in suspects
        ],
        "next_rows": numbers[model.suggest(n_next)].tolist() if n_next else [],
    }


def _report(
    table: Table, labeler: BatchLabeler, data: Gathered, tally: Tally, summary: Summary
) -> report.Report:
    model, names = labeler.model, [str(name) for name in labeler.classes]
    given = np.flatnonzero(data.y >= 0)
    axes = list(islice((name for feature in data.encoder.features for name in feature.encoded_names()), 2))
    page = report.Report(
        title=Path(table.name).name,
        classes=names,
        given_counts=tally.given,
        inferred_counts=tally.inferred + tally.left_blank,
        isolated=tally.isolated,
        confidence_counts=tally.confidence_counts,
        sample=report.Sample(
            data.X, model.transduction_, model.center_indices_, given, model.metric, summary["scaled"], axes
        ),
        columns=table.header,
        least_certain=[
            report.Row(row + 1, names[code], confidence, cells)
            for confidence, row, code, cells in tally.least_certain
        ],
    )
    if "accuracy" not in summary:
        return page

    def row(number: int, suspect: Summary | None = None) -> report.Row:
        at = int(np.searchsorted(data.sample.rows, number - 1))
        [cells] = text_rows(data.sample.cells[at])
        if suspect:
            return report.Row(number, str(suspect["likely"]), suspect["doubt"], cells, str(suspect["given"]))
        return report.Row(number, names[model.transduction_[at]], model.confidence_[at], cells)

    return page._replace(
        accuracy=report.Accuracy(model.estimated_accuracy_, *model.accuracy_interval_),
        suspects=[row(suspect["row"], suspect) for suspect in summary["suspects"]],
        next_rows=[row(number) for number in summary["next_rows"]],
    )
