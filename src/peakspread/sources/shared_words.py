"""Convert a pandas column of a few recurring words without reading each of its cells.

Such a column holds the same few Python objects over and over, as `read_csv` and `map` make it.
Telling the objects apart by their addresses is several times faster than copying each one's text.
"""

from typing import Any

import numpy as np
import polars as pl

from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows

_FEWEST_ROWS = 20_000  # below this, copying takes no time either
_PROBED_ROWS = 2_000


def as_shared_words(column: Any) -> pl.Series | None:
    """A pandas column of objects as a category, or None unless it holds only recurring words and gaps."""
    import pandas as pd

    objects = column.to_numpy()
    if len(objects) < _FEWEST_ROWS:
        return None
    probed = _addresses(objects[spread_rows(len(objects), _PROBED_ROWS)])
    if 2 * len(np.unique(probed)) > len(probed):
        return None
    codes, addresses = pd.factorize(_addresses(objects))
    example_rows = np.empty(len(addresses), np.intp)
    example_rows[codes] = np.arange(len(codes))
    distinct = objects[example_rows]
    if pd.api.types.infer_dtype(distinct, skipna=True) != "string":
        return None
    try:
        words = pl.Series([word if isinstance(word, str) else None for word in distinct], dtype=pl.String)
    except UnicodeEncodeError:  # half of a surrogate pair, which the slow way mends
        return None
    if words.cast(pl.Float64, strict=False).count():
        return None  # the category type would say that these numbers are no quantities
    # A dictionary of the column's own stays small, and the partitions of a Dask frame still share it.
    dictionary = pl.Categories(str(column.name), namespace="peakspread")
    return words.cast(pl.Categorical(dictionary)).gather(codes)


def _addresses(objects: Array) -> Array:
    return np.frombuffer(objects.tobytes(), np.intp)
