"""Find the rows that sum up other rows, such as totals, subtotals and means, from their numbers alone."""

from math import comb

import numpy as np

from peakspread.numerics.arrays import Array

SUMMED_COLUMNS = 6  # enough to rule out luck
_LUCK = 1e-4  # the most chance that all the matches in a table are accidents
_RARE = 0.05  # a likelier match in one cell is no evidence
_SKIPPED = 3  # rows between groups that may belong to neither, such as the total of an outer group
_TRIED = 5  # candidates of each kind, for each group
_COMPARED_ROWS = 1_000
_FEWEST_ROWS = 8
_FLOAT32 = 2e-7  # the relative error of values that were kept in that type


def summary_rows(numbers: Array) -> Array:
    """The positions of those rows of a whole table, in which NaN is an empty cell."""
    is_data = np.isfinite(numbers).any(axis=1)
    rows = left = np.flatnonzero(is_data)
    values = np.ascontiguousarray(np.where(np.isfinite(numbers), numbers, np.nan).T)
    # With the inner summaries gone, the outer ones follow their data directly.
    while len(left) >= _FEWEST_ROWS:
        found = left[_Groups(values[:, left]).summaries()]
        found = found if len(found) else left[::-1][_Groups(values[:, left[::-1]]).summaries()]
        if not len(found):
            break
        left = np.setdiff1d(left, found)
    return np.setdiff1d(rows, left)


class _Groups:
    """Values by column, in which a summary may stand below each group of rows."""

    def __init__(self, values: Array) -> None:
        self.values, self.n_rows = values, values.shape[1]
        self.some = values[:, :: 1 + self.n_rows // _COMPARED_ROWS]
        known = np.ma.masked_invalid(self.some)
        self.spread = known.std(axis=1).filled(0)
        # The sum of rounded values strays from the rounded sum. Whole numbers are taken as exact.
        step = 2 * _rounding(self.some[:, :100]).min(axis=1)
        self.step = np.where(step < 1, step, 0)[:, None]

    def summaries(self) -> list[int]:
        """Only a run of groups that reaches the end of the table counts."""
        found, start, luck = list[int](), 0, 1.0
        while step := self._next(start, _SKIPPED if luck < 1 else 0, luck < _LUCK or len(found) < _TRIED):
            row, chance = step
            found.append(row)
            start, luck = row + 1, luck * chance
        if found and self.n_rows - start <= _SKIPPED and luck < _LUCK:
            return found + [row for row in range(start, self.n_rows) if self._luck(row, 0, found[0]) < _LUCK]
        last = self.n_rows - 1
        return [last] if self._luck(last, 0, last) < _LUCK else []

    def _next(self, start: int, skipped: int, may_repeat: bool) -> tuple[int, float] | None:
        """The first row that sums up those from about `start`, and the chance that it does so by luck."""
        pair = self.values[:, start : start + 2]
        # The total of a group of one repeats it. That proves nothing, and a run of repeats is data.
        if pair.shape[1] == 2 and (np.isnan(pair[:, 1]) | (pair[:, 0] == pair[:, 1])).all() and may_repeat:
            return start + 1, 1
        size = 128 if start else self.n_rows  # a growing window, so that many groups cost no more than one
        while True:
            for first in range(start, min(start + skipped + 1, self.n_rows - 2)):
                for row in first + self._candidates(self.values[:, first : first + size]):
                    # Among this many rows, one match by luck is to be expected.
                    if (luck := self._luck(row, first, row)) * (row - first) < 0.1:
                        return int(row), luck
            if start + size >= self.n_rows:
                return None
            size *= 32

    def _candidates(self, values: Array) -> Array:
        """Some rows that equal a running sum, mean, minimum or maximum, the likeliest first."""
        known, cells = ~np.isnan(values), values[:, 2:]
        n_cells, kinds = known[:, 2:].sum(axis=0), []
        sums = np.where(known, values, 0).cumsum(axis=1)[:, 1:-1]
        counts = known.cumsum(axis=1)[:, 1:-1].clip(1)
        coarsest = 0.51 + _FLOAT32 * np.abs(cells)  # a first look, which spares rounding every cell
        for statistic, stray in ((sums, self.step * np.sqrt(counts)), (sums / counts, self.step / 2)):
            gaps = np.abs(cells - statistic) - stray
            near = np.flatnonzero(2 * (gaps <= coarsest).sum(axis=0) >= n_cells)
            kinds.append(near[2 * (gaps[:, near] <= _rounding(cells[:, near])).sum(axis=0) >= n_cells[near]])
        # Ties with a minimum or a maximum are common, so these must hold in every cell.
        for extreme in (np.fmin, np.fmax):
            ties = cells == extreme.accumulate(values, 1)[:, 1:-1]
            kinds.append(np.flatnonzero(ties.sum(axis=0) == n_cells))
        return np.asarray(2 + np.concatenate([rows[:_TRIED] for rows in kinds]))

    def _luck(self, row: int, first: int, stop: int) -> float:
        """The chance that a row of data would be as like one statistic of the rows from `first` to `stop`."""
        columns = ~np.isnan(self.values[:, row]) & ~np.isnan(self.values[:, first:stop]).all(axis=1)
        cells, body, some = self.values[columns, row], self.values[columns, first:stop], self.some[columns]
        if not len(cells):
            return 1
        statistics, luck = _statistics(body), 1.0
        width = np.maximum(2.5 * self.spread[columns], np.abs(cells - statistics["mean"])) + 1e-300
        is_outside = (cells < statistics["min"]) | (cells > statistics["max"])
        for name, statistic in statistics.items():
            stray = (stop - first) ** 0.5 if name == "sum" else 0.5
            within = _rounding(cells) + stray * self.step[columns, 0]
            agree = np.abs(cells - statistic) <= within
            # Most cells must agree, but beside sums may stand as many other figures, such as ratios.
            if 2 * agree.sum() + (name == "sum") <= len(cells):
                continue
            alike, copies = (np.abs(rows - cells[:, None]) <= within[:, None] for rows in (some, body))
            chances = np.maximum((alike.sum(axis=1) - 1) / some.shape[1], 2 * within / width)
            chances[is_outside] /= stop - first
            rare = agree & (chances < _RARE)
            # Columns go together, so a match that other rows share is no evidence, however many it spans.
            if not copies[rare].all(axis=0).any() and alike[rare].all(axis=0).sum() <= _SKIPPED:
                luck = min(luck, comb(len(cells), int(rare.sum())) * float(chances[rare].prod()))
        return luck


def _statistics(body: Array) -> dict[str, Array]:
    columns = [column[~np.isnan(column)] for column in body]
    statistics = {
        f.__name__: np.array([f(column) for column in columns])
        for f in (np.sum, np.mean, np.median, np.min, np.max, np.std, np.var, len)
    }
    variance = statistics["var"] * statistics["len"] / (statistics["len"] - 1).clip(1)
    return statistics | {"sample var": variance, "sample std": np.sqrt(variance)}


def _rounding(values: Array) -> Array:
    """Half a unit of each value's last decimal, up to the sixth."""
    slack = 5e-7 + _FLOAT32 * np.abs(values)
    for decimals in range(5, -1, -1):
        np.copyto(slack, 0.5000001 * 10.0**-decimals, where=values.round(decimals) == values)
    return np.asarray(np.where(np.isnan(slack), 1, slack))
