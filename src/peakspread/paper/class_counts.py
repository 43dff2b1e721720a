"""Count the labels that lie on each node of a graph."""

import numpy as np

from peakspread.numerics.arrays import Array


def class_counts(nodes: Array, codes: Array, n_nodes: int) -> Array:
    """Return the (n_nodes, n_classes) counts. `nodes` and `codes` give each label's node and class."""
    counts = np.zeros((n_nodes, codes.max() + 1))
    np.add.at(counts, (nodes, codes), 1)
    return counts
