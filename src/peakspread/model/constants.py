"""The learner's fitted constants. Do not edit them: `python -m benchmarks.tuning` writes them.

A constant that is not listed is 0: the held-out data sets did not need it.
"""

# Each opinion's log weight before any evidence.
PRIORS = {"density diffusion": -0.8, "forest": 1.08}

# `weighting.Coefficients`
WEIGHTING = {
    "likelihood": 1.28,
    "label_power": 0.45,
    "density_cut": 1.09,
    "mutual_cut": 0.17,
    "mutual_cut_in_one_unit": 2.08,
    "skill_power": 1.34,
}

# `calibration.Coefficients`
RELIABILITY = {
    "slope": 1.17,
    "singleton_slope": 0.79,
    "singleton_low_dimension": 1.56,
    "intercept_precision": 3.04,
    "slope_precision": 2.09,
}
