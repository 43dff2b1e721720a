"""What the ensemble asks of a member, and what it gets back.

*Landmarks* are the sampled rows that the graphs link, and a *cluster* is a small group of landmarks around a
center. The *held-out* rows are the labeled rows in `TrainingSet.held_out`. A member learns from them, but
also predicts each as if it had no label, which shows how good the member is.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import IntEnum
from typing import ClassVar, NamedTuple, Protocol, Self, runtime_checkable

from peakspread.model import constants
from peakspread.model.saving import Arrays, Dimensions
from peakspread.model.training_set import TrainingSet
from peakspread.numerics.arrays import Array
from peakspread.structure.placed_rows import PlacedRows


class Model(Protocol):
    """What a member leaves behind if it scores each row itself."""

    KIND: ClassVar[str]  # its name in a model file

    def probabilities(self, rows: PlacedRows) -> Array:
        """Return (n_rows, n_classes) float32. Each row sums to 1, and depends on no other row."""

    def to_arrays(self) -> Arrays:
        """The arrays to save."""

    @classmethod
    def from_arrays(cls, arrays: Arrays, dimensions: Dimensions) -> Self:
        """Undo `to_arrays`, and raise InputError unless the arrays fit the `dimensions`."""


@runtime_checkable
class WaryModel(Protocol):
    """A model that can tell rows of which it knows nothing."""

    def trust(self, rows: PlacedRows) -> Array:
        """Return (n_rows,) values from 0 for such a row to 1 for a usual one."""


class Opinion(NamedTuple):
    """What a fitted member says. Each array holds probabilities, with a column for each class.

    A row gets the result of the `model`. Where there is none, the clusters' results are smoothed over the
    landmarks, and a row gets those of its nearest ones.
    """

    of_clusters: Array  # (n_clusters, n_classes), at each cluster's center
    held_out: Array  # (n_held_out, n_classes): for each held-out row, as if it had no label
    model: Model | None = None
    # Works out a costlier `held_out`, on which a row's own label has less effect. The estimates use it.
    strict_held_out: Callable[[], Array] | None = None
    # (n_design,) how much each column of the design matrix matters, if the member learned that.
    relevance: Array | None = None
    balances_classes: bool = False  # it has already set the classes' shares of the table
    reads_one_column: bool = False  # of several, so it is far better than the others or far worse


class Stage(IntEnum):
    """Members are fitted stage by stage.

    Later stages are skipped once the average is sure of nearly all rows, and misses no held-out label.
    """

    GRAPH = 1  # cheap members that need only the graph, and so also serve a matrix of distances
    COLUMNS = 2  # members that read the rows' columns
    REFINEMENT = 3  # members that start from what the others agree on


class Member(ABC):
    """One way to extend the labels to all rows."""

    stage = Stage.COLUMNS
    model_type: type[Model] | None = None  # the class of its opinions' models

    def applies(self, training: TrainingSet) -> bool:
        """Whether it can learn from these labels at a fair cost."""
        return True

    def suffices(self, training: TrainingSet) -> bool:
        """Whether it needs no other member beside it. The first that says so is fitted alone."""
        return False

    @abstractmethod
    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        """Return its opinion by name, or several that share their work.

        `consensus` is the weighted average of the earlier stages, and None in the first.
        """

    def prior(self, name: str) -> float:
        """The log weight of its opinion of this `name` before any evidence.

        It is 0 until `python -m benchmarks.tuning` has fitted one.
        """
        return constants.PRIORS.get(name, 0.0)
