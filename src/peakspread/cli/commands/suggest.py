"""`peakspread suggest`: write the rows that are most worth labeling, to be filled in."""

from argparse import Namespace

import polars as pl

import peakspread
from peakspread.cli.commands.inputs import Gathered, gather, model_options, open_input
from peakspread.cli.commands.summary import describe_input, print_summary
from peakspread.labels.given import GivenLabels
from peakspread.labels.label_files import CHECK, ROW, row_checks
from peakspread.sources.files import Sample, Table, format_of, write_table
from peakspread.sources.files.outputs import staged
from peakspread.sources.names import free_names
from peakspread.sources.table import MemoryTable
from peakspread.stages.arrays import Array


def run(options: Namespace) -> None:
    format_of(options.output)
    with staged([options.output], [options.input, *options.labels]) as paths, open_input(options) as table:
        given = GivenLabels(table, options.label_column, options.labels, options.unlabeled)
        data = gather(table, given, options)
        positions = _choose(data, options)
        chosen = Sample(data.sample.rows[positions], data.sample.cells[positions].drop(given.column or []))
        form = _form(table, chosen, given.column or options.label_column or "label")
        parts = ((batch.cells, pl.DataFrame()) for batch in form.batches())
        write_table(paths[options.output], options.output, form, parts)
    summary = describe_input(table, given.n_rows, data.encoder.features, data.left_out)
    print_summary(summary | {"suggested": (chosen.rows + 1).tolist()}, options, options.output != "-")


def _choose(data: Gathered, options: Namespace) -> Array:
    n = min(options.n, int((data.y[data.pool] < 0).sum()))
    if n == 0:
        raise ValueError("Every row is labeled, so there is none to suggest.")
    settings = model_options(options, data.encoder)
    if (data.y < 0).all():
        return peakspread.suggest(data.X, n, **settings)
    return peakspread.PeakSpreading(**settings).fit(data.X, data.y, pool=data.pool).suggest(n)


def _form(table: Table, chosen: Sample, label_column: str) -> Table:
    """Row numbers, an empty label column, the rows' cells, and the check that ties them to the table."""
    shown = [column for column in chosen.cells if not column.dtype.is_nested()]
    names = free_names([column.name for column in shown], [ROW, label_column, CHECK])
    columns = [
        pl.Series(ROW, chosen.rows + 1),
        pl.Series(label_column, [None] * len(chosen.rows), pl.String),
        *(column.alias(name) for column, name in zip(shown, names, strict=True)),
        row_checks(chosen),
    ]
    form = MemoryTable(table.name, pl.DataFrame(columns))
    form.dialect = table.dialect
    return form
