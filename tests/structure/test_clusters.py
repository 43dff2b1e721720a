import numpy as np

from peakspread.structure.clusters import NO_PARENT, follow_parents


def test_rows_join_the_first_center_above_them_and_roots_become_centers():
    parents = np.array([1, 2, NO_PARENT, 0, 5, NO_PARENT, 2])
    clusters = follow_parents(parents, np.array([2, 0]))
    assert clusters.centers.tolist() == [2, 0, 5]
    assert clusters.of_row.tolist() == [1, 0, 0, 1, 2, 2, 0]


def test_one_long_chain_of_parents():
    parents = np.append(np.arange(1, 1_000_000), NO_PARENT)
    assert np.bincount(follow_parents(parents, np.array([9])).of_row).tolist() == [10, 999_990]
