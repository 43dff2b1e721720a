"""The learner's fitted constants. Do not edit them: `python -m benchmarks.tuning` writes them.

A constant that is not listed is 0: the held-out data sets did not need it.
"""

# Each opinion's log weight before any evidence.
PRIORS = {"density diffusion": -0.66, "forest": 1.22, "mixture": -0.42}

# `weighting.Coefficients`
WEIGHTING = {
    "likelihood": 0.93,
    "likelihood_in_one_unit": 1.12,
    "breadth": 1.49,
    "label_power": 0.77,
    "density_cut": 1.0,
    "mutual_cut_in_one_unit": 1.73,
    "skill_power": 1.65,
    "column_lead": 2.05,
}

# `calibration.Coefficients`
RELIABILITY = {
    "slope": 0.5,
    "slope_growth": 0.52,
    "singleton_slope": 0.59,
    "singleton_low_dimension": 0.81,
    "intercept_precision": 6.78,
    "slope_precision": 9.5,
}
