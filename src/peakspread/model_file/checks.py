"""The two parts of a model file."""

from typing import Any

from peakspread.model.saving import Arrays

__all__ = ["Arrays", "Json"]

Json = dict[str, Any]
