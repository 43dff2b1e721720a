"""`peakspread demo`: label scikit-learn's handwritten digits from a few labels."""

import time
from argparse import Namespace

import numpy as np
from sklearn.datasets import load_digits

from peakspread import PeakSpreading

_LABELS_A_CLASS = 3


def run(options: Namespace) -> None:
    X, truth = load_digits(return_X_y=True)
    draws = np.random.default_rng(0)
    y = np.full(len(X), -1)
    for digit in np.unique(truth):
        y[draws.choice(np.flatnonzero(truth == digit), _LABELS_A_CLASS, replace=False)] = digit
    started = time.perf_counter()
    model = PeakSpreading().fit(X, y)
    seconds = time.perf_counter() - started
    hidden = y < 0
    print(f"{len(X):,} handwritten digits, with labels on {_LABELS_A_CLASS} random rows a class.")
    print(f"Labeled the other {hidden.sum():,} in {seconds:.2f} s.")
    print(f"Accuracy: {(model.transduction_ == truth)[hidden].mean():.1%}")
    print("For your own table: peakspread label FILE -o labeled.csv --report report.html")
