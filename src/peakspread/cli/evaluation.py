"""Hide the labels of a fully labeled table, and measure how well a few of them bring back the rest."""

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from peakspread import PeakSpreading, suggest
from peakspread.atomic import atomic_path
from peakspread.errors import InputError
from peakspread.stages.arrays import Array
from peakspread.stages.sampling import pool_rows, spread_rows
from peakspread.stages.space import plain_space

DRAWS = 5
LABELS_A_CLASS = (1, 2, 3, 5, 10, 20)
MOST_LABELS = 2_000
MOST_SCORED_ROWS = 10_000


class Curves(NamedTuple):
    """Accuracy from 0 to 1 on the rows that stayed hidden, for each number of labels."""

    label_counts: Array
    suggested: Array  # PeakSpreading on the rows that it asked for
    # The other three have one row a draw, and share their random labels.
    random: Array
    nearest_neighbor: Array
    logistic_regression: Array
    n_rows: int  # that took part
    n_classes: int

    def by_name(self) -> dict[str, Array]:
        """Each curve with one row a run."""
        return {
            "peakspread, suggested": self.suggested[None],
            "peakspread, random": self.random,
            "1-NN, random": self.nearest_neighbor,
            "logistic regression, random": self.logistic_regression,
        }


def evaluate(X: Array, y_codes: Array, **model_options: Any) -> Curves:
    """Measure `PeakSpreading(**model_options)` and two baselines. Every value of `y_codes` is a class.

    Only `pool_rows(len(X))` take part, so a caller that streams may pass just those.
    """
    if len(X) != len(y_codes):
        raise InputError(f"X has {len(X)} rows but there are {len(y_codes)} labels. Pass one label a row.")
    pool = pool_rows(len(X))
    classes, truth = np.unique(np.asarray(y_codes)[pool], return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"Evaluating needs two classes or more, but the labels name {len(classes)}.")
    X = X[pool] if len(pool) < len(X) else X
    counts = _label_counts(len(X), len(classes))
    bar = tqdm(
        desc="Evaluating",
        total=(1 + DRAWS) * len(counts),
        leave=False,
        disable=not model_options.pop("verbose", False),
    )
    scored = spread_rows(len(X), MOST_SCORED_ROWS)

    def accuracy(predicted: Array, shown: Array) -> float:
        return float((predicted == truth[scored])[~np.isin(scored, shown)].mean())

    def showing(rows: Array) -> Array:
        y = np.full(len(X), -1)
        y[rows] = truth[rows]
        return y

    def spread_from(rows: Array) -> float:
        model.relabel(showing(rows))
        bar.update()
        return accuracy(model.transduction_[scored], rows)

    with bar:
        shown = suggest(X, counts[0], **{k: v for k, v in model_options.items() if k != "class_prior"})
        model = PeakSpreading(**model_options).fit(X, showing(shown))
        suggested = [spread_from(shown)]
        for count in counts[1:]:
            shown = np.append(shown, model.suggest(count - len(shown)))
            suggested.append(spread_from(shown))

        # The baselines get the same scaling and metric, so that only the method differs.
        space = plain_space(X, model.metric, model.scaled_)
        queries = space.embed(X[scored])
        drawn = np.empty((3, DRAWS, len(counts)))
        for draw, step in np.ndindex(DRAWS, len(counts)):
            shown = np.random.default_rng(draw).permutation(len(X))[: counts[step]]
            guesses = _baseline_guesses(space.embed(X[shown]), truth[shown], queries)
            drawn[:, draw, step] = spread_from(shown), *(accuracy(guess, shown) for guess in guesses)
    return Curves(counts, np.array(suggested), drawn[0], drawn[1], drawn[2], len(X), len(classes))


def _label_counts(n_rows: int, n_classes: int) -> Array:
    """At least three quarters of the rows stay hidden, to be scored."""
    return np.unique(np.minimum(n_classes * np.array(LABELS_A_CLASS), np.clip(n_rows // 4, 1, MOST_LABELS)))


def _baseline_guesses(points: Array, codes: Array, queries: Array) -> tuple[Array, Array]:
    """What 1-NN and logistic regression predict."""
    # These fits are too small to gain from threads, and one thread is within any `n_jobs`.
    with threadpool_limits(1), warnings.catch_warnings():
        # With so few labels scikit-learn warns of rare classes and slow convergence.
        warnings.simplefilter("ignore", UserWarning)
        nearest = KNeighborsClassifier(1).fit(points, codes).predict(queries)
        if np.ptp(codes) == 0:
            return nearest, nearest  # logistic regression refuses a single class
        # Its penalty depends on the features' units; one common scale takes them out.
        center, size = points.mean(axis=0), np.sqrt(points.var(axis=0).mean()) or 1
        regression = LogisticRegression().fit((points - center) / size, codes)
        return nearest, regression.predict((queries - center) / size)


def format_curves(curves: Curves) -> str:
    """A table for the terminal."""
    lines = [
        f"Accuracy in percent on the hidden rows, of {curves.n_rows:,} rows in {curves.n_classes:,} classes.",
        f"Random labels: mean and standard deviation of {len(curves.random)} draws.",
        "",
    ]
    columns = [["", "labels", *(f"{count:,}" for count in curves.label_counts)]]
    for name, runs in curves.by_name().items():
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
    styles = [("#d9480f", "o-"), ("#1c6fd1", "o-"), ("#495057", "s--"), ("#2b8a3e", "^--")]
    for (name, runs), (color, style) in zip(curves.by_name().items(), styles, strict=True):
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
