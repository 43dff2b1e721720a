"""Draw results on Matplotlib axes."""

from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox
from scipy import sparse
from sklearn.utils.validation import check_array, check_is_fitted

from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.sampling import spread_rows
from peakspread.report.colors import class_colors
from peakspread.structure.projection import MAP_ROWS, central_first, rows_to_draw, to_plane
from peakspread.structure.space import plain_space

__all__ = ["class_colors", "class_map", "decision_graph"]

_MOST_MARKS = 1_000  # of each kind
_MOST_NAMES = 32
_LONGEST_NAME = 24
_INK = "#1f2933"
_NAME_LIFT = 11  # points above its class, which may be a speck
_NAME_STYLE: dict[str, Any] = {
    "textcoords": "offset points", "ha": "center", "va": "center", "fontsize": 8, "color": _INK,
    "parse_math": False, "usetex": False,
}  # fmt: skip


def class_map(
    X: Any,
    labels: Any,
    *,
    centers: Any = (),
    given: Any = (),
    names: Any = None,
    metric: str = "euclidean",
    scale: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows of `X` colored by `labels`, and return the axes.

    One or two columns are drawn as they are. More are projected by t-SNE, for which `metric` and `scale`
    should be the model's. Of a large `X` a sample is drawn, with some rows of every class.

    `centers` and `given` are the rows to mark, as row numbers or a boolean mask. With `names`, each label is
    a position in it.

    >>> class_map(X, model.transduction_, centers=model.center_indices_, given=y != -1)  # doctest: +SKIP
    """
    if metric not in ("euclidean", "cosine"):
        raise ValueError(f"A map needs features with metric 'euclidean' or 'cosine', not {metric!r}.")
    X = check_array(X, accept_sparse="csr", ensure_all_finite="allow-nan")
    names, codes = np.unique(labels, return_inverse=True) if names is None else (names, np.asarray(labels))
    if codes.shape != X.shape[:1]:
        raise ValueError(f"X has {X.shape[0]} rows but labels has shape {codes.shape}. Pass one label a row.")
    plain, centers, given = (
        rows_to_draw(codes),
        _marked_rows(centers, len(codes)),
        _marked_rows(given, len(codes)),
    )
    rows = np.unique(np.concatenate([plain, centers, given]))
    plane, codes = _positions(X[rows], metric, scale), codes[rows]
    colors = np.array(class_colors(len(names)))[codes]
    centers, given = np.searchsorted(rows, centers), np.searchsorted(rows, given)

    ax = _axes(ax)
    x, y = plane.T
    mixed = np.random.default_rng(0).permutation(len(rows))  # or a sorted table's last class covers the rest
    size = np.clip(40_000 / len(rows), 6, 30)
    ax.scatter(x[mixed], y[mixed], size, colors[mixed], alpha=0.55, lw=0, rasterized=True, label="_rows")
    # The more marks there are, the smaller each is, so that they never hide the classes.
    size = np.clip(2_500 / max(len(centers), 1), 2, 14)
    ax.scatter(x[centers], y[centers], size, _INK, alpha=0.8, lw=0, label="centers")
    size = np.clip(3_000 / max(len(given), 1), 12, 60)
    ax.scatter(
        x[given], y[given], size, colors[given], marker="D", ec=_INK, lw=size**0.5 / 7, label="given labels"
    )
    if X.shape[1] > 2:
        ax.set_axis_off()  # the projection's coordinates mean nothing
    elif X.shape[1] == 1:
        ax.set_yticks([])
    _name_classes(ax, plane, codes, names, colors, given)
    return ax


def decision_graph(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each row's density against its distance to a denser row, and return the axes.

    `model` is a fitted `DensityPeaks` or `IDPCLGC`. Density peaks stand out at the top right.
    """
    check_is_fitted(model)
    if not hasattr(model, "delta_"):
        raise ValueError(f"{type(model).__name__} has no decision graph. Pass a DensityPeaks or an IDPCLGC.")
    density, delta, centers = model.density_, model.delta_, model.center_indices_
    # A sample alone would miss the few rows that stand out, which are the point of the graph.
    rows = np.union1d(spread_rows(len(delta), MAP_ROWS), np.argsort(delta)[-_MOST_MARKS:])
    ax = _axes(ax)
    ax.scatter(
        density[rows], delta[rows], 9, "#9aa5b1", alpha=0.6, linewidths=0, rasterized=True, label="_rows"
    )
    ax.scatter(
        density[centers], delta[centers], 22, _INK, edgecolors="white", linewidths=0.5, label="centers"
    )
    ax.set(xlabel="Density ρ", ylabel="Distance δ to a denser row")
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # it starts a window system, which the report does without

        ax = pyplot.gca()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _marked_rows(marks: Any, n_rows: int) -> Array:
    rows = np.arange(n_rows)[np.asarray(marks)] if len(marks) else np.arange(0)
    return rows[spread_rows(len(rows), _MOST_MARKS)]


def _positions(X: Matrix, metric: str, scale: bool) -> Array:
    if X.shape[1] > 2:
        return to_plane(X, metric, scale)
    X = X.toarray() if sparse.issparse(X) else X
    plane = plain_space(X).embed(X)
    # A single column is spread upward at random, to show how many rows share a place.
    return plane if X.shape[1] == 2 else np.c_[plane, np.random.default_rng(0).random(len(plane))]


def _name_classes(ax: Axes, plane: Array, codes: Array, names: Any, colors: Array, given: Array) -> None:
    """Write names on the largest classes, where there is room. Past ten colors, a legend cannot be read."""
    ax.autoscale_view()
    on_paper = ax.transData.transform(plane) * 72 / ax.figure.dpi
    counts = np.bincount(codes)
    taken: list[Bbox] = []
    for code in np.argsort(-counts, kind="stable"):
        if counts[code] == 0 or len(taken) == _MOST_NAMES:
            break
        name = "".join(letter if letter.isprintable() else " " for letter in str(names[code]))
        name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        size = np.array([8 + sum(8 if east_asian_width(letter) == "W" else 5 for letter in name), 16])
        # Of the more central rows, take one above which the name hides no other name and the fewest labels.
        central = central_first(on_paper, np.flatnonzero(codes == code))
        middles = on_paper[central[: 1 + len(central) // 2]] + (0, _NAME_LIFT)
        boxes = [Bbox([middle - size / 2, middle + size / 2]) for middle in middles]
        free = [spot for spot, box in enumerate(boxes) if not box.count_overlaps(taken)]
        if free:
            best = min(free, key=lambda spot: boxes[spot].padded(3).count_contains(on_paper[given]))
            taken.append(boxes[best])
            frame = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": colors[central[0]], "alpha": 0.8}
            ax.annotate(name, plane[central[best]], (0, _NAME_LIFT), bbox=frame, **_NAME_STYLE)
