"""`peakspread evaluate`: hide the labels of a fully labeled table and see how many it takes."""

from argparse import Namespace

from peakspread.cli.commands.inputs import gather, model_options, open_input, require_labels
from peakspread.cli.commands.summary import describe_input, print_summary
from peakspread.cli.evaluation import evaluate, format_curves, plot_curves
from peakspread.labels.given import GivenLabels
from peakspread.sources.files.outputs import staged


def run(options: Namespace) -> None:
    with staged([options.plot], [options.input, *options.labels]) as paths, open_input(options) as table:
        given = GivenLabels(
            table, options.label_column, options.labels, options.unlabeled, minus_one_is_class=True
        )
        require_labels(table, given)
        data = gather(table, given, options)
        X, y = data.X[data.pool], data.y[data.pool]
        if len(unlabeled := data.sample.rows[data.pool][y < 0]):
            raise ValueError(f"Evaluating needs a label on every row, and row {unlabeled[0] + 1:,} has none.")
        curves = evaluate(X, y, **model_options(options, data.encoder))
        if options.plot:
            plot_curves(curves, paths[options.plot])
    summary = describe_input(table, given.n_rows, data.encoder.features, data.left_out)
    summary["label_counts"] = curves.label_counts.tolist()
    summary["curves"] = {name: runs.mean(axis=0).tolist() for name, runs in curves.by_name().items()}
    print_summary(summary, options, stdout_is_free=True)
    if not options.json:
        print(format_curves(curves))
