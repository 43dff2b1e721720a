"""A code for "missing" wrecks no column, and a real value that looks like one is kept."""

import numpy as np
import pytest

from peakspread import PeakSpreading
from peakspread.structure.space.blocks import fit_block
from peakspread.structure.space.missing_codes import code_limits


@pytest.mark.parametrize(
    ("values", "limits"),
    [
        ([-9999, -9998, 1.5, 2, 3], [-9998, np.inf]),
        ([-999, 0, 50_000], [-999, np.inf]),
        ([-32768, -5, 5, 32767], [-32768, 32767]),
        ([-9999, 1, 2, 2.0**70, np.nan], [-9999, 2.0**70]),
        ([1, 2, 1e10], [-np.inf, 1e10]),
        ([10, 20, 999, 9999], None),
        ([-999, -500, 0], None),
        ([1, 2, 3, 1000], None),
        ([1, 2, 1e20, 1e22, 1e24, 1e26], None),
        ([0, -9999], None),
    ],
)
def test_codes_for_missing_look_like_codes_and_stand_apart(values, limits):
    found = code_limits(np.array(values, np.float32)[:, None])
    assert (found if found is None else found[:, 0].tolist()) == limits


def results(X, truth):
    return PeakSpreading().fit(X, np.where(np.arange(len(X)) < 24, truth, -1)).transduction_


@pytest.mark.parametrize("share", [0.02, 0.35, 0.6])
@pytest.mark.parametrize("code", [-9999, 999, 1e20, 9.96921e36, 123_456_789])
def test_a_code_in_any_share_of_the_rows_spoils_no_other_row(code, share):
    rng = np.random.default_rng(0)
    truth = np.arange(400) % 2
    X = rng.normal(size=(400, 3)) * [1, 3, 3] + np.outer(truth, [10, 0, 0])
    is_coded = rng.random(400) < share
    X[is_coded, 0] = code
    assert np.mean((results(X, truth) == truth)[~is_coded]) > 0.98


def test_prices_of_nines_stay_apart():
    truth = np.arange(400) % 4
    noise = np.random.default_rng(0).normal(size=(400, 2))
    X = np.column_stack([noise, np.array([5, 9.99, 99.99, 999.99])[truth]])
    assert np.mean(results(X, truth) == truth) > 0.98


def test_a_rare_pixel_of_99_does_not_rescale_a_picture():
    pixels = np.random.default_rng(0).integers(256, size=(200, 64), dtype=np.uint8)
    pixels[:, 0] = [99, 3, *[0] * 198]
    block, _ = fit_block(pixels, cosine=False, scale="auto")
    assert not block.scaling.compress
