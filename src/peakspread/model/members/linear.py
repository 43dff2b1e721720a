"""The model that several members end in: a softmax of linear scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from peakspread.model.saving import Arrays, Dimensions, floats
from peakspread.numerics.arrays import Array
from peakspread.numerics.products import product
from peakspread.structure.placed_rows import PlacedRows


@dataclass(frozen=True, eq=False)
class LinearModel(ABC):
    """A subclass says which form of the rows it reads."""

    coefficients: Array  # (n_inputs, n_classes)
    intercepts: Array  # (n_classes,)

    @abstractmethod
    def probabilities(self, rows: PlacedRows) -> Array:
        """Return (n_rows, n_classes) float32."""

    def logits(self, inputs: Array) -> Array:
        """Score (n_rows, n_inputs) `inputs`. Rows of another width raise InputError."""
        logits: Array = product(inputs, self.coefficients) + self.intercepts
        return logits

    def to_arrays(self) -> Arrays:
        return {"weights": self.coefficients, "intercepts": self.intercepts}

    @classmethod
    def from_arrays(cls, arrays: Arrays, dimensions: Dimensions) -> Self:
        coefficients = floats(arrays["weights"], len(arrays["weights"]), dimensions.n_classes)
        return cls(coefficients, floats(arrays["intercepts"], dimensions.n_classes))
