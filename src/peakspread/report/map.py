"""The map of a job's rows, for the page and the report."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from peakspread.job import BaseJob
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.projection import MAP_ROWS, Layout, central_first, rows_to_draw
from peakspread.structure.space import plain_space

_MOST_LABELED = 1_000
_GOLDEN = 0.618034  # its multiples scatter evenly between whole numbers
_OUTLYING = 0.002  # of the rows, on each side; were they to set the scale, the rest might shrink to a dot


class Drawing(NamedTuple):
    rows: Array
    plane: Array  # (n, 2), from 0 to 1, with the second coordinate running down
    codes: Array  # -1 where there is no model
    labeled: Array  # positions in `rows`
    anchors: dict[int, int]  # a central position for each class that is drawn
    axes: list[str]  # the columns that run across and up; none for a projection


class Map:
    """Its layout needs no labels, so rows stay in place while the colors change."""

    def __init__(self, job: BaseJob) -> None:
        points = _points(job, spread_rows(len(job.pool), MAP_ROWS))
        self._layout = Layout(points)
        plane = self._layout.place(points)
        low, high = np.quantile(plane, [_OUTLYING, 1 - _OUTLYING], axis=0)
        self._middle = (low + high) / 2
        extent = np.where(high > low, 1.1 * (high - low), 1)  # with a margin
        self._size = extent * (1, -1)  # a screen's second coordinate runs down

    def draw(self, job: BaseJob) -> Drawing:
        codes = job.pool_labeling().codes
        is_labeled = np.isin(job.pool, job.labels.rows)
        labeled = np.flatnonzero(is_labeled)
        places = np.union1d(rows_to_draw(codes + 1), labeled[spread_rows(len(labeled), _MOST_LABELED)])
        # Shuffled, or a sorted table's last class would cover the rest.
        places = places[np.argsort(places * _GOLDEN % 1)]
        plane = self._layout.place(_points(job, places))
        plane = (0.5 + (plane - self._middle) / self._size).clip(0, 1)
        codes = codes[places]
        anchors = {
            code: int(central_first(plane, np.flatnonzero(codes == code))[0])
            for code in np.unique(codes[codes >= 0]).tolist()
        }
        marked = np.flatnonzero(is_labeled[places])[:_MOST_LABELED]
        return Drawing(job.pool[places], plane, codes, marked, anchors, _axes(job))


def _axes(job: BaseJob) -> list[str]:
    """One or two columns of numbers are drawn as they are."""
    features = job.features
    return job.encoder.names if features.numbers.shape[1] == features.n_columns <= 2 else []


def _points(job: BaseJob, places: Array) -> Array:
    if _axes(job):
        columns = job.features.numbers
        columns = columns.toarray() if sparse.issparse(columns) else columns
        numbers = plain_space(columns).embed(columns[places])
        # A single column is spread upward, to show how many rows share a place.
        return np.column_stack([numbers, places * _GOLDEN % 1])[:, :2]
    with job.settings.machine.running():
        return np.asarray(job.index.embed(job.features[places]))
