"""Choose the categories that the graph should heed."""

import numpy as np

from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows

SAMPLE_SIZE = 2000
N_GROUPS = 4  # a category's levels are dealt into these, so that none is too rare to test
LEAST_ROWS = 10
SURPRISE = 12  # about −2 log of the chance that an unrelated category passes


def related_categories(categories: Array, others: Array) -> Array:
    """Return the positions of the categories that go with another one, or with a column of `others`.

    One that goes with nothing would only cut the graph into like copies. The supervised members still see it.
    """
    sample = spread_rows(len(categories), SAMPLE_SIZE)
    groups = np.hstack([_groups(codes) for codes in categories[sample].T])
    others = others[sample] - np.median(others[sample], axis=0)
    tested, owner = _standardized(groups), np.arange(groups.shape[1]) // N_GROUPS
    chi_squared = np.square(tested.T @ np.hstack([tested, _standardized(others), _standardized(abs(others))]))
    chi_squared[:, : len(owner)][owner[:, None] == owner] = 0
    related = chi_squared.max(axis=1) / len(sample) > 2 * np.log(chi_squared.shape[1]) + SURPRISE
    kept = np.unique(owner[related])
    return kept if len(kept) or others.any() else np.arange(categories.shape[1])


def _groups(codes: Array) -> Array:
    _, level, counts = np.unique(codes, return_inverse=True, return_counts=True)
    group = np.argsort(np.argsort(-counts, stable=True))[level] % N_GROUPS
    indicators = group[:, None] == np.arange(N_GROUPS)
    return np.asarray(indicators & (indicators.sum(axis=0) >= LEAST_ROWS))


def _standardized(columns: Array) -> Array:
    centered = columns - columns.mean(axis=0, dtype=np.float64)
    return np.asarray(centered / (centered.std(axis=0) + 1e-30), np.float32)
