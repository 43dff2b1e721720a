"""The learner's fitted constants. Do not edit them: `python -m benchmarks.tuning` writes them.

A constant that is not listed is 0: the held-out data sets did not need it.
"""

# Each opinion's log weight before any evidence.
PRIORS = {"forest": 1.27, "logistic": -0.57, "self-training": 1.81}

# `weighting.Coefficients`
WEIGHTING = {
    "likelihood": 1.4,
    "likelihood_in_one_unit": 1.05,
    "label_power": 0.77,
    "density_cut": 0.79,
    "mutual_cut": 1.72,
    "skill_power": 1.61,
    "column_lead": 1.15,
}

# `calibration.Coefficients`
RELIABILITY = {
    "slope": 0.66,
    "slope_growth": 0.54,
    "singleton_slope": 0.52,
    "singleton_low_dimension": 0.98,
    "intercept_precision": 3.88,
    "slope_precision": 4.36,
}
