"""What a model file holds, whatever its format."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any, NamedTuple, Self

from peakspread.model_file.checks import Arrays, Json
from peakspread.predictor import Predictor

ESTIMATORS = ("PeakSpreading", "IDPCLGC")


class SavedModel(NamedTuple):
    predictor: Predictor
    estimator: str  # the class that `load` returns
    parameters: Mapping[str, Any]  # of that class
    inputs: Sequence[str | None] = ()  # the columns of a frame fitted in Python; None for one left out
    scaled: bool = False
    accuracy: tuple[float, float, float] = (nan, nan, nan)  # the estimate and its interval
    importances: Sequence[float] = ()  # of the encoder's columns
    metadata: Mapping[str, Any] = {}  # the caller's own
    # The header and arrays of a file in an earlier format, which alone can say how such a model predicts.
    released_file: tuple[Json, Arrays] | None = None

    def checked(self) -> Self:
        n_classes = self.predictor.classifier.n_classes
        if self.estimator not in ESTIMATORS or n_classes != len(self.predictor.classes):
            raise ValueError("its parts do not fit together")
        return self
