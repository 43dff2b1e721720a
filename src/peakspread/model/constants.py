"""temp"""

PRIORS = {
    "density diffusion": {"base": -0.35, "growth": -0.55, "singletons": 0.2},
    "density kernel ridge": {"base": -1.3, "growth": 0.3, "singletons": -0.3},
    "mutual diffusion": {"base": -0.6, "growth": 0.45, "singletons": 0.3},
    "mutual kernel ridge": {"base": -0.7, "growth": 0.3, "singletons": -1.6},
    "forest": {"base": 1.95, "growth": -0.3, "singletons": -0.75},
    "boosting": {"base": 0.55, "growth": 0.2},
    "kernel ridge": {"base": 1.2, "growth": -0.55, "singletons": 0.55},
    "logistic": {"base": 0.2, "growth": 0.25},
    "mixture": {"singletons": 1.5},
    "self-training": {"base": 3.5, "growth": -0.5, "singletons": 1.0},
}
WEIGHTING = {
    "likelihood": 4.5,
    "breadth": 3.0,
    "label_power": 0.32,
    "singleton_fit": 6.0,
    "density_cut": 1.1,
    "mutual_cut": 4.5,
    "cut_power": 0.67,
    "skill_power": 2.7,
    "uneven_power": 5.0,
    "uneven_in_plane": -5.0,
    "graph_in_plane": 1.4,
}
RELIABILITY = {
    "intercept": -0.15,
    "slope": 1.2,
    "slope_growth": 0.3,
    "singleton_intercept": -0.7,
    "singleton_slope": 0.55,
    "singleton_in_plane": 1.8,
    "intercept_precision": 2.0,
    "slope_precision": 3.0,
    "final_gain": 0.05,
}
