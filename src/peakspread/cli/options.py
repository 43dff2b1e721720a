"""Turn the command's options into the plain values that the library takes."""

from argparse import Namespace
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import polars as pl

from peakspread.columns.choice import Overrides
from peakspread.columns.values import Notation
from peakspread.errors import InputError
from peakspread.job import Job, Settings
from peakspread.job.job import NO_LABELS
from peakspread.job.summary import Summary
from peakspread.labels.class_list import read_class_list
from peakspread.labels.doubts import doubt_of_dominant_label, doubt_of_typo
from peakspread.labels.given import GivenLabels
from peakspread.labels.protection import check_replaceable, remember
from peakspread.machine import Machine
from peakspread.sources.files import ReadOptions, Table, format_of, open_table
from peakspread.sources.files.outputs import staged
from peakspread.sources.names import listed


def open_input(options: Namespace) -> AbstractContextManager[Table]:
    reading = ReadOptions(
        options.encoding,
        options.separator,
        options.header_row,
        options.sheet,
        table=options.table,
        features=getattr(options, "features", ()),
    )
    return open_table(options.input, reading)


@contextmanager
def staged_outputs(options: Namespace) -> Iterator[dict[str | None, Path]]:
    """A temporary path for each file that the command writes. They all appear on success, or none."""
    named = vars(options)
    if "output" in named:
        format_of(options.output)  # refuses an unknown ending before any work is done
    outputs = [named.get(name) for name in ("output", "report", "save_model", "plot")]
    inputs = [options.input, *named.get("labels", []), *([options.model] if "model" in named else [])]
    with staged(outputs, inputs) as paths:
        for name in filter(None, outputs):
            check_replaceable(name)
        yield paths
        for name, path in paths.items():
            check_replaceable(str(name))  # it may have been saved in the meantime
            if name != "-":
                remember(path, str(name))


def read_given(
    table: Table, options: Namespace, mostly_labeled: bool = False, page_classes: Collection[str] = ()
) -> GivenLabels:
    """`page_classes` are the names in a store that the caller lays over the result. They are not doubted."""
    given = GivenLabels(
        table,
        options.label_column,
        options.labels,
        options.unlabeled,
        classes=read_class_list(options.classes),
        id_column=options.id_column,
        pictures=options.image_column,
        notation=notation_of(options),
        skip_unmatched=options.skip_unmatched,
        mostly_labeled=mostly_labeled,
    )
    if given.classes:
        return given
    vouched = {*page_classes, *given.page_classes}
    doubt = doubt_of_typo(given.labels, vouched)
    # A table that leaves nothing to label still serves to evaluate, to report on, or to save a model.
    needs_unlabeled_rows = not (
        mostly_labeled or vars(options).get("report") or vars(options).get("save_model")
    )
    if needs_unlabeled_rows and options.unlabeled is None:
        doubt = doubt or doubt_of_dominant_label(given.labels, given.n_rows, vouched)
    if doubt:
        raise doubt
    return given


def describe_given(given: GivenLabels) -> Summary:
    return {
        "label_column": given.column,
        "unlabeled": given.blanks,
        "changed_labels": given.n_changed,
        "unmatched_labels": given.lost,
    }


def require_labels(table: Table, given: GivenLabels, options: Namespace) -> None:
    if options.classes:
        return
    if given.column is None and not options.labels:
        raise InputError(
            f"{table.name} has no column named label, class or target, only {listed(table.columns)}.",
            *("label-column", "labels", "classes", "header-row"),
        )
    if not len(given.labels.rows):
        raise InputError(NO_LABELS)


def machine_of(options: Namespace) -> Machine:
    # Polars has counted the usable cores already; joblib would take a tenth of a second to import.
    return Machine(options.device, options.jobs or pl.thread_pool_size(), options.progress)


def notation_of(options: Namespace) -> Notation:
    return Notation({"point": ".", "comma": ","}.get(options.decimal), options.date_order)


def settings_of(options: Namespace, given: GivenLabels) -> Settings:
    scales: dict[str, bool | str] = {"auto": "auto", "yes": True, "no": False}
    return Settings(
        given.column,
        Overrides(
            options.features,
            options.ignore,
            options.categorical,
            options.text_column,
            options.image_column,
            given.id_columns,
        ),
        notation_of(options),
        options.text_model,
        given.classes,
        metric=options.metric,
        scale=scales[options.scale],
        machine=machine_of(options),
    )


def start_job(table: Table, given: GivenLabels, options: Namespace) -> Job:
    return Job(table, settings_of(options, given), given.labels, n_rows=given.n_rows)
