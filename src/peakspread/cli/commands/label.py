"""`peakspread label`: give every row a label."""

from argparse import Namespace

from peakspread.cli.options import (
    describe_given,
    open_input,
    read_given,
    require_labels,
    settings_of,
    staged_outputs,
    start_job,
)
from peakspread.cli.printing import print_summary
from peakspread.job import BaseJob
from peakspread.job.output import Output
from peakspread.job.summary import summarize
from peakspread.model_file import write_model
from peakspread.sources.cluster import connected


def run(options: Namespace) -> None:
    with (
        staged_outputs(options) as paths,
        open_input(options) as table,
        connected(options.scheduler) as client,
    ):
        given = read_given(table, options)
        require_labels(table, given, options)
        if options.method == "paper":
            from peakspread.paper.job import PaperJob

            job: BaseJob = PaperJob(table, settings_of(options, given), given.labels, given.n_rows)
        else:
            job = start_job(table, given, options)
        output = Output.of(
            job,
            min_confidence=options.min_confidence,
            explain=options.explain,
            client=client,
            identifiers=given.identifiers,
        )
        tally = output.write(paths[options.output], options.output)
        summary = summarize(job, tally, options.target)
        summary |= describe_given(given)
        if options.save_model:
            write_model(paths[options.save_model], job.saved_model())
            summary["notes"].append(
                f"{options.save_model} holds sample rows of the features. Share it as you would the table."
            )
        if options.report:
            from peakspread import report

            report.write_report(paths[options.report], job, tally)
    print_summary(summary, options, stdout_is_free=options.output != "-")
