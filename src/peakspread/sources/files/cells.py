"""Columns from Python values, for the formats in which each cell has a type of its own."""

import json
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

import polars as pl

_INT64 = range(-(2**63), 2**63)


def typed_column(name: str, values: Sequence[Any]) -> pl.Series:
    """The one type that holds all the values without loss, or else text."""
    types = set(map(type, values)) - {type(None)}
    if types == {list} and all(type(item) in (int, float) for value in values if value for item in value):
        return pl.Series(name, values, pl.List(pl.Float64), strict=False)
    if types == {date, datetime}:  # a sheet stores a day as its midnight
        return pl.Series(name, [datetime.combine(v, time.min) if type(v) is date else v for v in values])
    if int not in types or all(value in _INT64 for value in values if type(value) is int):
        if types == {int, float}:
            return pl.Series(name, values, pl.Float64, strict=False)
        if len(types) == 1 and types.isdisjoint({list, dict}):
            return pl.Series(name, values)
    return pl.Series(name, [None if value is None else _text(value) for value in values], pl.String)


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else str(value)
