"""Time a fit of wide rows from host memory on a GPU and on the CPU: python -m benchmarks.gpu"""

import argparse
import time
from functools import partial

import numpy as np
import torch

from benchmarks.measure import markdown_table, timed
from peakspread import PeakSpreading
from peakspread.structure.neighbors.devices import check_device

N_COLUMNS, N_CLASSES, LABELS_A_CLASS = 384, 100, 5


def clustered_rows(n_rows, noise):
    """Gaussian classes whose centers have unit variance in each column, and a few labels of each."""
    draws = np.random.default_rng(0)
    truth = draws.integers(N_CLASSES, size=n_rows)
    X = draws.standard_normal((n_rows, N_COLUMNS), np.float32)
    X *= noise
    X += draws.standard_normal((N_CLASSES, N_COLUMNS), np.float32)[truth]
    y = np.full(n_rows, -1)
    for code in range(N_CLASSES):
        y[np.flatnonzero(truth == code)[:LABELS_A_CLASS]] = code
    return X, y, truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    check_device(options.device)
    lines = []
    for noise in (1, 2, 2.5, 3.5):
        X, y, truth = clustered_rows(options.rows, noise)
        for device in ("cpu", options.device):
            fit = partial(PeakSpreading(device=device).fit, X, y)
            start = time.perf_counter()
            fit()
            first = time.perf_counter() - start
            model, seconds = timed(fit, repeats=3, budget=10)
            accuracy = np.mean((model.transduction_ == truth)[y < 0])
            lines.append([noise, device, f"{first:.2f}", f"{seconds:.2f}", f"{accuracy:.2%}"])
    print(f"{options.rows:,} rows of {N_COLUMNS} columns; {torch.cuda.get_device_name(options.device)}")
    print(markdown_table(["Noise", "Device", "First fit, s", "Later fits, s", "Accuracy"], lines))


if __name__ == "__main__":
    main()
