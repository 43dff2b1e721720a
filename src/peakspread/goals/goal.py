"""What every goal can say."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from peakspread.numerics.arrays import Array


class Advice(NamedTuple):
    """Whether more labels are worth giving."""

    n_last: int  # labels were taken away to see what they had changed
    were_last: bool  # those were the last ones given, and not a random choice
    changed: float  # the share of the predictions that they changed
    n_next: int
    gain: float  # the likely rise in accuracy from the next `n_next` labels
    is_small_gain: bool
    should_stop: bool


class Goal(Protocol):
    def next_rows(self, n: int, excluded: Array) -> Array:
        """Return the pool positions of up to `n` rows to ask about, best first, and none of `excluded`."""

    @property
    def advice(self) -> Advice | None:
        """None where the labels are too few to tell, or too many to need it."""


def first_new(n: int, rows: Iterable[int], excluded: Array) -> Array:
    """Take the first `n` of these `rows`, leaving out repeats and the `excluded` ones."""
    seen = set(excluded.tolist())

    def new_rows() -> Iterator[int]:
        for row in rows:
            if row not in seen:
                seen.add(row)
                yield row

    return np.fromiter(islice(new_rows(), n), np.int64)
