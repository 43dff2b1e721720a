"""Draw the picture of docs/method.md: python -m benchmarks.pictures"""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.datasets import make_moons

from peakspread import PeakSpreading
from peakspread.plot import class_colors

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def method_steps():
    X, truth = make_moons(2_000, noise=0.15, random_state=1)
    given = np.concatenate([np.flatnonzero(truth == code)[:2] for code in (0, 1)])
    y = np.full(len(X), -1)
    y[given] = truth[given]
    model = PeakSpreading().fit(X, y)
    centers, links = X[model.center_indices_], model._job.structure.cluster_graphs[0].links.tocoo()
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
        "Rows gather in clusters around centers",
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
    method_steps()
