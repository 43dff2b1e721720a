"""Show the curves of an evaluation, as a table and as a plot."""

import os
from pathlib import Path

import numpy as np

from peakspread.atomic import atomic_path
from peakspread.job.evaluation import RANDOM, SUGGESTED, Curves

_COLORS = ("#d9480f", "#1c6fd1", "#862e9c", "#495057", "#2b8a3e")
_LINES = ("o-", "o-", "D--", "s--", "^--")
_STYLES = dict(zip((SUGGESTED, *RANDOM), zip(_COLORS, _LINES, strict=True), strict=True))


def format_curves(curves: Curves) -> str:
    """A table for the terminal."""
    lines = [
        f"Accuracy in percent on hidden labels, of {curves.n_rows:,} rows in {curves.n_classes:,} classes.",
        f"Random labels: mean and standard deviation of {len(curves.by_name[RANDOM[0]])} draws.",
        "",
    ]
    columns = [["", "labels", *(f"{count:,}" for count in curves.label_counts)]]
    for name, runs in curves.by_name.items():
        spreads = [f" ({100 * run.std():4.1f})" if len(runs) > 1 else "" for run in runs.T]
        cells = [f"{100 * run.mean():.1f}{spread}" for run, spread in zip(runs.T, spreads, strict=True)]
        columns.append([*name.split(", "), *cells])
    columns = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join(lines + ["   ".join(row) for row in zip(*columns, strict=True)])


def plot_curves(curves: Curves, path: str | os.PathLike[str]) -> None:
    """Draw the curves in the format that the file's name ends with, such as .png, .svg or .pdf."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(7.5, 4.6), dpi=150, layout="constrained")
    ax = figure.subplots()
    for name, runs in curves.by_name.items():
        color, style = _STYLES[name]
        mean, spread = runs.mean(axis=0), runs.std(axis=0)
        ax.plot(curves.label_counts, mean, style, color=color, label=name, markersize=5)
        low, high = np.clip([mean - spread, mean + spread], 0, 1)
        ax.fill_between(curves.label_counts, low, high, color=color, alpha=0.1, linewidth=0)
    ax.set(xscale="log", xlabel="Labeled rows", ylabel="Accuracy on the hidden rows")
    ax.set_title(f"{curves.n_rows:,} rows, {curves.n_classes:,} classes", loc="left")
    ax.set_xticks(curves.label_counts, [f"{count:,}" for count in curves.label_counts])
    ax.minorticks_off()
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", alpha=0.25)
    ax.legend(frameon=False, loc="lower right")
    with atomic_path(path) as temporary:
        figure.savefig(temporary, format=Path(path).suffix[1:] or "png")
