"""What the user may say about a job."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from peakspread.columns.choice import Overrides
from peakspread.columns.values import Notation
from peakspread.embedding import AUTO
from peakspread.machine import Machine


class Settings(NamedTuple):
    label_column: str | None = None  # of the table; it is never a feature
    overrides: Overrides = Overrides()
    notation: Notation = Notation()  # what is not stated is found from the cells
    text_model: str = AUTO
    classes: Mapping[Any, Any] | None = None  # each name with a description, a vector or None
    class_prior: Any = None  # the known shares, by name or in sorted order
    metric: str = "auto"
    scale: bool | str = "auto"
    machine: Machine = Machine()
