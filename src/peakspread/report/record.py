"""What a report shows. Every part is bounded, however many rows the table has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from peakspread.stages.arrays import Array, Matrix

CONFIDENCE_BINS = 20
LISTED_ROWS = 20  # each list of rows is cut to this length


class Sample(NamedTuple):
    """The rows to draw, such as those that the model was fitted on. The map thins them further."""

    features: Matrix
    codes: Array  # each row's class, as a position in `Report.classes`
    centers: Array  # positions in `features`
    given: Array  # positions in `features` of the rows whose label was given
    metric: str = "euclidean"
    scale: bool = False  # whether the model scaled the columns
    feature_names: Sequence[str] = ()  # to name the axes, where there are only one or two features


class Row(NamedTuple):
    """A row that the report lists."""

    number: int  # as the user counts it
    label: str  # the predicted class or, for a suspect, the likely one
    confidence: float  # in that class or, for a suspect, the doubt about the given one
    cells: Sequence[str | None]  # one for each of `Report.columns`
    given: str | None = None  # a suspect's given label


class Accuracy(NamedTuple):
    """The estimated accuracy and its 90% interval, from 0 to 1; NaN where labels are too few."""

    estimate: float
    low: float
    high: float


class Report(NamedTuple):
    title: str  # the input's name
    classes: Sequence[str]
    given_counts: Sequence[int] | Array  # of each class
    inferred_counts: Sequence[int] | Array  # of each class, isolated rows included
    isolated: int
    confidence_counts: Array  # `count_confidence` of the inferred rows, summed over the batches
    sample: Sample
    columns: Sequence[str]  # the input's header
    least_certain: Sequence[Row]
    # The paper's method has none of these three; None leaves the part out.
    accuracy: Accuracy | None = None
    suspects: Sequence[Row] | None = None
    next_rows: Sequence[Row] | None = None


def count_confidence(confidence: Array) -> Array:
    """Count the values in each of `CONFIDENCE_BINS` equal steps from 0 to 1."""
    steps = np.minimum((confidence * CONFIDENCE_BINS).astype(np.intp), CONFIDENCE_BINS - 1)
    return np.bincount(steps, minlength=CONFIDENCE_BINS)
