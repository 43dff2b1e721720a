"""`peakspread predict`: label a table with a saved model."""

from argparse import Namespace
from dataclasses import replace

from peakspread.cli.options import machine_of, notation_of, open_input, staged_outputs
from peakspread.cli.printing import print_summary
from peakspread.columns.reading import adapt_encoder, origins_of
from peakspread.job.output import Output
from peakspread.job.summary import describe_table, describe_tally
from peakspread.model_file import read_model
from peakspread.sources.cluster import connected


def run(options: Namespace) -> None:
    saved = read_model(options.model).predictor
    with (
        staged_outputs(options) as paths,
        open_input(options) as opened,
        connected(options.scheduler) as client,
    ):
        table = opened.for_model(origins_of(saved.encoder))
        predictor = replace(saved, encoder=adapt_encoder(saved.encoder, table, notation_of(options)))
        output = Output(
            table, predictor, machine_of(options), min_confidence=options.min_confidence, client=client
        )
        tally = output.write(paths[options.output], options.output)
    summary = describe_table(table, tally.n_rows, predictor.encoder, {}) | describe_tally(
        tally, predictor.classes
    )
    print_summary(summary, options, stdout_is_free=options.output != "-")
