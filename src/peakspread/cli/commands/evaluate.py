"""`peakspread evaluate`: hide a table's labels and see how many it takes."""

from argparse import Namespace

import numpy as np

from peakspread.cli.evaluation import evaluate, format_curves, plot_curves
from peakspread.cli.options import open_input, require_labels, settings_of, staged_outputs
from peakspread.cli.printing import print_summary
from peakspread.job import Job
from peakspread.job.summary import describe_job
from peakspread.labels.given import GivenLabels
from peakspread.labels.labels import Labels


def run(options: Namespace) -> None:
    with staged_outputs(options) as paths, open_input(options) as table:
        given = GivenLabels(
            table, options.label_column, options.labels, options.unlabeled, minus_one_is_class=True
        )
        if _mostly_minus_one(given.labels):
            given = GivenLabels(table, options.label_column, options.labels, options.unlabeled)
        require_labels(table, given, options)
        job = Job(table, settings_of(options, given), given.labels, n_rows=given.n_rows)
        machine = job.settings.machine
        with machine._replace(progress=False).running():
            curves = evaluate(job.structure, job.examples, job.settings.metric, machine.progress)
        if options.plot:
            plot_curves(curves, paths[options.plot])
    summary = describe_job(job) | {"label_counts": curves.label_counts.tolist()}
    summary["curves"] = {name: runs.mean(axis=0).tolist() for name, runs in curves.by_name.items()}
    print_summary(summary, options, stdout_is_free=True)
    if not options.json:
        print(format_curves(curves))


def _mostly_minus_one(labels: Labels) -> bool:
    """A fully labeled table may have a class -1. Where most rows have it, it is read as `label` reads it."""
    is_minus_one = np.isin(labels.classes.astype(str), ["-1", "-1.0"])
    return bool(2 * is_minus_one[labels.codes].sum() > len(labels.codes))
