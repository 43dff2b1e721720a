"""Keep a rare class to its share of the table when every class was given about as many labels."""

import numpy as np

from peakspread.numerics.arrays import Array

LEAST_LABELS, LEAST_CLAIM = 3, 0.1  # fewer labels show nothing, and a smaller claim does little harm
SURE = 0.85  # a class that is mostly surer of its rows than this has a cluster of its own
STRAY = 0.2  # the share of a class's labels that may lie anywhere
EVIDENCE = 5.0  # the log likelihood ratio that it takes. A wrong cut loses most of a class
SLACK = 2.0  # the margin left to the class
PARTS = np.geomspace(0.02, 0.5, 10)


def crowding_factors(table: Array, held_out: Array, codes: Array) -> Array:
    """Return a factor for each class, which is below 1 if it claims far more rows than it can have.

    `table` holds a sample of the rows, and `held_out` the labels with these `codes`. A class's labels
    should lie evenly among its rows. If they crowd into the surest tenth, only about that tenth is real.
    """
    factors, winners = np.ones(table.shape[1], np.float32), table.argmax(axis=1)
    claims = np.bincount(winners) / len(table)
    for code in np.flatnonzero((claims >= LEAST_CLAIM) & (claims < claims.max())):
        claimed, own = table[winners == code, code], held_out[codes == code, code]
        if len(own) < LEAST_LABELS or np.median(claimed) > SURE:
            continue
        depths = np.count_nonzero(table[:, code] >= own[:, None] - 0.01, axis=1) / len(claimed)
        likelihoods = np.log((1 - STRAY) * (depths[:, None] < PARTS) / PARTS + STRAY).sum(axis=0)
        if likelihoods.max() >= EVIDENCE and SLACK * (part := PARTS[likelihoods.argmax()]) < 1:
            # A row stays in the class while the factor exceeds its rival's probability over its own.
            needed = np.sort(np.delete(table, code, axis=1).max(axis=1) / (table[:, code] + 1e-20))
            factors[code] = max(part, needed[int(SLACK * part * len(claimed))])
    return factors
