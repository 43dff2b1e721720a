"""Find the rows that hold the sums or the means of other rows, from their numbers alone.

Inside this module, `values` have the shape (n_columns, n_rows), with NaN for an empty cell.
"""

import numpy as np

from peakspread.numerics.arrays import Array

SUMMED_COLUMNS = 6  # more would only take time
DIGITS = 6  # a row of data seldom agrees with the sums or the means in so many that vary
_FEWEST_ROWS = 8
_FOOTER_ROWS = 8  # the most statistics below a table
_ROWS_BETWEEN = 3  # that may follow a subtotal and belong to no group, such as the total of an outer group
_CANDIDATES = 5  # the rows that are examined for each group's sum, and for its mean
_FLOAT32_ERROR = 2e-7


def summary_rows(numbers: Array) -> Array:
    """The positions of such rows in a whole table of shape (n_rows, n_columns)."""
    is_known = np.isfinite(numbers)
    values = np.ascontiguousarray(np.where(is_known, numbers, np.nan).T)
    is_summary = np.zeros(len(numbers), bool)
    rows = np.flatnonzero(is_known.any(axis=1))
    # With the inner summaries gone, the outer ones follow their data directly.
    while len(rows) >= _FEWEST_ROWS:
        found = rows[_summaries_below(values[:, rows])]
        if not len(found):
            upward = rows[::-1]
            found = upward[_summaries_below(values[:, upward])]
        if not len(found):
            break
        is_summary[found] = True
        rows = rows[~is_summary[rows]]
    return np.flatnonzero(is_summary)


def _summaries_below(values: Array) -> list[int]:
    # The sum of rounded values strays from the rounded sum. Whole numbers are taken as exact.
    last_decimals = 2 * _rounding(values[:, :100]).min(axis=1)
    steps = np.where(last_decimals < 1, last_decimals, 0)
    return _subtotals(values, steps) or _footer(values, steps)


def _footer(values: Array, steps: Array) -> list[int]:
    """The last rows, if they are statistics of all the others and one of them holds the sums or the means."""
    n_rows = values.shape[1]
    first_start = max(n_rows - _FOOTER_ROWS, _FEWEST_ROWS - 1)
    sums, counts = _sums_and_counts(values)
    for start in range(n_rows - 1, first_start - 1, -1):
        sums = sums - np.nan_to_num(values[:, start])
        counts = counts - ~np.isnan(values[:, start])
        body = values[:, :start]
        footer = range(start, n_rows)
        totals = [row for row in footer if _is_total(values[:, row], body, sums, counts, steps)]
        if totals:
            statistics = _statistics(body)
            found = [row for row in footer if row in totals or _is_among(values[:, row], statistics, steps)]
            if found[0] == start:
                return found
    return []


def _subtotals(values: Array, steps: Array) -> list[int]:
    """The row below each group of rows, if such groups make up the whole table."""
    found: list[int] = []
    n_groups = 0  # of several rows
    start = 0
    while True:
        # The total of a group of one repeats its row. That proves nothing, and a run of repeats is data.
        n_repeats = len(found) - n_groups
        if n_repeats < 2 * (n_groups + 2) and _is_repeated(values[:, start : start + 2]):
            found.append(start + 1)
        elif (row := _next_subtotal(values, start, steps)) is not None:
            found.append(row)
            n_groups += 1
        else:
            break
        start = found[-1] + 1
    reaches_end = values.shape[1] - start <= _ROWS_BETWEEN
    return found if n_groups > 1 and reaches_end else []


def _is_repeated(pair: Array) -> bool:
    if pair.shape[1] < 2:
        return False
    first, second = pair.T
    return bool(np.nan_to_num(second).any() and (np.isnan(second) | (first == second)).all())


def _next_subtotal(values: Array, start: int, steps: Array) -> int | None:
    """The first row that is the total of the rows from `start`, or from a little later."""
    n_rows = values.shape[1]
    last_first = min(start + _ROWS_BETWEEN, n_rows - 3) if start else 0
    # A growing window, so that many groups cost no more than one.
    window = 128 if start else n_rows
    while True:
        for first in range(start, last_first + 1):
            for row in first + _candidates(values[:, first : first + window], steps):
                group = values[:, first:row]
                sums, counts = _sums_and_counts(group)
                if _is_total(values[:, row], group, sums, counts, steps):
                    return int(row)
        if start + window >= n_rows:
            return None
        window *= 32


def _candidates(values: Array, steps: Array) -> Array:
    """The first few rows in which half of the cells equal the sums, or the means, of two or more above."""
    is_known = ~np.isnan(values)
    cells = values[:, 2:]
    n_cells = is_known[:, 2:].sum(axis=0)
    sums = np.where(is_known, values, 0).cumsum(axis=1)[:, 1:-1]
    counts = is_known.cumsum(axis=1)[:, 1:-1].clip(1)
    sum_gaps = np.abs(cells - sums) - steps[:, None] * np.sqrt(counts)
    mean_gaps = np.abs(cells - sums / counts) - steps[:, None] / 2
    coarsest = 0.51 + _FLOAT32_ERROR * np.abs(cells)  # a first look, which spares rounding every cell
    rows = []
    for gaps in (sum_gaps, mean_gaps):
        near = np.flatnonzero(2 * (gaps <= coarsest).sum(axis=0) >= n_cells)
        n_equal = (gaps[:, near] <= _rounding(cells[:, near])).sum(axis=0)
        rows.append(near[2 * n_equal >= n_cells[near]][:_CANDIDATES])
    return np.asarray(2 + np.concatenate(rows))


def _is_total(cells: Array, parts: Array, sums: Array, counts: Array, steps: Array) -> bool:
    """Whether half of a row's cells are the sums of the `parts`, or their means, and not by chance."""
    is_compared = ~np.isnan(cells) & (counts > 0)
    rounding = _rounding(cells)
    means = sums / counts.clip(1)
    for statistic, slack in ((sums, rounding + steps * np.sqrt(counts)), (means, rounding + steps / 2)):
        agrees = is_compared & (np.abs(cells - statistic) <= slack)
        if not agrees.any() or 2 * agrees.sum() < is_compared.sum():
            continue
        if _stands_out(cells[agrees], parts[agrees], slack[agrees]):
            return True
    return False


def _stands_out(cells: Array, parts: Array, slack: Array) -> bool:
    """Whether one cell is 10 or more and above all of its parts, or no part shares the cells' `DIGITS`."""
    sizes = np.abs(cells)
    largest_parts = np.nanmax(np.abs(parts), axis=1)
    if ((sizes >= 10) & (sizes > largest_parts + slack)).any():
        return True
    ranges = np.nanmax(parts, axis=1) - np.nanmin(parts, axis=1)
    digits = np.log10(np.maximum(ranges / (2 * slack), 1))
    is_like_a_part = (np.abs(parts - cells[:, None]) <= slack[:, None]).all(axis=0).any()
    return bool(digits.sum() >= DIGITS and not is_like_a_part)


def _sums_and_counts(values: Array) -> tuple[Array, Array]:
    is_known = ~np.isnan(values)
    return values.sum(axis=1, where=is_known), is_known.sum(axis=1)


def _statistics(values: Array) -> Array:
    """What a sheet may list below its columns, with shape (n_statistics, n_columns)."""
    statistics = []
    for column in values:
        known = column[~np.isnan(column)]
        if len(known) < 2:
            known = np.full(2, np.nan)
        levels = [known.sum(), known.mean(), np.median(known), known.min(), known.max()]
        variances = [known.var(), known.var(ddof=1)]
        statistics.append([*levels, *variances, *np.sqrt(variances), len(known)])
    return np.array(statistics).T


def _is_among(cells: Array, statistics: Array, steps: Array) -> bool:
    """Whether most of a row's cells agree with one of the statistics."""
    n_agreeing = (np.abs(cells - statistics) <= _rounding(cells) + steps / 2).sum(axis=1)
    return bool(2 * n_agreeing.max() > np.count_nonzero(~np.isnan(cells)))


def _rounding(values: Array) -> Array:
    """Half a unit of each value's last decimal, up to the sixth."""
    slack = 5e-7 + _FLOAT32_ERROR * np.abs(values)
    for decimals in range(5, -1, -1):
        np.copyto(slack, 0.5000001 * 10.0**-decimals, where=values.round(decimals) == values)
    return np.asarray(np.where(np.isnan(slack), 1, slack))
