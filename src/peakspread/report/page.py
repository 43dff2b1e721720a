"""Fill the page's template from a `Report`."""

import io
import os
import warnings
from importlib.resources import files
from typing import Any

import numpy as np

from peakspread.atomic import atomic_path
from peakspread.job import Job
from peakspread.job.tally import Tally
from peakspread.report.from_job import report_of
from peakspread.report.record import CONFIDENCE_BINS, LISTED_ROWS, Report


def write_report(path: str | os.PathLike[str], job: Job, tally: Tally) -> None:
    """Write the report of `job` to `path`, which never holds a partial page."""
    from jinja2 import Environment, StrictUndefined

    from peakspread.plot import class_colors

    report = report_of(job, tally)
    # Escaping is on for every value. Only the map, which Matplotlib escapes, is marked safe.
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(count="{:,}".format, percent=lambda share, digits=0: f"{share:.{digits}%}")
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    totals = np.add(report.given_counts, report.inferred_counts)
    page = template.render(
        report=report,
        totals=totals,
        largest_first=np.argsort(-totals, kind="stable"),
        colors=dict(zip(report.classes, class_colors(len(totals)), strict=True)),
        map=_map_as_svg(report),
        bins=CONFIDENCE_BINS,
        listed=LISTED_ROWS,
    )
    with atomic_path(path) as temporary:
        # A file's name, which is the title, may hold bytes that are not text.
        temporary.write_text(page, "utf-8", errors="replace")


def _map_as_svg(report: Report) -> str:
    from matplotlib import style
    from matplotlib.figure import Figure

    from peakspread.plot import class_map

    sample, svg = report.sample, io.StringIO()
    # The names stay text, for the browser to draw: it has fonts for scripts that Matplotlib's font lacks.
    settings: Any = {
        "svg.fonttype": "none",
        "svg.hashsalt": "map",
        "font.size": 8,
        "axes.edgecolor": "#9aa5b1",
    }
    with style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(10, 6.2), dpi=160)
        ax = class_map(
            sample.features,
            sample.codes,
            centers=sample.centers,
            given=sample.given,
            names=report.classes,
            metric=sample.metric,
            scale=sample.scale,
            ax=figure.add_axes((0.02, 0, 0.96, 0.98)),
        )
        if sample.features.shape[1] <= 2:
            for axis, name in zip((ax.xaxis, ax.yaxis), sample.feature_names, strict=False):
                axis.set_label_text(name, parse_math=False)
        figure.savefig(
            svg,
            format="svg",
            bbox_inches="tight",
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    return "<svg" + svg.getvalue().partition("<svg")[2]
