import numpy as np
import pytest

from peakspread.paper.peaks.cover import cover


@pytest.mark.parametrize("batch", [1, 7, 4096])
def test_cover_equals_a_plain_loop_for_any_batch(batch):
    rng = np.random.default_rng(0)
    neighbors = rng.integers(6000, size=(6000, 3), dtype=np.int32)
    order = rng.permutation(6000)[:5000]
    expected, covered = [], set()
    for row in order:
        if row not in covered:
            expected.append(row)
            covered.update(neighbors[row])
    assert cover(order, 6000, neighbors.__getitem__, batch).tolist() == expected
