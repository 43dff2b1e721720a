"""Check the estimators' parameters."""

from math import inf
from numbers import Integral, Real
from typing import Any

from peakspread.errors import InputError

# Each parameter's type and the open interval it lies in; a name means the same in every estimator.
_LIMITS: dict[str, tuple[type, float, float]] = {
    "alpha": (Real, 0, 1),
    "cutoff": (Real, 0, inf),
    "cutoff_quantile": (Real, 0, 1),
    "dependence": (Real, 0, 1),
    "n_atoms": (Integral, 0, inf),
    "n_clusters": (Integral, 0, inf),
    "n_editors": (Integral, 0, inf),
    "n_neighbors": (Integral, 0, inf),
    "noise_share": (Real, 0, 1),
    "sigma": (Real, 0, inf),
    "theta": (Real, 0, inf),
}
_CHOICES = {"density": ("count", "gaussian"), "metric": ("euclidean", "cosine"), "scale": (False, True)}


def check_parameters(estimator: Any, **own_choices: tuple[Any, ...]) -> None:
    choices = _CHOICES | own_choices
    defaults = type(estimator)().get_params()
    for name, value in estimator.get_params().items():
        if name in choices and value not in choices[name]:
            raise InputError(f"{name} must be {' or '.join(map(repr, choices[name]))}, not {value!r}.")
        if name in _LIMITS and not (value is None and defaults[name] is None):
            kind, low, high = _LIMITS[name]
            if not (isinstance(value, kind) and low < value < high):  # type: ignore[operator]
                noun = "an integer" if kind is Integral else "a number"
                span = f"above {low}" if high == inf else f"between {low} and {high}"
                raise InputError(f"{name} must be {noun} {span}, not {value!r}.")
