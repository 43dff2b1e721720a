"""The paper's figures, the sweeps, and the method step by step."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from benchmarks.paper.tables import fit_moons
from peakspread.paper.lgc import gaussian_graph
from peakspread.plot import class_colors

INK, GRAY = "#1f2933", "#c3c9d1"
LEFT_OUT = "IDPC-LGC, searched"  # it would hide the line of the defaults; the tables have it
MEASURES = {
    "Accuracy (%)": lambda outcome: outcome.accuracy,
    "Seconds a fit": lambda outcome: outcome.seconds,
    "Centers": lambda outcome: outcome.n_centers,
}
ACCURACY, SECONDS, CENTERS = MEASURES


def panels(n_columns, n_rows=1, width=5.2, height=3.7):
    figure = Figure((width * n_columns, height * n_rows), layout="constrained")
    axes = np.ravel(figure.subplots(n_rows, n_columns))
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def curves(ax, cells, measure, across, log=True):
    lines = [line for line in dict.fromkeys(line for line, _ in cells) if line != LEFT_OUT]
    for line, color, marker in zip(lines, class_colors(len(lines)), "osD^v<>P", strict=False):
        x = [position for name, position in cells if name == line]
        runs = [np.atleast_1d(MEASURES[measure](cells[line, position])) for position in x]
        ax.plot(x, [r.mean() for r in runs], color=color, marker=marker, markersize=4, label=line)
        if measure == ACCURACY:
            ax.fill_between(
                x, *np.transpose([np.percentile(r, [10, 90]) for r in runs]), color=color, alpha=0.08, lw=0
            )
    positions = sorted({position for _, position in cells})
    ax.set(xlabel=across, ylabel=measure, xscale="log" if log else "linear")
    if log and measure == SECONDS and np.isfinite(runs[0]).all():
        ax.set_yscale("log")
    if log:
        ax.set_xticks(positions, [f"{position:,.7g}" for position in positions], fontsize=8)
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(alpha=0.25)


def chart(*parts, width=5.2):
    """Draw each (cells, measure, x-axis name, ...) in a panel of its own."""
    figure, axes = panels(len(parts), width=width)
    for ax, part in zip(axes, parts, strict=True):
        curves(ax, *part)
    if len(axes[0].lines) > 1:
        figure.legend(handles=axes[0].lines, loc="outside right center", frameon=False, fontsize=9)
    return figure


def dots(ax, X, colors, title, size=5, **style):
    ax.scatter(*X.T, size, colors, linewidths=0, **style)
    ax.set(title=title, aspect="equal", xticks=[], yticks=[])
    ax.spines[:].set_visible(False)


def mark(ax, X, colors, size=26, marker="o"):
    ax.scatter(*X.T, size, colors, marker=marker, edgecolors=INK, linewidths=0.6, zorder=3)


def data_and_centers(X, truth, y, model):
    figure, (left, right) = panels(2, height=3.3)
    colors, centers = np.array(class_colors(2))[truth], model.center_indices_
    dots(left, X, colors, f"{len(X):,} rows, {np.sum(y >= 0)} of them labeled")
    mark(left, X[y >= 0], colors[y >= 0], 150, "*")
    dots(right, X, GRAY, f"{len(centers)} centers, colored by their true class")
    mark(right, X[centers], colors[centers])
    return figure


def steps(X, truth, y, model):
    figure, (density, graph, cells, spread) = panels(2, 2, height=3.3)
    centers, colors = model.center_indices_, np.array(class_colors(2))[model.transduction_]
    dots(density, X, model.density_, "1. Density ρ: the rows within the cutoff", cmap="viridis_r")
    graph.scatter(model.density_, model.delta_, 5, GRAY, linewidths=0)
    mark(graph, np.column_stack([model.density_, model.delta_])[centers], "white")
    graph.axvline(model.density_.mean(), color=INK, linestyle=":", linewidth=1)
    graph.set(title="2. Centers: by falling ρδ, above the mean ρ", xlabel="ρ", ylabel="δ", yscale="log")
    dots(
        cells,
        X,
        np.array(class_colors(len(centers)))[model.cells_],
        "3. Cells: rows follow their parents to a center",
    )
    mark(cells, X[centers], "white", 14)
    dots(spread, X, colors, "4. Labels spread between centers, then to their cells", alpha=0.3)
    ends = np.argwhere(np.triu(gaussian_graph(X[centers], model.sigma_)) > 1e-3)
    spread.add_collection(LineCollection(X[centers][ends], colors=INK, linewidths=0.4))
    mark(spread, X[centers], colors[centers], 14)
    mark(spread, X[y >= 0], colors[y >= 0], 150, "*")
    return figure


def draw_all(results, plan, folder):
    size, labels, k, fitted = results["size"], results["labels"], results["k"], fit_moons(plan.moon_rows)
    drawn = {
        "steps": steps(*fitted),
        "figure-1": data_and_centers(*fitted),
        "figure-2": chart((size, ACCURACY, "Rows"), (size, SECONDS, "Rows")),
        "figure-3": chart((labels, ACCURACY, "Labels"), (labels, SECONDS, "Labels")),
        "figure-4": chart(*((k, measure, "K", False) for measure in MEASURES), width=3.6),
        "noise": chart((results["noise"], ACCURACY, "Noise", False), width=7.5),
        "sweeps": chart(
            (results["cutoff"], ACCURACY, "Cutoff quantile"), (results["theta"], ACCURACY, "θ", False)
        ),
    }
    for name, figure in drawn.items():
        figure.savefig(folder / f"paper-{name}.png", dpi=100)
