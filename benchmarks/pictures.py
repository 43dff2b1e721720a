"""Draw the README's opening picture and that of docs/method.md: python -m benchmarks.pictures"""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs, make_circles, make_moons

from peakspread import PeakSpreading
from peakspread.plot import class_colors, class_map

IMAGES = Path(__file__).parent.parent / "docs" / "images"
NAMES = ["upper moon", "lower moon", "ring", "core", "wide cloud", "tight cloud"]
LABELS_A_CLASS = 2


def shapes():
    """Classes that are curved, nested, touching and unevenly dense."""
    moons, moon = make_moons(3_600, noise=0.11, random_state=0)
    rings, ring = make_circles((2_000, 700), noise=0.09, factor=0.22, random_state=0)
    clouds, cloud = make_blobs(
        [1_200, 500], centers=[[0, 0], [1.5, 0]], cluster_std=[0.36, 0.17], random_state=0
    )
    X = np.concatenate([moons, rings + np.array([3.3, 1.75]), clouds + np.array([-0.2, 2.5])])
    return X, np.concatenate([moon, 2 + ring, 4 + cloud])


def hero():
    X, truth = shapes()
    shuffled = np.random.default_rng(0).permutation(len(X))
    given = np.concatenate([shuffled[truth[shuffled] == code][:LABELS_A_CLASS] for code in range(len(NAMES))])
    y = np.full(len(X), -1)
    y[given] = truth[given]
    model = PeakSpreading().fit(X, y)
    accuracy = (model.transduction_ == truth)[y == -1].mean()

    figure = Figure(figsize=(11, 4.3), dpi=130, layout="constrained")
    before, after = figure.subplots(1, 2, sharex=True, sharey=True)
    before.scatter(*X.T, 6, "#9aa5b1", alpha=0.45, lw=0)
    before.scatter(*X[given].T, 60, np.array(class_colors(len(NAMES)))[y[given]], marker="D", ec="black")
    class_map(X, model.transduction_, centers=model.center_indices_, given=given, names=NAMES, ax=after)
    before.set_title(f"You label {len(given)} of {len(X):,} rows", fontsize=14)
    after.set_title(f"peakspread labels the rest, {accuracy:.1%} right", fontsize=14)
    for ax in (before, after):
        ax.set_aspect("equal")
        ax.set_axis_off()
    figure.savefig(IMAGES / "hero.png", bbox_inches="tight")


def method_steps():
    X, truth = make_moons(2_000, noise=0.15, random_state=1)
    given = np.concatenate([np.flatnonzero(truth == code)[:2] for code in (0, 1)])
    y = np.full(len(X), -1)
    y[given] = truth[given]
    model = PeakSpreading().fit(X, y)
    centers, links = X[model.center_indices_], model._job.structure.center_graphs[0].links.tocoo()
    colors = np.array(class_colors(2))

    figure = Figure(figsize=(12, 3), dpi=120, layout="constrained")
    cells, graph, result = figure.subplots(1, 3, sharex=True, sharey=True)
    cells.scatter(*X.T, 7, model.cells_ % 20, cmap="tab20", lw=0)
    cells.scatter(*centers.T, 7, "black", lw=0)
    strength = (links.data / links.data[links.row != links.col].max()).clip(max=1) ** 0.3
    graph.add_collection(
        LineCollection(centers[np.c_[links.row, links.col]], lw=2.5 * strength, color="#52606d")
    )
    graph.scatter(*centers.T, 7, "black", lw=0)
    result.scatter(*X.T, 7, colors[model.transduction_], alpha=(2 * model.confidence_ - 1).clip(0.1, 1), lw=0)
    titles = [
        "Rows gather in cells around centers",
        "Links are thin across the valley",
        "Labels return; doubt is pale",
    ]
    for ax, title in zip((cells, graph, result), titles, strict=True):
        if ax is not cells:
            ax.scatter(*X[given].T, 60, colors[y[given]], marker="D", ec="black", zorder=3)
        ax.set(title=title, aspect="equal")
        ax.set_axis_off()
    figure.savefig(IMAGES / "method-steps.png", bbox_inches="tight")


if __name__ == "__main__":
    hero()
    method_steps()
