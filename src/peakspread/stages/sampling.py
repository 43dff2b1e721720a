"""Choose the *pool*: the sample of at most `POOL_SIZE` rows that fitting sees."""

from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows

POOL_SIZE = 100_000


def pool_rows(n_rows: int) -> Array:
    """The pool's row numbers, which depend on the row count alone. Fitting needs no other unlabeled rows."""
    return spread_rows(n_rows, POOL_SIZE)
