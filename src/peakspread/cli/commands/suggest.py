"""`peakspread suggest`: write the rows that are most worth labeling, to be filled in."""

from argparse import Namespace

from peakspread.cli.options import describe_given, open_input, read_given, staged_outputs, start_job
from peakspread.cli.printing import print_summary
from peakspread.errors import InputError
from peakspread.job.forms import write_form
from peakspread.job.summary import describe_job
from peakspread.labels.annotations import Draw


def run(options: Namespace, audit: bool = False) -> None:
    with staged_outputs(options) as paths, open_input(options) as table:
        given = read_given(table, options)
        job = start_job(table, given, options)
        rows = job.audit(options.n) if audit else job.suggest(options.n)
        if not len(rows):
            raise InputError("Every row is labeled or skipped, so there is none to ask about.")
        column = given.column or options.label_column or "label"
        draw = Draw.AUDIT if audit else Draw.SUGGESTED
        write_form(paths[options.output], options.output, job, given, rows, column, draw)
    summary = describe_job(job) | describe_given(given) | {"suggested": (rows + 1).tolist()}
    print_summary(summary, options, stdout_is_free=options.output != "-")
