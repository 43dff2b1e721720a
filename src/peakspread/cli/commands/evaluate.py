"""`peakspread evaluate`: hide the labels of a fully labeled table and see how many it takes."""

from argparse import Namespace

from peakspread.cli.evaluation import evaluate, format_curves, plot_curves
from peakspread.cli.options import open_input, require_labels, settings_of, staged_outputs
from peakspread.cli.printing import print_summary
from peakspread.errors import InputError
from peakspread.job import Job
from peakspread.job.summary import describe_job
from peakspread.labels.given import GivenLabels


def run(options: Namespace) -> None:
    with staged_outputs(options) as paths, open_input(options) as table:
        given = GivenLabels(
            table, options.label_column, options.labels, options.unlabeled, minus_one_is_class=True
        )
        require_labels(table, given, options)
        job, labels = Job(table, settings_of(options, given), n_rows=given.n_rows), given.labels
        if len(labels.rows) < job.n_rows:
            raise InputError("Evaluating needs a label on every row.")
        metric, scale = job.settings.metric, job.settings.scale
        curves = evaluate(
            job.features.dense(), labels.codes[job.pool], metric=metric, scale=scale, n_jobs=options.jobs
        )
        if options.plot:
            plot_curves(curves, paths[options.plot])
    summary = describe_job(job) | {"label_counts": curves.label_counts.tolist()}
    summary["curves"] = {name: runs.mean(axis=0).tolist() for name, runs in curves.by_name().items()}
    print_summary(summary, options, stdout_is_free=True)
    if not options.json:
        print(format_curves(curves))
