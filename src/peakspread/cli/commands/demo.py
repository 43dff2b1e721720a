"""`peakspread demo`: label scikit-learn's handwritten digits from a few labels, and leave them to look at."""

import io
import shlex
import shutil
import sys
import time
from argparse import Namespace
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image
from sklearn.datasets import load_digits

from peakspread.columns.choice import Overrides
from peakspread.embedding.cache import cache_folder
from peakspread.job import Job, Settings
from peakspread.job.output import Output
from peakspread.labels.labels import Labels
from peakspread.numerics.arrays import Array
from peakspread.report import write_report
from peakspread.sources.table import MemoryTable

_LABELS_A_CLASS = 3
_PICTURE_SIDE = 96


def run(options: Namespace) -> None:
    X, truth = load_digits(return_X_y=True)
    draws, digits = np.random.default_rng(0), np.unique(truth)
    given = np.sort(
        [draws.choice(np.flatnonzero(truth == d), _LABELS_A_CLASS, replace=False) for d in digits], None
    )
    cells = pl.DataFrame({"pixels": X.astype(np.float32), "picture": list(map(_png, X))})
    labels = Labels.of(given, truth[given], digits)

    started = time.perf_counter()
    job = Job(MemoryTable("digits", cells), Settings(overrides=Overrides(ignore=["picture"])), labels)
    right = np.delete(labels.classes[job.labeling().codes] == truth, given)
    seconds = time.perf_counter() - started
    print(f"{len(X):,} handwritten digits, with labels on {_LABELS_A_CLASS} random rows a class.")
    print(f"Labeled the other {len(right):,} in {seconds:.2f} s.")
    print(f"Accuracy: {right.mean():.1%}", flush=True)

    folder = cache_folder().resolve() / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    table, report = folder / "digits.parquet", folder / "report.html"
    column = pl.Series([None] * len(X), dtype=pl.Int64).scatter(given, truth[given])
    cells.with_columns(label=column).write_parquet(table)
    # The model reads only the pixels, but the report is to show the pictures.
    write_report(report, job.relabel(labels, Settings()), Output.of(job).count())
    print(f"\nLook at the result: {report.as_uri()}")
    print("Then label more of them in your browser:\n")
    print(f"    {shlex.join([*_program(), 'serve', str(table), '--ignore', 'picture'])}")


def _png(pixels: Array) -> bytes:
    """Dark ink on white, from 64 values of 0 to 16."""
    picture = Image.fromarray((255 - pixels.reshape(8, 8) * 255 / 16).astype(np.uint8))
    picture.resize((_PICTURE_SIDE, _PICTURE_SIDE), Image.Resampling.BICUBIC).save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _program() -> list[str]:
    """How to start this peakspread from the user's shell, which may not have it on its PATH."""
    found = shutil.which("peakspread")
    if found and Path(found).parent == Path(sys.executable).parent:
        return ["peakspread"]
    return [sys.executable, "-m", "peakspread"]
