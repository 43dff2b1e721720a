"""Time one and two one-thread worker processes: python -m benchmarks.cluster

In Python they label a Dask array. Through the command they label a folder of Parquet files, file to file.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import polars as pl
from distributed import Client, LocalCluster

from benchmarks.measure import markdown_table, timed
from peakspread import PeakSpreading

N_COLUMNS, N_CLASSES, PARTITION_ROWS = 8, 10, 500_000


def clustered_rows(n_rows):
    draws = np.random.default_rng(0)
    truth = draws.integers(N_CLASSES, size=n_rows)
    X = draws.standard_normal((n_rows, N_COLUMNS), np.float32)
    X += 3 * draws.standard_normal((N_CLASSES, N_COLUMNS), np.float32)[truth]
    return X, np.where(np.arange(n_rows) % (n_rows // 200) == 0, truth, -1)


def in_memory(X, y, n_jobs):
    return PeakSpreading(n_jobs=n_jobs).fit(X, y).transduction_


def on_workers(table, y, n_workers, scratch, repeats):
    """Return the labels, and the seconds to fit, to label and for the command."""
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=scratch,
        ) as cluster,
        Client(cluster) as client,
    ):
        client.run(warm_up)
        model, fitting = timed(partial(PeakSpreading(n_jobs=n_workers).fit, table, y), repeats, budget=60)
        labels, labeling = timed(model.transduction_.compute, repeats, budget=60)
        _, command = timed(partial(file_to_file, scratch, cluster.scheduler_address), repeats, budget=60)
    return labels, fitting, labeling, command


def file_to_file(scratch, address):
    shutil.rmtree(Path(scratch, "labeled"), ignore_errors=True)
    words = ["label", "parts", "-o", "labeled/", "--scheduler", address]
    subprocess.run([sys.executable, "-m", "peakspread", *words], cwd=scratch, check=True, capture_output=True)


def warm_up():
    """Load the compiled kernels."""
    X, y = clustered_rows(20_000)
    PeakSpreading(n_jobs=1).fit(X, y).predict(X)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    X, y = clustered_rows(options.rows)
    warm_up()
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        da.to_npy_stack(Path(scratch, "rows"), da.from_array(X, chunks=(PARTITION_ROWS, -1), name=False))
        table = da.from_npy_stack(Path(scratch, "rows"), mmap_mode=None)
        for at, part in enumerate(pl.DataFrame(X).with_columns(label=y).iter_slices(PARTITION_ROWS)):
            part.write_parquet(Path(scratch, "parts", f"{at}.parquet"), mkdir=True)
        for n in (1, 2):
            expected, seconds = timed(partial(in_memory, X, y, n), options.repeats, budget=60)
            labels, fitting, labeling, command = on_workers(table, y, n, scratch, options.repeats)
            times = [f"{value:.2f}" for value in (fitting, labeling, fitting + labeling, command, seconds)]
            lines.append([n, *times, np.count_nonzero(labels != expected)])
    header = [
        "Workers or threads",
        "Fit, s",
        "Label, s",
        "Both, s",
        "The command, s",
        "In memory, s",
        "Labels that differ",
    ]
    print(f"{options.rows:,} rows of {N_COLUMNS} columns\n{markdown_table(header, lines)}")
    one, two = (np.array(line[2:5], float) for line in lines)
    print(
        "Two workers against one: {:.2f}x to label, {:.2f}x for both, {:.2f}x for the command".format(
            *one / two
        )
    )


if __name__ == "__main__":
    main()
