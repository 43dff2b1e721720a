"""`peakspread evaluate`: hide a table's labels and see how many it takes."""

from argparse import Namespace

from peakspread.cli.evaluation import format_curves, plot_curves
from peakspread.cli.options import open_input, read_given, require_labels, settings_of, staged_outputs
from peakspread.cli.printing import print_summary
from peakspread.job import Job
from peakspread.job.evaluation import evaluate
from peakspread.job.summary import describe_job


def run(options: Namespace) -> None:
    with staged_outputs(options) as paths, open_input(options) as table:
        given = read_given(table, options, mostly_labeled=True)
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
