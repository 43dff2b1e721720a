"""Time `peakspread label` on files: a million rows beside Polars, and a file larger than memory.

python -m benchmarks.files [polars] [stream] [--rows 100000000] [--format parquet] [--folder DIR]

Streaming 100,000,000 rows needs 14 GB of free disk in the folder.
"""

import argparse
import contextlib
import io
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import pyarrow.parquet as pq

import peakspread
from benchmarks.measure import in_fresh_process, markdown_table, peak_megabytes, timed
from peakspread.cli.main import main as command
from peakspread.goals.accuracy import AccuracyGoal
from peakspread.job import job
from peakspread.model.classifier import Classifier, Labeling
from peakspread.sources.files import open_table, write_table

N_COLUMNS, N_CLASSES, LABELS_A_CLASS = 8, 10, 5
CHUNK = 1_000_000
MEANS = np.random.default_rng(0).normal(scale=2, size=(N_CLASSES, N_COLUMNS))
# The labeled rows are the same at every size, so that accuracies can be compared.
LABELED_NOISE = np.random.default_rng(1).normal(size=(N_CLASSES, LABELS_A_CLASS, N_COLUMNS))


def true_classes(rows, n_rows):
    """The file is sorted by class, the hardest order for a sample."""
    return rows * N_CLASSES // n_rows


def chunks(n_rows):
    """Overlapping Gaussians, with labels on the last rows of each class."""
    for start in range(0, n_rows, CHUNK):
        rows = np.arange(start, min(start + CHUNK, n_rows))
        truth = true_classes(rows, n_rows)
        noise = np.random.default_rng(start + 2).normal(size=(len(rows), N_COLUMNS))
        labeled = true_classes(rows + LABELS_A_CLASS, n_rows) != truth
        to_end = -(-(truth + 1) * n_rows // N_CLASSES) - 1 - rows
        noise[labeled] = LABELED_NOISE[truth[labeled], to_end[labeled]]
        X, labeled = MEANS[truth] + noise, pl.Series(labeled)
        yield pl.DataFrame(X.round(6)).with_columns(label=pl.when(labeled).then(pl.Series(truth)))


def write_input(path, n_rows):
    with contextlib.ExitStack() as stack:
        file, writer = stack.enter_context(path.open("wb")), None
        for chunk in chunks(n_rows):
            if path.suffix == ".csv":
                chunk.write_csv(file, include_header=file.tell() == 0)
            else:
                rows = chunk.to_arrow()
                writer = writer or stack.enter_context(
                    pq.ParquetWriter(file, rows.schema, use_dictionary=False)
                )
                writer.write_table(rows)


def label(source, target):
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        if command(["label", str(source), "-o", str(target)]) != 0:
            raise RuntimeError(messages.getvalue())


@contextlib.contextmanager
def without_the_model(source, target):
    """Leave only reading, encoding and writing: reuse one run's fit, and make up each batch's labels."""
    confidence = np.random.default_rng(0).random(CHUNK)

    def made_up(classifier, rows):
        n = len(rows)
        return Labeling(np.arange(n) % N_CLASSES, confidence[:n].copy(), np.zeros(n, bool))

    def once(function):
        results = []

        def repeat(*arguments):
            results[:] = results or [function(*arguments)]
            return results[0]

        return repeat

    steps = {name: once(getattr(job, name)) for name in ("build_structure", "learn")}
    with (
        mock.patch.multiple(job, **steps),
        mock.patch.object(AccuracyGoal, "next_rows", once(AccuracyGoal.next_rows)),
    ):
        label(source, target)
        with mock.patch.object(Classifier, "label", made_up):
            yield


def copy_with_polars(source, target):
    if source.suffix == ".csv":
        pl.read_csv(source).write_csv(target)
    else:
        pl.read_parquet(source).write_parquet(target)


def copy_with_peakspread(source, target):
    with open_table(source) as table:
        write_table(target, target.name, table, ((batch.cells, pl.DataFrame()) for batch in table.batches()))


def beside_polars(folder):
    rows = []
    for suffix in (".csv", ".parquet"):
        source, target = folder / f"million{suffix}", folder / f"labeled{suffix}"
        write_input(source, 1_000_000)
        label(source, target)  # warms the imports and the kernels
        _, whole = timed(partial(label, source, target))
        with without_the_model(source, target):
            _, ours = timed(partial(label, source, target))
        _, peer = timed(partial(copy_with_polars, source, target))
        _, copied = timed(partial(copy_with_peakspread, source, target))
        rows.append(
            [suffix, *(f"{taken:.2f} s ({taken / peer:.1f})" for taken in (peer, copied, ours, whole))]
        )
    header = ["1,000,000 x 8", "Polars read and write", "ours", "label without the model", "label in all"]
    print(markdown_table(header, rows), end="\n\n")


def label_alone(source, target):
    start = time.perf_counter()
    label(source, target)
    return time.perf_counter() - start, peak_megabytes()


def accuracy_in_memory():
    """On a million rows of the same kind, with the same labeled rows."""
    [table] = chunks(CHUNK)
    model = peakspread.PeakSpreading().fit(table.drop("label").to_numpy(), table["label"])
    return (model.transduction_ == true_classes(np.arange(CHUNK), CHUNK)).mean()


def stream(folder, n_rows, suffix):
    source, target = folder / f"large.{suffix}", folder / f"large-labeled.{suffix}"
    write_input(source, n_rows)
    in_memory = accuracy_in_memory()  # also fills numba's cache
    seconds, megabytes = in_fresh_process(label_alone, source, target)
    result = (pl.scan_csv if suffix == "csv" else pl.scan_parquet)(target).select("predicted_label")
    right = pl.col("predicted_label") == true_classes(pl.col("index").cast(pl.Int64), n_rows)
    accuracy = result.with_row_index().select(right.mean()).collect().item()
    target.unlink()
    scanned = (pl.scan_csv if suffix == "csv" else pl.scan_parquet)(source)
    _, copying = timed(partial(getattr(scanned, f"sink_{suffix}"), target), 1)
    measured = {
        "rows": f"{n_rows:,}",
        suffix: f"{source.stat().st_size / 1e9:.1f} GB",
        "time": f"{seconds:.1f} s",
        "rows a second": f"{n_rows / seconds:,.0f}",
        "Polars, only copying it": f"{n_rows / copying:,.0f}",
        "peak memory": f"{megabytes:,.0f} MB",
        "accuracy": f"{accuracy:.1%}",
        "a million rows in memory": f"{in_memory:.1%}",
    }
    print(markdown_table(measured, [measured.values()]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["polars", "stream"], help="polars, stream or both")
    parser.add_argument("--rows", type=int, default=100_000_000, help="of the streamed file")
    parser.add_argument(
        "--format", choices=["parquet", "csv"], default="parquet", help="of the streamed file"
    )
    parser.add_argument("--folder", help="where the files go (default: the temporary folder)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        if "polars" in options.parts:
            beside_polars(Path(folder))
        if "stream" in options.parts:
            stream(Path(folder), options.rows, options.format)


if __name__ == "__main__":
    main()
