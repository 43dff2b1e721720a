"""`peakspread predict`: label a table with a saved model."""

from argparse import Namespace

from peakspread.cli.commands.cluster import connected
from peakspread.cli.commands.inputs import notation_of, open_input
from peakspread.cli.commands.labeling import write_labeled
from peakspread.cli.commands.saved import load_labeler
from peakspread.cli.commands.summary import describe_input, describe_tally, print_summary
from peakspread.columns.features import Encoder
from peakspread.columns.values import Notation
from peakspread.sources.files import Table, format_of
from peakspread.sources.files.outputs import staged
from peakspread.sources.names import find_column


def run(options: Namespace) -> None:
    format_of(options.output)
    labeler = load_labeler(options.model)
    with (
        staged([options.output], [options.input, options.model]) as paths,
        open_input(options) as table,
        connected(options.scheduler) as client,
    ):
        labeler.encoder = _adapt(labeler.encoder, table, options)
        if hasattr(labeler.model, "device"):
            labeler.model.device = options.device
        elif options.device != "cpu":
            raise ValueError(f"The model in {options.model} runs only on the CPU. Leave out --device.")
        labeler.model.n_jobs = options.jobs
        tally = write_labeled(paths[options.output], table, labeler, options, client)
    summary = describe_input(table, tally.n_rows, labeler.encoder.features, {}) | describe_tally(
        tally, labeler.classes
    )
    print_summary(summary, options, stdout_is_free=options.output != "-")


def _adapt(saved: Encoder, table: Table, options: Namespace) -> Encoder:
    """Find the model's columns in this table, and see how it writes numbers and dates."""
    first = next(table.batches(), None)
    if first is None:
        raise ValueError(f"{table.name} has no rows.")
    features = [f._replace(name=find_column(f.name, table.columns, "the model")) for f in saved.features]
    decimal, date_order = notation_of(table, first.cells, features, options)
    return Encoder(features, Notation(decimal, date_order or saved.notation.date_order), options.device)
