"""Choose the category columns that should count in the distance between rows.

A category that goes with no other column would only cut the neighbor graph into like copies, one for each of
its *levels* (its distinct values). It is left out of the graph; the models fitted to the labels still see it.
"""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows

SAMPLE_SIZE = 2000
N_GROUPS = 4  # a category's levels are dealt into these, so that none is too rare to test
MIN_GROUP_ROWS = 10
SURPRISE = 12  # about −2 log of the chance that an unrelated category passes


def related_categories(categories: Array, others: Array) -> Array:
    """Return the positions of the categories that go with another one, or with a column of `others`.

    `categories` holds level codes, of shape (n_rows, n_categories), and `others` (n_rows, n_others) numbers.
    If that would leave nothing to measure distance by, all categories are kept.
    """
    sample = spread_rows(len(categories), SAMPLE_SIZE)
    groups = _standardized(np.hstack([_group_indicators(codes) for codes in categories[sample].T]))
    n_groups = groups.shape[1]
    category_of_group = np.arange(n_groups) // N_GROUPS

    # A group may go with another group, with a number, or with how far a number lies from its median.
    deviations = others[sample] - np.median(others[sample], axis=0)
    partners = np.hstack([groups, _standardized(deviations), _standardized(abs(deviations))])
    squared_products = np.square(groups.T @ partners)
    is_same_category = category_of_group[:, None] == category_of_group
    squared_products[:, :n_groups][is_same_category] = 0

    # For unrelated columns, n times the squared correlation follows χ² with one degree of freedom. The
    # largest of m such values is about 2 log m.
    chi_squared = squared_products.max(axis=1) / len(sample)
    is_related = chi_squared > 2 * np.log(partners.shape[1]) + SURPRISE
    kept = np.unique(category_of_group[is_related])
    return kept if len(kept) or deviations.any() else np.arange(categories.shape[1])


def _group_indicators(codes: Array) -> Array:
    """Deal one category's levels into groups, the commonest first, and mark each row's: (n_rows, N_GROUPS).

    A group with too few rows to test marks none.
    """
    _, level_of_row, counts = np.unique(codes, return_inverse=True, return_counts=True)
    rank_of_level = np.argsort(np.argsort(-counts, stable=True))
    group_of_row = rank_of_level[level_of_row] % N_GROUPS
    indicators = group_of_row[:, None] == np.arange(N_GROUPS)
    return np.asarray(indicators & (indicators.sum(axis=0) >= MIN_GROUP_ROWS))


def _standardized(columns: Array) -> Array:
    """Give each column mean 0 and variance 1, as float32. A constant one becomes zeros."""
    centered = columns - columns.mean(axis=0, dtype=np.float64)
    return np.asarray(centered / (centered.std(axis=0) + 1e-30), np.float32)
