"""Pick items so that every item is closely tied to a picked one."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from peakspread.numerics.arrays import Array


def greedy_cover(ties: Array, covered: Array, weights: Array, urgency: Array) -> Iterator[int]:
    """Yield all items, each time the one that most raises the weighted sum of every item's closest tie.

    `ties` has shape (n_items, n_items), and is higher for closer items. The other arrays have a value for
    each item: its closest tie so far, its weight in the sum, and a factor on the gain from picking it.
    """
    gains = urgency * (np.maximum(ties - covered, 0) @ weights)
    queue = sorted(zip((-gains).tolist(), count()))
    while queue:
        # An item's gain only falls as others are picked, so only the leader needs measuring again.
        _, item = heapq.heappop(queue)
        gain = float(urgency[item] * (np.maximum(ties[item] - covered, 0) @ weights))
        if queue and (-gain, item) > queue[0]:
            heapq.heappush(queue, (-gain, item))
        else:
            covered = np.maximum(covered, ties[item])
            yield item
