"""The tuning script keeps a constant only if it helps on data sets that it was not fitted on."""

import numpy as np
import pytest

from benchmarks.tuning.selection import Problem, fit, select, trial_weights

# Five sets, with two trials each. The outcome is twice the first input, except that set "a" has 3 more.
SETS = np.repeat([*"abcde"], 2)
INPUTS = np.column_stack([np.tile([-1.0, 1.0], 5), SETS == "a"])
OUTCOMES = INPUTS @ [2, 3]


def squared_error(values, weights):
    errors = INPUTS @ values - OUTCOMES
    return weights @ errors**2, 2 * (weights * errors) @ INPUTS


def problem(sources=SETS, required=()):
    start = {"general": 0.5, "only in a": 0.5}
    return Problem(start, required, sources, squared_error, trial_weights(SETS), penalty=1e-4, tolerance=0.01)


def test_a_constant_that_helps_only_the_set_it_was_fitted_on_is_dropped():
    tried = problem()
    with_both = fit(tried, np.array([True, True]), np.zeros(2), tried.weights)
    assert with_both == pytest.approx([2, 3], abs=0.01)  # judged on the fitted sets, it would stay

    selection = select(tried)
    assert selection.constants == {"general": 2.0}
    assert selection.losses_without["general"] == pytest.approx(4, abs=0.01)


def test_it_is_kept_if_it_carries_over_to_another_source():
    each_trial_apart = np.arange(len(SETS))
    assert select(problem(each_trial_apart)).constants == pytest.approx(
        {"general": 2, "only in a": 3}, abs=0.02
    )


def test_a_required_constant_is_never_dropped():
    assert "only in a" in select(problem(required=("only in a",))).constants
